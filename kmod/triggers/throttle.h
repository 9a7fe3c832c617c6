/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf stops a counter that overflows too often between two scheduler ticks, and
 * tells nobody. This finds out, and puts in the books the time for which threads
 * that pass the filter ran meanwhile. Context: as in sample.h.
 */
#ifndef PMS_THROTTLE_H
#define PMS_THROTTLE_H

#include <linux/perf_event.h>

#include "sample/sites.h"
#include "triggers/counter.h"

/* What perf leaves in hw.interrupts, from the last overflow before it throttles. */
#define PMS_THROTTLED (~0ULL)

static __always_inline bool pms_throttle_needs_update(const struct pms_site *site,
						      const struct perf_event *counter)
{
	return unlikely(counter->hw.interrupts == PMS_THROTTLED || site->throttled);
}

void pms_throttle_update(struct pms_site *site, const struct perf_event *counter);
void pms_throttle_end(struct pms_site *site);
void pms_throttle_spare_idle(struct pms_site *site, struct perf_event *counter);

/* Context: may sleep, with the counter held. */
void pms_throttle_revive(struct pms_site *site, struct perf_event *counter);

/* Context: may sleep. These are a trigger kind's start(), stop() and finish(). */
void *pms_throttle_watch(struct pms_sites *sites, const struct pms_trigger *trigger);
void pms_throttle_unwatch(void *watch);
void pms_throttle_free(void *watch);

#endif /* PMS_THROTTLE_H */
