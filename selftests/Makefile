# SPDX-License-Identifier: GPL-2.0-only
#
# On a machine that has the module loaded, as root: make -C selftests run_tests
#
#	*.c		the module's tests, one program for each topic
#	lib/		what those share
#	cli/*.py	the tool's tests if executable, else their modules
#	workloads/*.c	programs to profile, built as workloads/NAME beside the tests
#	compat32/	a 32-bit program, built if CC32 names a compiler

SOURCE := $(abspath $(CURDIR)/..)
ifndef KSELFTEST
KSELFTEST := $(shell $(SOURCE)/tools/vm/linux-source)/tools/testing/selftests
endif
OUTPUT ?= $(SOURCE)/build/selftests
OBJECTS := $(OUTPUT)/objects

CFLAGS += -O2 -g -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers $(if $(WERROR),-Werror)
CFLAGS += -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls -pthread
CPPFLAGS += -I$(SOURCE)/kmod/uapi -isystem $(KSELFTEST) -MMD -MP
TARGET_ARCH := $(if $(SYSROOT),--sysroot=$(SYSROOT))

CLI_PROGRAMS := $(shell find . -path './cli/*.py' -perm -u+x -printf '%f\n' | sort)
CLI_MODULES := $(filter-out $(CLI_PROGRAMS),$(notdir $(wildcard cli/*.py)))
WORKLOADS := $(patsubst %.c,$(OUTPUT)/%,$(wildcard workloads/*.c))
LIBRARY := $(patsubst %.c,$(OBJECTS)/%.o,$(wildcard lib/*.c))

# Lockdown lasts until a reboot, so it comes last.
TEST_GEN_PROGS := $(filter-out lockdown,$(basename $(sort $(wildcard *.c)))) $(if $(CC32),uapi32) \
		  $(CLI_PROGRAMS) lockdown
TEST_GEN_FILES := $(CLI_MODULES) workloads
EXTRA_CLEAN := $(OBJECTS)

OVERRIDE_TARGETS := 1
include $(KSELFTEST)/lib.mk

# POWER always keeps a back chain, and has no such option.
ifneq ($(filter powerpc%,$(shell $(CC) -dumpmachine)),)
CFLAGS := $(filter-out -mno-omit-leaf-frame-pointer,$(CFLAGS))
endif

# The runner looks for "settings" only inside the kernel's tree.
run_tests: export kselftest_override_timeout := 900
run_tests: export PMUSAMPLE_SELFTESTS := $(OUTPUT)
run_tests: export PMUSAMPLE_SRC := $(SOURCE)
run_tests: export PMUSAMPLE_KO ?= $(SOURCE)/build/module/pmusample.ko
run_tests: export PATH := $(SOURCE)/build:$(PATH)

# With this, __u64 is unsigned long long on POWER too.
$(OBJECTS)/%.o: CPPFLAGS += -D__SANE_USERSPACE_TYPES__
$(OBJECTS)/%.o: %.c
	@mkdir -p $(@D)
	$(call msg,CC,,$@)
	$(Q)$(COMPILE.c) -MT $@ $< -o $@

$(OUTPUT)/%: $(OBJECTS)/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(Q)$(LINK.c) $^ -lmnl -o $@

$(OUTPUT)/%.py: cli/%.py
	$(Q)mkdir -p $(@D) && cp -p $< $@

$(OUTPUT)/workloads: $(WORKLOADS)
	@mkdir -p $@

$(OUTPUT)/workloads/%: workloads/%.c $(wildcard workloads/*.h)
	@mkdir -p $(@D)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(filter-out -MMD -MP,$(CPPFLAGS)) $(TARGET_ARCH) $(LDFLAGS) $< $(LDLIBS) -o $@

ifdef CC32
COMPILE32 = $(CC32) -static $(CFLAGS) $(filter-out -MMD -MP,$(CPPFLAGS)) $< -o $@

$(OUTPUT)/uapi32: uapi.c $(SOURCE)/kmod/uapi/pmusample.h
	$(Q)mkdir -p $(@D) && $(COMPILE32)

$(OUTPUT)/workloads: $(OUTPUT)/workloads/helper32
$(OUTPUT)/workloads/helper32: compat32/helper.c $(SOURCE)/kmod/uapi/pmusample.h
	$(Q)mkdir -p $(@D) && $(COMPILE32)
endif

# Flags of single workloads, and further builds of them.
-include $(wildcard workloads/*.mk)
-include $(wildcard $(OBJECTS)/*.d $(OBJECTS)/*/*.d)

.SECONDARY:
