# SPDX-License-Identifier: GPL-2.0-only
#
# make [O=DIR] [CROSS_COMPILE=PREFIX] [SYSROOT=DIR] [THIN=1] [WERROR=1]
#
# THIN=1 leaves out whatever needs a library other than libmnl.

O ?= $(abspath ../../build/tool$(if $(THIN),-thin))
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif

# A file named *_thin.c stands in for these.
FULL_ONLY := symbols/elf/% unwind/cfi/% format/zstd/% control/vendor/% analysis/%

SOURCES := $(sort $(wildcard *.c */*.c */*/*.c))
PACKAGES := libmnl
ifdef THIN
SOURCES := $(sort $(filter-out $(FULL_ONLY),$(SOURCES)) $(filter %_thin.c,$(SOURCES)))
TOOL_CFLAGS := -DTHIN
else
SOURCES := $(filter-out %_thin.c,$(SOURCES))
PACKAGES += libelf libdw libzstd zlib ncursesw glib-2.0
# libpfm is needed for its headers only: control/vendor/libpfm.c loads it on demand.
TOOL_LIBS := -liberty -ldl
endif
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
	$(CC) $(TARGET_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ $(TOOL_LIBS) $(LDLIBS)

$(O)/%.o: %.c Makefile | packages
	@mkdir -p $(@D)
	$(CC) $(TARGET_FLAGS) $(TOOL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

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
