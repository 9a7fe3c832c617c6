/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A note is a fact about the traced machine, as text under a key: the name of a system call, the
 * format of a tracepoint. It comes from the trailer, or else from this machine, and then goes there.
 */
#ifndef SYMBOLS_NOTES_H
#define SYMBOLS_NOTES_H

#include "symbols/symbols.h"

/* Writes the note, or nothing if this machine cannot tell. */
typedef void note_finder(struct symbols *symbols, const void *about, FILE *out);

/* NULL if it is unknown. It lives as long as @symbols. The key is given as a printf format. */
const char *note_get(struct symbols *symbols, note_finder *find, const void *about, const char *key, ...)
	PRINTF_LIKE(4);
void note_add(struct symbols *symbols, const char *key, const char *text);

#endif
