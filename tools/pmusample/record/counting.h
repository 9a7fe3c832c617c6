/* SPDX-License-Identifier: GPL-2.0-only */
/* A run that only counts, as for stat. An int is 0, or a negative errno with error_text(). */
#ifndef RECORD_COUNTING_H
#define RECORD_COUNTING_H

#include "control/estimate.h"
#include "record/plan.h"

/* Each counter on each of the chosen CPUs, at one moment. */
struct reading {
	uint64_t time;
	struct count *counts;
	int length;
};

/* What the counters counted between two readings. */
struct span {
	uint64_t time;
	struct estimate sums[PMUSAMPLE_MAX_COUNTERS];
};

/* Configure a private session and start it. If @plan names no counters, it gets the usual ones. */
int counting_start(struct plan *plan, struct control *control, warn_fn *warn);
/* Its time is counted from @began. The caller frees its counts. */
int counting_read(const struct plan *plan, struct control *control, uint64_t began,
		  struct reading *reading);
/* For the totals, @before is all zero. */
struct span counting_span(const struct plan *plan, const struct reading *before,
			  const struct reading *now);

#endif
