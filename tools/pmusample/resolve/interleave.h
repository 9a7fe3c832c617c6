/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts an interpreter's frames among the native ones, where it evaluates them. */
#ifndef RESOLVE_INTERLEAVE_H
#define RESOLVE_INTERLEAVE_H

#include "resolve/resolver.h"

/* The sample's user frames are its last, and are those of its ustack section. */
void interleave(struct resolver *resolver, struct trace_sample *sample);
/* Drop all other frames. */
void keep_interpreted(struct resolver *resolver, struct trace_sample *sample);

/* For a stack by tables that has no interpreted frames: if it should have, it is not whole. */
void check_uninterpreted(struct resolver *resolver, struct trace_sample *sample);

#endif
