# SPDX-License-Identifier: GPL-2.0-only
# The kernel's own netlink client, and the schema of its specs.

LINUX := $(KSELFTEST)/../../..

$(OUTPUT)/workloads: $(OUTPUT)/workloads/ynl

$(OUTPUT)/workloads/ynl: $(wildcard $(LINUX)/tools/net/ynl/lib/*.py) \
			 $(addprefix $(LINUX)/Documentation/netlink/,genetlink-legacy.yaml specs/nlctrl.yaml)
	$(Q)mkdir -p $@ && cp $^ $@ && touch $@
