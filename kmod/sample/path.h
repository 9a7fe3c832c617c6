/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps that every sample takes, inline for the triggers that fire most. See sample.h. */
#ifndef PMS_PATH_H
#define PMS_PATH_H

#include <linux/hardirq.h>
#include <linux/indirect_call_wrapper.h>

#include "arch/arch.h"
#include "sample/sample.h"

bool pms_site_admit(struct pms_site *site, struct pms_lane *lane, enum pmusample_mode mode,
		    u64 now);
void pms_site_take_effect(struct pms_site *site, struct pmusample_sample_record *record);
void pms_site_charge_batch(struct pms_site *site, u64 begin, u32 length);

/* False if the sample cannot be taken, and has been counted. */
static __always_inline bool pms_slot_open(struct pms_slot *slot, struct pms_site *site,
					  enum pmusample_mode mode, bool nmi)
{
	struct pms_lane *lane = &site->ring->lanes[nmi ? PMS_LANE_NMI : PMS_LANE_IRQ];
	u64 now;

	/* Without this, the compiler computes the address again at each use. */
	OPTIMIZER_HIDE_VAR(lane);
	if (!pms_lane_enter(lane)) {
		pms_site_lose(site, PMUSAMPLE_LOST_BUSY, READ_ONCE(lane->time));
		return false;
	}

	now = pms_lane_stamp(lane, pms_now());
	if (unlikely(READ_ONCE(site->needs_admission) || now < READ_ONCE(site->budget->resume) ||
		     !pms_lane_has_room(lane, site->sample_size)) &&
	    !pms_site_admit(site, lane, mode, now)) {
		pms_lane_leave(lane);
		return false;
	}

	slot->lane = lane;
	slot->record = pms_lane_next(lane);
	slot->time = now;
	return true;
}

static __always_inline void pms_slot_fill(struct pms_slot *slot, const struct pms_sample *sample,
					  const pms_sampler_fn *sampler, u64 period, unsigned long ip,
					  enum pmusample_mode mode, bool nmi)
{
	struct pmusample_sample_record *record = slot->record;
	const struct pms_site *site = sample->site;
	/* Read before any store, which for all the compiler knows could change them. */
	u32 pid = sample->task->tgid, tid = sample->task->pid;
	u8 trigger = site->trigger_id, action = site->action_id;
	u16 cpu = site->cpu;
	void *end = record + 1;

	record->record.type = PMUSAMPLE_RECORD_SAMPLE;
	record->record.flags = nmi ? PMUSAMPLE_SAMPLE_NMI : 0;
	record->record.time = slot->time;
	record->period = period;
	record->ip = ip;
	record->pid = pid;
	record->tid = tid;
	record->cpu = cpu;
	record->trigger = trigger;
	record->action = action;
	record->mode = mode;
	record->state = PMUSAMPLE_THREAD_RUNNING;
	record->padding = 0;
	for (; *sampler; sampler++)
		end = INDIRECT_CALL_2(sampler[0], pms_sample_ustack, pms_sample_kstack, end, sample);
	record->record.length = end - (void *)record;
}

static __always_inline void pms_slot_commit(struct pms_slot *slot, struct pms_site *site)
{
	struct pms_lane *lane = slot->lane;

	if (unlikely(site->effects))
		pms_site_take_effect(site, slot->record);
	slot->length = slot->record->record.length;
	pms_lane_commit(lane, slot->length);
	pms_ring_check_level(site->ring, lane);
	pms_lane_leave(lane);
}

/* Charge the budget for a committed slot. */
static __always_inline void pms_site_charge(struct pms_site *site, const struct pms_slot *slot)
{
	site->untimed -= slot->length;
	if (unlikely(site->untimed < 0))
		pms_site_charge_batch(site, slot->time, slot->length);
}

static __always_inline void pms_sample_take_in(struct pms_site *site, struct pt_regs *regs, u64 period,
					       const struct perf_sample_data *data, bool nmi)
{
	unsigned long ip = pms_arch_sampled_ip(regs);
	enum pmusample_mode mode = pms_arch_sampled_mode(regs, ip);
	struct pms_sample *sample = &site->samples[nmi];
	struct pms_slot slot;

	if (!pms_slot_open(&slot, site, mode, nmi))
		return;
	/* Its waker is always NULL. */
	sample->site = site;
	sample->task = current;
	sample->regs = regs;
	sample->data = data;
	pms_slot_fill(&slot, sample, site->samplers, period, ip, mode, nmi);
	pms_slot_commit(&slot, site);
	pms_site_charge(site, &slot);
}

/* pms_sample_take(), inline. Each context has its own copy, in which the lane is a constant. */
static __always_inline void __pms_sample_take(struct pms_site *site, struct pt_regs *regs,
					      u64 period, const struct perf_sample_data *data)
{
	if (in_nmi())
		pms_sample_take_in(site, regs, period, data, true);
	else
		pms_sample_take_in(site, regs, period, data, false);
}

#endif /* PMS_PATH_H */
