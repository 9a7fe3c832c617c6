/* SPDX-License-Identifier: GPL-2.0-only */
/* What the counter trigger keeps for each CPU. */
#ifndef PMS_COUNTER_H
#define PMS_COUNTER_H

#include "sample/site.h"

/**
 * struct pms_counter_site - a counter trigger on one CPU
 * @site: the part that every kind has
 * @event: its counter, or NULL while it is not armed
 * @earlier_events: the totals of the counters that it had before its CPU went offline
 * @clock_weighed: for a clock, how much of its count has been given to samples as weight
 * @clock_stopped: perf throttled the clock at its last overflow
 * @throttled_tick: the scheduler tick in which perf last throttled the counter
 * @throttled_firing: the number of the firing at which it happened, or 0
 * @missing_since: since when a thread that passes the filter has run while throttled, or 0
 * @doubtful_since: the same after perf has restarted it, for as long as it has not fired again
 * @doubtful_time: the sum of those stretches, which are missing if it turns out to be dead
 * @next_idle_tick: see pms_throttle_spare_idle()
 */
struct pms_counter_site {
	struct pms_site site;
	struct perf_event *event;
	u64 earlier_events;
	u64 clock_weighed;
	bool clock_stopped;
	u64 throttled_tick;
	long throttled_firing;
	u64 missing_since;
	u64 doubtful_since;
	u64 doubtful_time;
	u64 next_idle_tick;
};

static __always_inline struct pms_counter_site *pms_counter_site(struct pms_site *site)
{
	return container_of(site, struct pms_counter_site, site);
}

#endif /* PMS_COUNTER_H */
