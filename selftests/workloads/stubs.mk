# SPDX-License-Identifier: GPL-2.0-only
# One build for each of x86's linkers, and for the stubs of indirect branch tracking; and a static one.

STUBS := $(addprefix $(OUTPUT)/workloads/stubs-,bfd ibt gold lld mold static)
STUBS_ibt := -z ibtplt
STUBS_static := -static -s

ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
$(OUTPUT)/workloads: $(STUBS)
endif

$(STUBS): $(OUTPUT)/workloads/stubs-%: workloads/stubs.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -fno-builtin -fomit-frame-pointer $(TARGET_ARCH) $(LDFLAGS) $< -o $@ \
		$(or $(STUBS_$*),-B/usr/bin -fuse-ld=$*)
