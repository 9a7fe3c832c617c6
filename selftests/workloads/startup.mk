# SPDX-License-Identifier: GPL-2.0-only
# The compiler has other start-up code for a program at a fixed address, and lld lays it out differently.

STARTUP := $(addprefix $(OUTPUT)/workloads/startup-,fixed lld split)
STARTUP_fixed := -no-pie
STARTUP_lld := -B$(OBJECTS)/linker -fuse-ld=lld
# Or the loader would map the page of _start again when it reads the headers.
STARTUP_split := -z separate-code

$(OUTPUT)/workloads: $(STARTUP)

$(STARTUP): $(OUTPUT)/workloads/startup-%: workloads/startup.c | $(OBJECTS)/linker/ld.lld
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(STARTUP_$*) $(TARGET_ARCH) $(LDFLAGS) $< -o $@

# A cross compiler does not look in /usr/bin, and would find the wrong assembler there.
$(OBJECTS)/linker/ld.lld:
	@mkdir -p $(@D)
	$(Q)ln -sf "$$(command -v ld.lld)" $@
