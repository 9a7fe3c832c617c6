// SPDX-License-Identifier: GPL-2.0-only
#include "format/names.h"
#include "output/books.h"

void books_put_reasons(struct fields *fields, const struct pmusample_books *books, bool complete)
{
	fields_open(fields, "filtered_by", '{');
	fields->unknown = !complete;
	for (unsigned int i = 0; trace_filtered_name(i); i++)
		fields_uint(fields, trace_filtered_name(i), books->filtered[i]);
	fields_close(fields, '}');
	fields_open(fields, "lost_by", '{');
	for (unsigned int i = 0; trace_lost_name(i); i++)
		fields_uint(fields, trace_lost_name(i), books->lost[i]);
	fields_close(fields, '}');
}
