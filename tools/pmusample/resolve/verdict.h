/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a walk that had no tables to go by has reached the root of its stack. */
#ifndef RESOLVE_VERDICT_H
#define RESOLVE_VERDICT_H

#include "resolve/resolver.h"

/* Correct the end of the sample's user stack. @last is its outermost frame. */
void verdict_give(struct resolver *resolver, struct trace_sample *sample, struct location *last);

#endif
