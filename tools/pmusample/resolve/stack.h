/* SPDX-License-Identifier: GPL-2.0-only */
/* From a sample's sections to its frames. */
#ifndef RESOLVE_STACK_H
#define RESOLVE_STACK_H

#include "resolve/resolver.h"

/*
 * Two walks and the instruction pointer, with room for inlined frames at each address; and
 * interpreted ones.
 */
#define STACK_MAX_FRAMES	((size_t)(2 * PMUSAMPLE_MAX_DEPTH + 1) * MAX_INLINED + PMUSAMPLE_MAX_DEPTH + 2)

/* Fill @sample's frames and walks. With @swap, its stack copy is in the other byte order. */
void stack_build(struct resolver *resolver, struct trace_sample *sample, bool swap);

#endif
