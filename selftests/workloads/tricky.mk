# SPDX-License-Identifier: GPL-2.0-only

$(OUTPUT)/workloads/tricky: CFLAGS += -fomit-frame-pointer
