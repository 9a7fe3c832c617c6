/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef OUTPUT_BOOKS_H
#define OUTPUT_BOOKS_H

#include "pmusample.h"
#include "util/fields.h"

/* The objects filtered_by and lost_by. Without @complete, the filtered counts are unknown. */
void books_put_reasons(struct fields *fields, const struct pmusample_books *books, bool complete);

#endif
