# SPDX-License-Identifier: GPL-2.0-only

O ?= $(abspath ../../build/host/bench)
CC := $(CROSS_COMPILE)gcc
CFLAGS := -O2 -g -Wall -Wextra $(if $(WERROR),-Werror) -D_GNU_SOURCE \
	  -fno-omit-frame-pointer -fno-optimize-sibling-calls

all: $(O)/workload $(O)/workload-nofp

$(O)/workload-nofp: CFLAGS += -fomit-frame-pointer

# Static, so that a run touches no file but its own.
$(O)/workload $(O)/workload-nofp: workload.c
	@mkdir -p $(O)
	$(CC) $(CFLAGS) -static -pthread $< -o $@

# For the host's QEMU.
$(O)/lines.so: lines.c
	@mkdir -p $(O)
	$(CC) $(CFLAGS) -Wno-unused-parameter -shared -fPIC $< -o $@ \
		$(patsubst -I%,-isystem %,$(shell pkg-config --cflags --libs glib-2.0))
