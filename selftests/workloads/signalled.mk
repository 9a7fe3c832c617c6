# SPDX-License-Identifier: GPL-2.0-only

ifneq ($(and $(filter x86_64%,$(shell $(CC) -dumpmachine)),$(shell command -v go)),)
$(OUTPUT)/workloads: $(OUTPUT)/workloads/signalled
endif

$(OUTPUT)/workloads/signalled: workloads/signalled.go
	@mkdir -p $(@D)
	$(Q)CGO_ENABLED=0 GOARCH=amd64 GOCACHE=$(abspath $(OUTPUT))/go-cache go build -ldflags=-s -o $@ $<
