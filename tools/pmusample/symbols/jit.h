/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that a JIT writes to /tmp/perf-PID.map. */
#ifndef SYMBOLS_JIT_H
#define SYMBOLS_JIT_H

#include "symbols/symbols.h"

/* Read the map if there is one and it has changed. Fails if it is unreadable or another process's. */
int jit_load(struct symbols *symbols, struct image *image);

/*
 * Lines of "START SIZE NAME". A map has no times, so where different functions
 * have shared an address, none of them is kept. If the file is @growing, a last
 * line with no line end is ignored. Returns the number of lines that it ignored.
 */
size_t jit_parse(FILE *file, bool growing, struct ranges *functions, struct pool *names);

#endif
