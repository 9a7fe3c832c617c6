/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks that each record's contents fit its length, and converts its byte order. */
#ifndef FORMAT_LAYOUT_H
#define FORMAT_LAYOUT_H

#include <stdbool.h>

#include "format/samplers/table.h"

/* Whether this version knows the type. */
bool layout_knows(unsigned int type);

/*
 * Returns NULL if the whole record is safe to read, else what is wrong with it. With
 * @swap, everything after its struct pmusample_record is first byte-swapped in place. A
 * sample's sections are put in @sections.
 */
const char *layout_check(struct pmusample_record *record, bool swap,
			 struct trace_sections *sections);

#endif
