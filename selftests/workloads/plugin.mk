# SPDX-License-Identifier: GPL-2.0-only

PLUGINS := $(addprefix $(OUTPUT)/workloads/plugin-,sha1.so none.so)

$(OUTPUT)/workloads: $(PLUGINS)

$(PLUGINS): $(OUTPUT)/workloads/plugin-%.so: workloads/plugin.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -shared -fPIC -Wl,--build-id=$* $(TARGET_ARCH) $(LDFLAGS) $< -o $@
