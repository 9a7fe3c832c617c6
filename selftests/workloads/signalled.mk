# SPDX-License-Identifier: GPL-2.0-only

GOARCH_x86_64 := amd64
GOARCH_aarch64 := arm64
GOARCH_powerpc64le := ppc64le
GOARCH := $(GOARCH_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

ifneq ($(and $(GOARCH),$(shell command -v go)),)
$(OUTPUT)/workloads: $(OUTPUT)/workloads/signalled
endif

$(OUTPUT)/workloads/signalled: workloads/signalled.go
	@mkdir -p $(@D)
	$(Q)CGO_ENABLED=0 GOARCH=$(GOARCH) GOCACHE=$(abspath $(OUTPUT))/go-cache go build -ldflags=-s -o $@ $<
