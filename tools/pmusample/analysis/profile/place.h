/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a thread is, in its author's terms. All sleepers share their innermost frames, so those
 * tell nothing.
 */
#ifndef ANALYSIS_PROFILE_PLACE_H
#define ANALYSIS_PROFILE_PLACE_H

#include "resolve/reader.h"

/**
 * struct place - each may be NULL
 * @own: the innermost function that is not of a language's runtime
 * @context: if that is only the program's own way to wait, the innermost one that is not
 * @called: the name of what @own has called, or of the system call; as long-lived as the reader
 */
struct place {
	const struct trace_function *own, *context;
	const char *called;
};

struct place place_of(const struct trace_sample *sample);
/* As in "flush_log > fsync". Raw bytes, to be freed. */
char *place_text(const struct place *place);
/* A thread's name without its number in a pool: "worker" for "worker-12". It is interned by GLib. */
const char *thread_stem(const char *comm);

#endif
