/* SPDX-License-Identifier: GPL-2.0-only */
/* Which samples a view is about. */
#ifndef ANALYSIS_PROFILE_SELECTION_H
#define ANALYSIS_PROFILE_SELECTION_H

#include <glib.h>

#include "resolve/reader.h"

struct selection_mark {
	bool wanted;
	bool seen;
	uint64_t value;
};

/*
 * A sample must pass every part. A set that is NULL or 0 passes all. Times are
 * since the run's start, and @end is the first that fails.
 */
struct selection {
	uint32_t triggers;
	uint32_t states;
	GHashTable *pids, *tids, *cpus, *comms;
	int64_t start, end;
	/* Each @from mark opens a window, which the next @to mark closes. */
	struct selection_mark from, to;
	bool open;
};

#define SELECTION_ALL { .start = INT64_MIN, .end = INT64_MAX }

/* Give it every event, in order. Returns whether this one is a chosen sample. */
bool selection_takes(struct selection *selection, const struct trace_event *event);
/* After a copy has been made: each of the two is to be cleared. */
void selection_share(struct selection *selection);
void selection_clear(struct selection *selection);

#endif
