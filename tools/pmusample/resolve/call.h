/* SPDX-License-Identifier: GPL-2.0-only */
/* From a syscall section to the names of its call and of its object. */
#ifndef RESOLVE_CALL_H
#define RESOLVE_CALL_H

#include "resolve/reader.h"
#include "symbols/symbols.h"

/* Fill @sample's call. */
void call_describe(struct symbols *symbols, struct trace_sample *sample);

#endif
