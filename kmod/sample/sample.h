/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a firing to a record. Every firing is counted once, and then ends in
 * exactly one way: it is filtered, lost or committed.
 *
 * Context, for everything here: any, NMI included, on the site's own CPU with
 * interrupts off. Nothing locks, allocates, prints or wakes.
 */
#ifndef PMS_SAMPLE_H
#define PMS_SAMPLE_H

#include "base/clock.h"
#include "sample/books.h"

static __always_inline void pms_site_fire(struct pms_site *site)
{
	local_inc(&site->fired);
}

static __always_inline void pms_site_filter(struct pms_site *site,
					    enum pmusample_filtered_reason reason)
{
	local_inc(&site->filtered[reason]);
}

/* Count a firing about @task. False if the action's filter rejects the task. */
static __always_inline bool pms_site_fire_for(struct pms_site *site, struct task_struct *task)
{
	pms_site_fire(site);
	if (pms_filter_passes(&site->filter, task))
		return true;
	pms_site_filter(site, PMUSAMPLE_FILTERED_TASK);
	return false;
}

/**
 * struct pms_slot - room for one sample, in a lane that has been entered
 * @lane: the lane
 * @record: the room
 * @time: of the record
 * @length: of the record, once it is committed
 */
struct pms_slot {
	struct pms_lane *lane;
	struct pmusample_sample_record *record;
	u64 time;
	u32 length;
};

void pms_slot_observe(struct pms_slot *slot, u64 time, const struct task_struct *task, u8 state);
void pms_slot_abandon(struct pms_slot *slot, struct pms_site *site, bool retry);

void pms_sample_take(struct pms_site *site, struct pt_regs *regs, u64 period,
		     const struct perf_sample_data *data);
void pms_sample_take_observed(struct pms_site *site, struct pt_regs *regs, u64 period,
			      u64 observed, u8 state, const struct pmusample_waker_section *waker);
u64 pms_sample_waker(struct pms_site *site, struct pt_regs *regs, const pms_sampler_fn *samplers,
		     const struct task_struct *woken, bool by_task);
bool pms_sites_make_room(const struct pms_sites *sites, struct pms_lane *lane, unsigned long length);

#endif /* PMS_SAMPLE_H */
