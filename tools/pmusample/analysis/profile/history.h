/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each thread did over time. The wait trigger gives long waits exactly, with their wakers.
 * The wall trigger fills in the rest: running, being preempted, and waits that are short or never end.
 * It points into its reader. Times are since the run's start.
 */
#ifndef ANALYSIS_PROFILE_HISTORY_H
#define ANALYSIS_PROFILE_HISTORY_H

#include <glib.h>

#include "analysis/profile/pose.h"

/**
 * struct stay - a time for which a thread had one pose
 * @start: its beginning
 * @end: its end
 * @woken: a wait's: the thread was runnable from then on
 * @weight: a look's: the time that its samples stand for; 0 if a wait covers it
 * @pose: the thread's
 * @waker: a wait's, or NULL
 * @cpu: where the thread last ran
 */
struct stay {
	int64_t start, end;
	union {
		int64_t woken;
		uint64_t weight;
	};
	const struct pose *pose, *waker;
	unsigned int cpu;
};

/* @waits and @looks have a struct stay each, in order of time. */
struct life {
	uint32_t tid, pid, ns_pid;
	uint32_t creator;	/* a tid, or 0 */
	int64_t born, died;
	GArray *waits, *looks;
};

struct family {
	uint32_t pid, parent;
	GPtrArray *lives;
	GPtrArray *children;	/* of struct family */
};

/**
 * struct history - all threads'
 * @reader: of the trace
 * @not_before: the start of the time that is wanted; set it before the first event
 * @begin: of the time that it covers
 * @end: likewise
 * @last_pass: when wall last began to look at all threads
 * @wall_period: between its passes, or 0 if there are none
 * @has_waits: a thread that is in no wait, and was not seen blocked, is running
 * @lives: by tid
 * @families: by pid
 * @running: for each CPU, an array of the stays of those that wall saw running there
 * @poses: by their keys
 * @wall: the one trigger of its kind that counts
 * @wait: likewise
 */
struct history {
	struct trace_reader *reader;
	int64_t not_before, begin, end, last_pass;
	uint64_t wall_period;
	bool has_waits;
	GHashTable *lives, *families;
	GPtrArray *running;
	GHashTable *poses;
	unsigned int wall, wait;
};

struct history *history_new(struct trace_reader *reader);
/* Give it every event, and tell it which samples to count. */
void history_add(struct history *history, const struct trace_event *event, bool chosen);
void history_free(struct history *history);

/* NULL if unknown. */
struct life *history_life(const struct history *history, uint32_t tid);
struct family *history_family(const struct history *history, uint32_t pid);
/* The first that ends after @time, or NULL. */
const struct stay *stay_after(const GArray *stays, int64_t time);
/* The thread's last look, if it was still there when the recording ended; or NULL. */
const struct stay *history_final_look(const struct history *history, const struct life *life);

#endif
