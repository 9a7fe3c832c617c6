/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples carry the totals of counters. What a counter gained since the sample
 * before, of the same trigger and on the same thread or CPU, is charged to the
 * later one.
 */
#ifndef ANALYSIS_PROFILE_DELTAS_H
#define ANALYSIS_PROFILE_DELTAS_H

#include "resolve/reader.h"

struct deltas;

struct deltas *deltas_new(void);
void deltas_free(struct deltas *deltas);

/* Samples of @trigger are missing here, so charge what was counted meanwhile to no sample. */
void deltas_break(struct deltas *deltas, unsigned int trigger);
/* At the end of a file: the next may not go on where it has ended. */
void deltas_break_all(struct deltas *deltas);

/*
 * Give it every sample. Fills @gains, with 0 where a gain is unknown, and returns
 * a bit for each counter whose total the sample has.
 */
unsigned int deltas_take(struct deltas *deltas, const struct trace_sample *sample,
			 uint64_t gains[PMUSAMPLE_MAX_COUNTERS]);

#endif
