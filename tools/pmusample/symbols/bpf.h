/* SPDX-License-Identifier: GPL-2.0-only */
/* /proc/kallsyms has the names of BPF programs, but neither their lengths nor their ages. */
#ifndef SYMBOLS_BPF_H
#define SYMBOLS_BPF_H

#include "symbols/ranges.h"

/*
 * Add each function of each loaded program. A range's value is when it was loaded, on
 * CLOCK_BOOTTIME. Without CAP_SYS_ADMIN there are none.
 */
void bpf_list_functions(struct ranges *functions);

#endif
