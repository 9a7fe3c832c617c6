/* SPDX-License-Identifier: GPL-2.0-only */
/* The shape of each record: that it holds what it claims to, and its byte order. */
#ifndef FORMAT_LAYOUT_H
#define FORMAT_LAYOUT_H

#include <stdbool.h>

#include "format/samplers/table.h"

/* Whether this version knows the type. */
bool layout_knows(unsigned int type);

/*
 * Returns NULL if all of a record can be read, else what is wrong. With @swap, all
 * after its struct pmusample_record is first brought from the other byte order.
 * A sample's sections are put in @sections.
 */
const char *layout_check(struct pmusample_record *record, bool swap,
			 struct trace_sections *sections);

#endif
