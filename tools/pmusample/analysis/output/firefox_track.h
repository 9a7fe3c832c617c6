/* SPDX-License-Identifier: GPL-2.0-only */
/* One "thread" of the Firefox Profiler's format, with its own tables of strings, frames and stacks. */
#ifndef ANALYSIS_OUTPUT_FIREFOX_TRACK_H
#define ANALYSIS_OUTPUT_FIREFOX_TRACK_H

#include <glib.h>
#include <stdio.h>

#include "resolve/reader.h"
#include "util/table.h"

#define TABLE_MAX_COLUMNS 12

enum category {
	CATEGORY_OTHER,
	CATEGORY_KERNEL,
	CATEGORY_NATIVE,
	CATEGORY_JIT,
	CATEGORY_PYTHON,
	CATEGORY_WAIT
};

/* The format keeps a table as an array for each column. Here each is JSON text. */
struct json_table {
	unsigned int length;
	GString *columns[TABLE_MAX_COLUMNS];
};

/* Add a row: its values as JSON, with a line break between each two. Returns its index. */
G_GNUC_PRINTF(2, 3) unsigned int json_table_add(struct json_table *table, const char *format, ...);
/* Write its members, with no braces, and empty it. @names has a space between each two. */
void json_table_write(FILE *out, struct json_table *table, const char *names);

/* Start it as all zero. Its maker sets the members up to @tick; strings are the reader's. */
struct track {
	char *pid, *tid;
	const char *name, *process_name, *event;
	bool is_main, is_time;
	uint64_t tick;		/* unless @is_time: the CPU time that a sample stands for, or 0 */
	struct json_table samples, markers, stacks, frames, functions, resources;
	GPtrArray *strings;
	struct table indexes;
	struct pool pool;
};

/* Times are in nanoseconds, here and below. */
void track_add_sample(struct track *track, const struct trace_sample *sample, int64_t time);
/* @data is the members of a JSON object. With @start at @end, it is an instant. @cause gives it a stack. */
void track_add_marker(struct track *track, const char *name, enum category category, int64_t start,
		      int64_t end, const char *data, const struct trace_sample *cause);
/* Write it, and free it. */
void track_finish(struct track *track, FILE *out);

static inline double milliseconds(int64_t time)
{
	return (double)time / 1e6;
}

#endif
