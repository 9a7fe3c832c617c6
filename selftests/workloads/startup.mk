# SPDX-License-Identifier: GPL-2.0-only
# The compiler has other start-up code for a program at a fixed address.

$(OUTPUT)/workloads: $(OUTPUT)/workloads/startup-fixed

$(OUTPUT)/workloads/startup-fixed: workloads/startup.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -no-pie $(TARGET_ARCH) $(LDFLAGS) $< -o $@
