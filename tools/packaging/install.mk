# SPDX-License-Identifier: GPL-2.0-only
#
# The top Makefile's targets that install. Each honours DESTDIR and PREFIX.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^\#define VERSION "\(.*\)"/\1/p' tools/pmusample/main.c)
# What uname -r says on KDIR's kernel.
RELEASE = $(or $(shell cut -s -d'"' -f2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null),$(KVER))
INSTALLED_MODULE = $(DESTDIR)/lib/modules/$(RELEASE)/updates/pmusample.ko
DKMS_SOURCE = $(DESTDIR)/usr/src/pmusample-$(VERSION)
DEPMOD = $(if $(DESTDIR),:,/sbin/depmod) $(RELEASE)

# Each is SOURCE:PLACE, the place being under PREFIX.
PROGRAMS := build/pmusample:bin/pmusample tools/packaging/pmusample-push:bin/pmusample-push
DATA := kmod/uapi/pmusample.h:include/linux/pmusample.h \
	Documentation/man/pmusample.8:share/man/man8/pmusample.8 \
	Documentation/man/pmusample.4:share/man/man4/pmusample.4 \
	Documentation/man/pmusample-push.8:share/man/man8/pmusample-push.8 \
	tools/packaging/pmusample.service:lib/systemd/system/pmusample.service \
	tools/packaging/push.conf:share/doc/pmusample/examples/push.conf \
	tools/packaging/debian/pmusample.default:share/doc/pmusample/examples/pmusample.default \
	tools/packaging/pmusample.bash:share/bash-completion/completions/pmusample \
	tools/packaging/60-pmusample.rules:share/doc/pmusample/examples/60-pmusample.rules

place = "$(DESTDIR)$(PREFIX)/$(lastword $(subst :, ,$(1)))"

define install-file
	install -D -m $(2) $(firstword $(subst :, ,$(1))) $(call place,$(1))

endef

.PHONY: install install-tools install-module install-dkms dkms-source uninstall deb check-install

install: install-module install-tools ## install the module, the tool, its service, its header and its manual

install-tools: tools
	$(foreach file,$(PROGRAMS),$(call install-file,$(file),755))
	$(foreach file,$(DATA),$(call install-file,$(file),644))

install-module: module
	install -D -m 644 $(MODULE_DIR)/pmusample.ko "$(INSTALLED_MODULE)"
	$(DEPMOD)

dkms-source:
	rm -rf "$(DKMS_SOURCE)"
	find Kbuild kmod -name Kbuild -o -name '*.[chS]' -o -name '*.mk' -o -name '*.sh' | \
		xargs -I{} install -D -m 644 {} "$(DKMS_SOURCE)/{}"
	chmod 755 "$(DKMS_SOURCE)/kmod/features/probe.sh"
	sed 's/#MODULE_VERSION#/$(VERSION)/' tools/packaging/dkms.conf >"$(DKMS_SOURCE)/dkms.conf"

install-dkms: dkms-source install-tools ## the same, but DKMS builds the module for each new kernel
	$(if $(DESTDIR),:,dkms) install pmusample/$(VERSION) -k $(RELEASE)

uninstall: ## undo either of those
	if [ -z "$(DESTDIR)" ] && [ -d /var/lib/dkms/pmusample/$(VERSION) ]; then \
		dkms remove pmusample/$(VERSION) --all; fi
	rm -rf "$(DKMS_SOURCE)"
	rm -f $(foreach file,$(PROGRAMS) $(DATA),$(call place,$(file)))
	rmdir $(call place,share/doc/pmusample/examples) $(call place,share/doc/pmusample) \
		2>/dev/null || :
	if [ -e "$(INSTALLED_MODULE)" ]; then rm "$(INSTALLED_MODULE)" && $(DEPMOD); fi

deb: ## the Debian packages, in build/deb/
	tools/packaging/build-deb $(VERSION)

check-install: deb ## as root: install, use and remove them in a clean Debian
	tools/packaging/check-install
