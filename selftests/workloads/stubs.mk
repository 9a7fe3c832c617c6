# SPDX-License-Identifier: GPL-2.0-only
# One build for each of x86's linkers, and for the stubs of indirect branch tracking.

STUBS := $(addprefix $(OUTPUT)/workloads/stubs-,bfd ibt gold lld mold)

ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
$(OUTPUT)/workloads: $(STUBS)
endif

$(STUBS): $(OUTPUT)/workloads/stubs-%: workloads/stubs.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -fno-builtin -fomit-frame-pointer $(TARGET_ARCH) $(LDFLAGS) $< -o $@ \
		$(if $(filter ibt,$*),-z ibtplt,-B/usr/bin -fuse-ld=$*)
