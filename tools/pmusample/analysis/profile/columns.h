/* SPDX-License-Identifier: GPL-2.0-only */
/* What samples can be grouped by. */
#ifndef ANALYSIS_PROFILE_COLUMNS_H
#define ANALYSIS_PROFILE_COLUMNS_H

#include <glib.h>

#include "resolve/tracepoint.h"

enum column_id {
	COLUMN_FUNCTION,
	COLUMN_FILE,
	COLUMN_SOURCE,
	COLUMN_LINE,
	COLUMN_ADDRESS,
	COLUMN_PID,
	COLUMN_NS_PID,
	COLUMN_PROCESS,
	COLUMN_TID,
	COLUMN_COMM,
	COLUMN_CPU,
	COLUMN_TRIGGER,
	COLUMN_STATE,
	COLUMN_MODE,
	COLUMN_CGROUP,
	COLUMN_POLICY,
	COLUMN_TAG,
	COLUMN_GROUP,
	COLUMN_OWN,
	COLUMN_WAITS_IN,
	COLUMN_SYSCALL,
	COLUMN_OBJECT,
	COLUMN_WAKER,
	COLUMN_FIELD,
	COLUMN_FROM,
	COLUMN_TO,
	COLUMN_FROM_FILE,
	COLUMNS
};

/* Equal things give equal cells. What is unknown gives a cell of zeros. */
struct cell {
	const void *object;
	uint64_t number;
};

/**
 * struct column - one property of a sample, or of each of its frames
 * @name: in JSON
 * @heading: in text
 * @numeric: its text is a decimal number
 * @optional: text leaves it out where no row has a value
 * @sampler: the one that it needs, or 0
 * @of_sample: NULL for a column of frames or of branches, and for a tracepoint's field
 * @of_frame: NULL for the others
 * @text: raw bytes, to be freed; NULL if unknown
 */
struct column {
	const char *name;
	const char *heading;
	bool numeric;
	bool optional;
	unsigned int sampler;
	struct cell (*of_sample)(const struct trace_sample *sample);
	struct cell (*of_frame)(const struct trace_frame *frame);
	char *(*text)(struct cell cell, struct trace_reader *reader);
};

extern const struct column columns[COLUMNS];

/* The CPU where its thread last ran. For wall that is not the CPU that recorded the sample. */
unsigned int sample_cpu(const struct trace_sample *sample);

/* Whether its stack lacks its outer frames. */
bool sample_is_rootless(const struct trace_sample *sample);

void field_append(GString *text, const struct trace_field *field);
struct cell field_cell(const struct trace_sample *sample, const char *name);

struct column_list {
	unsigned int count;
	enum column_id ids[COLUMNS];
	const char *field;	/* the name of COLUMN_FIELD's */
};

/* The place of @id in @list, or -1. */
int column_list_find(const struct column_list *list, enum column_id id);
/* A column that is there already keeps its place. */
void column_list_add(struct column_list *list, enum column_id id);
bool column_list_has_frames(const struct column_list *list);

guint cells_hash(const struct cell *cells, unsigned int count);
bool cells_equal(const struct cell *a, const struct cell *b, unsigned int count);

/* Its name, or else its file's in brackets, like "[libc.so.6]". To be freed. */
char *function_label(const struct trace_function *function);
/* A thread's name, or a word for one that is unknown or empty. */
const char *thread_label(const char *comm);

#endif
