/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbols of the kernel and its modules, into symbols->kernel. The kernel is
 * slow to list them, so they are read only as far as an address needs.
 */
#ifndef SYMBOLS_KALLSYMS_H
#define SYMBOLS_KALLSYMS_H

#include "symbols/symbols.h"

/* On failure error_text() says why there are no names. */
int kallsyms_open(struct symbols *symbols);
void kallsyms_read_past(struct symbols *symbols, uint64_t address);
/* Call when a module has been loaded, so that the symbols are read again. */
void kallsyms_refresh(struct symbols *symbols);
void kallsyms_close(struct symbols *symbols);

#endif
