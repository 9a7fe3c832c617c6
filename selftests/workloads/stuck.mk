# SPDX-License-Identifier: GPL-2.0-only

$(OUTPUT)/workloads/stuck: CFLAGS += -fomit-frame-pointer
