# SPDX-License-Identifier: GPL-2.0-only
#
# "make help" lists the targets. Everything is built under build/.

KVER := $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
BUILD := $(CURDIR)/build
MODULE_DIR := $(BUILD)/module
MODULE_SOURCES := $(CURDIR)/Kbuild $(CURDIR)/kmod
MODULE_GOALS := modules
TOOL_DIR := $(BUILD)/tool$(if $(THIN),-thin)$(if $(CROSS_COMPILE),-$(notdir $(CROSS_COMPILE:-=)))

MAKEFLAGS += --no-print-directory

.PHONY: all module tools setup check check-all check-viewers prove lint coverage torture fuzz-module demo bench clean help

all: module tools ## the module and the tool, for the running kernel or KDIR=

# Before 6.13 Kbuild writes beside the sources, so it is given links to them.
module: ## the module alone, as build/module/pmusample.ko
	@test -e $(KDIR)/Makefile || { echo "no kernel headers in $(KDIR):" \
		"install linux-headers-$(KVER), or set KDIR=" >&2; exit 1; }
	@mkdir -p $(MODULE_DIR)
	@find $(MODULE_DIR) -xtype l -delete
	@cp -rsf $(MODULE_SOURCES) $(MODULE_DIR)
	$(MAKE) -C $(KDIR) M=$(MODULE_DIR) $(MODULE_GOALS)

tools: ## the tool alone, as build/pmusample; THIN=1 needs only libmnl
	$(MAKE) -C tools/pmusample O=$(TOOL_DIR)
	@cp -f $(TOOL_DIR)/pmusample $(BUILD)/pmusample

setup: ## install the Debian packages that the other targets need
	tools/ci/setup vm tool check

check: ## the linters, the host's tests, and the selftests in seven guests
	@tools/ci/run-tests --lint --host --guest check

check-all: ## the same, in every guest
	@tools/ci/run-tests --lint --host --guest all

check-viewers: ## open the exports in pprof, flamegraph.pl, speedscope, the Firefox Profiler and Chromium
	@selftests/viewers/run

prove: ## the ring's stress test and its model, in full
	@tools/ci/setup tool check
	RING_PROOF=full selftests/ring/stress.py
	RING_PROOF=full selftests/ring/model.py

lint: ## the linters alone
	@tools/ci/lint

MODULE_TESTS = $(basename $(notdir $(filter-out %_icount.c,$(wildcard selftests/*.c))))

coverage: ## the module's tests on the debug kernel, and its lines that ran
	@rm -rf $(BUILD)/arm64-debug/gcov
	@tools/ci/run-tests --guest arm64-debug $(MODULE_TESTS); tests=$$?; tools/ci/coverage && exit $$tests

STRESS = tools/vm/run --selftests --timeout 0 --env PMUSAMPLE_SEED=$(or $(SEED),1)

torture: ## the long stress run on the debug kernel; takes ROUNDS=, SEED=, GUEST=
	@$(STRESS) --guest $(or $(GUEST),arm64-debug) --env PMUSAMPLE_TORTURE_SCALE=10 \
		--env PMUSAMPLE_TORTURE_ROUNDS=$(or $(ROUNDS),10) -- sh -c '"$$PMUSAMPLE_SELFTESTS/torture"'

fuzz-module: ## fuzz netlink and the device on the debug kernel; takes CALLS=, SEED=, GUEST=
	@$(STRESS) --guest $(or $(GUEST),arm64-debug) \
		--env PMUSAMPLE_FUZZ_CALLS=$(or $(CALLS),1000000) -- sh -c '"$$PMUSAMPLE_SELFTESTS/fuzz"'

demo: ## profile a real program in a guest that has a PMU
	@mkdir -p $(BUILD)/demo
	@tools/vm/run --icount --dir $(BUILD)/demo -- sh -c '"$$PMUSAMPLE_SRC/tools/vm/guest/demo"'
	@echo; echo "The recording is build/demo/pmusample.pms; open build/demo/flame.svg in a browser."

bench: ## the measurements; BENCH="user syscall" chooses some
	@tools/bench/run $(BENCH)

clean: ## remove build/
	rm -rf $(BUILD)

include tools/packaging/install.mk

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16
