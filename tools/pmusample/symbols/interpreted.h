/* SPDX-License-Identifier: GPL-2.0-only */
/* The frames of interpreted functions. The stream's CODE records have all that they need. */
#ifndef SYMBOLS_INTERPRETED_H
#define SYMBOLS_INTERPRETED_H

#include "symbols/symbols.h"

void interpreted_add_code(struct symbols *symbols, const struct pmusample_code_record *code);
/* NULL for a frame that the interpreter itself hides. */
const struct trace_frame *interpreted_frame(struct symbols *symbols, const struct language *language,
					    const struct pmusample_interpreted_frame *frame);
/* A frame that is no function, and only says @name. @language may be NULL. */
const struct trace_frame *interpreted_note(struct symbols *symbols, const struct language *language,
					   const char *name);

#endif
