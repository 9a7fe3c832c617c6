# SPDX-License-Identifier: GPL-2.0-only
#
# make [O=DIR] [CROSS_COMPILE=PREFIX] [SYSROOT=DIR] [THIN=1] [WERROR=1]
#
# THIN=1 builds the lower layers alone, which need no library but libmnl.

O ?= $(abspath ../../build/tool$(if $(THIN),-thin))
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif

# The layers, from the top down. Each uses only itself and those after it.
ANALYSIS_LAYERS := analysis/cmd analysis/record analysis/output analysis/profile
THIN_LAYERS := cmd record output resolve symbols unwind control format util
# The parts of those that a thin build goes without. The layers' headers have stubs for THIN.
FULL_FOLDERS := record/live symbols/elf symbols/worker unwind/cfi control/vendor format/zstd

FOLDERS := $(THIN_LAYERS) format/samplers unwind/python
PACKAGES := libmnl
ifdef THIN
# The linker drops the functions that only the other folders call.
TOOL_CFLAGS := -DTHIN -ffunction-sections -fdata-sections
TOOL_LDFLAGS := -Wl,--gc-sections
else
FOLDERS += $(ANALYSIS_LAYERS) $(FULL_FOLDERS)
PACKAGES += libelf libdw liblzma libzstd zlib ncursesw glib-2.0
# libpfm is needed for its headers only: control/vendor/libpfm.c loads it on demand.
TOOL_LIBS := -liberty -ldl
endif
SOURCES := main.c $(sort $(wildcard $(FOLDERS:%=%/*.c)))
OBJECTS := $(SOURCES:%.c=$(O)/%.o)

ifdef SYSROOT
TARGET_FLAGS := --sysroot=$(SYSROOT)
endif

# On POWER __u64 is a long, unless this asks for the long long of everywhere else.
TOOL_CFLAGS += -D__SANE_USERSPACE_TYPES__
TOOL_CFLAGS += -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I../../kmod/uapi \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
TOOL_LIBS += $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm -pthread

.PHONY: all packages clean print-cflags print-libs print-sources

all: $(O)/pmusample

$(O)/pmusample: $(OBJECTS)
	$(CC) $(TARGET_FLAGS) $(CFLAGS) $(TOOL_LDFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ \
		$(TOOL_LIBS) $(LDLIBS)

# ccache may write relative paths, so -MT names the object as this rule does.
$(O)/%.o: %.c Makefile | packages
	@mkdir -p $(@D)
	$(CC) $(TARGET_FLAGS) $(TOOL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -MT $@ -c -o $@ $<

# The names of the system calls that the compiler's headers have. ccache and linters see them in the command.
SYSTEM_CALLS = $(shell $(CC) $(TARGET_FLAGS) -dM -E -include asm/unistd.h - </dev/null | \
	sed -n '/__NR_syscalls\|__NR_arch_specific/d; s/^.define __NR_\([a-z0-9_]*\) .*/each(\1)/p' | sort)
$(O)/resolve/call.o: TOOL_CFLAGS += '-DSYSTEM_CALLS(each)=$(SYSTEM_CALLS)'

# The assembler includes it, so the compiler does not list it.
$(O)/analysis/output/export_svg.o: analysis/output/export_svg.js

packages:
	@$(PKG_CONFIG) --print-errors --exists $(PACKAGES)

clean:
	rm -f $(O)/pmusample $(OBJECTS) $(OBJECTS:.o=.d)

# For linters.
print-cflags:
	@echo $(TOOL_CFLAGS)

print-libs:
	@echo $(TOOL_LIBS)

print-sources:
	@echo $(SOURCES)

-include $(OBJECTS:.o=.d)
