/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile's weights by time. How many slots a terminal has room for is known only once the rows
 * are, so the weights are kept for each of the slot lengths that could be chosen.
 */
#ifndef ANALYSIS_PROFILE_TIMELINE_H
#define ANALYSIS_PROFILE_TIMELINE_H

#include "analysis/profile/profile.h"
#include "util/table.h"

#define TIMELINE_SCALES		6
#define TIMELINE_MIN_SLOTS	30
/* So many slots make a round figure of time. */
#define TIMELINE_TICK		10

/* @count slots of @step nanoseconds, from @start. @first is the index of its first in a strip. */
struct timeline_scale {
	int64_t start, step;
	unsigned int count, first;
};

/**
 * struct timeline - the strips. Each is an array of doubles, for the slots of every scale
 * @start: of the time that it shows
 * @end: of that time
 * @scales: the finest first
 * @scale_count: at least 1
 * @size: of a strip
 * @strips: by a profile's entry
 * @reached: by a thread and a trigger, the time up to which its samples have been spread
 * @pool: for that
 * @lost: by a trigger's id, the samples that it has lost; or NULL
 * @throttled: likewise, the time for which it was throttled
 * @marks: how many there were; or NULL
 */
struct timeline {
	int64_t start, end;
	struct timeline_scale scales[TIMELINE_SCALES];
	unsigned int scale_count, size;
	GHashTable *strips;
	struct table reached;
	struct pool pool;
	double *lost[PMUSAMPLE_MAX_TRIGGERS + 1], *throttled[PMUSAMPLE_MAX_TRIGGERS + 1], *marks;
};

/* No scale has more than @slots. Their ticks fall where the time plus @offset is a round figure. */
struct timeline *timeline_new(int64_t start, int64_t end, int64_t offset, unsigned int slots);
void timeline_free(struct timeline *timeline);
/* Give it every event, with what profile_add() has returned. */
void timeline_add(struct timeline *timeline, const struct trace_event *event,
		  const struct profile_entry *entry);

#endif
