// SPDX-License-Identifier: GPL-2.0-only
/* The entry points of the path of a sample, and its rare branches. See sample.h. */

#include "sample/path.h"
#include "sample/samplers/stack.h"

/*
 * A second reading of the clock is a large part of a cheap sample. So if a timed
 * sample is cheap, the budget is charged for a batch of them, and the rest go untimed.
 * The batch is counted in bytes, so a much longer sample ends it, and is timed.
 */
#define CHEAP_SAMPLE	(8 * NSEC_PER_USEC)
#define BATCH		32

/* What the interrupt and the driver are taken to add to each sample. */
#define ENTRY_COST	NSEC_PER_USEC

/* Whether an entered lane has room. A flight recorder makes room, by dropping its oldest records. */
bool pms_sites_make_room(const struct pms_sites *sites, struct pms_lane *lane, unsigned long length)
{
	while (!pms_lane_has_room(lane, length)) {
		const struct pmusample_sample_record *oldest;

		if (!sites->rings->flight.enabled)
			return false;
		oldest = (const void *)pms_lane_evict(lane);
		if (oldest->record.type == PMUSAMPLE_RECORD_SAMPLE)
			local_inc(&pms_site_on(sites, oldest->trigger, oldest->cpu)
					   ->lost[PMUSAMPLE_LOST_OVERWRITTEN]);
	}
	return true;
}

/* The slow checks on whether a sample may be taken. If not, it is counted as filtered or lost. */
bool pms_site_admit(struct pms_site *site, struct pms_lane *lane, enum pmusample_mode mode, u64 now)
{
	bool unreported = READ_ONCE(site->unreported);
	enum pmusample_lost_reason reason;

	if (site->excluded_modes & BIT(mode)) {
		pms_site_filter(site, PMUSAMPLE_FILTERED_MODE);
		return false;
	}
	if (now < site->next_allowed) {
		pms_site_filter(site, PMUSAMPLE_FILTERED_GAP);
		return false;
	}

	if (pms_flight_frozen(&site->sites->rings->flight)) {
		reason = PMUSAMPLE_LOST_FROZEN;
	} else if (now < READ_ONCE(site->budget->resume)) {
		reason = PMUSAMPLE_LOST_BUDGET;
	} else if (!pms_sites_make_room(site->sites, lane,
					site->sample_size + (unreported ? PMS_REPORTS_SIZE : 0))) {
		reason = PMUSAMPLE_LOST_FULL;
		pms_ring_wake_reader(site->ring);
	} else {
		if (unreported)
			pms_site_write_reports(site, lane, now);
		if (site->trigger->record.min_gap)
			site->next_allowed = now + site->trigger->record.min_gap;
		return true;
	}
	pms_site_lose(site, reason, now);
	return false;
}

/* What an action does besides sampling. */
void pms_site_take_effect(struct pms_site *site, struct pmusample_sample_record *record)
{
	const struct pms_action *action = site->action;

	if (action->record.record.flags & PMUSAMPLE_ACTION_FREEZE &&
	    pms_flight_freeze(&site->sites->rings->flight, record->record.time)) {
		record->record.flags |= PMUSAMPLE_SAMPLE_FROZE;
		pms_ring_kick_worker(site->ring);
	}
	if (action->signal && record->mode == PMUSAMPLE_MODE_USER)
		pms_signal_queue(&site->signal);
}

void pms_site_charge_batch(struct pms_site *site, u64 begin, u32 length)
{
	u64 cost = max_t(s64, pms_now() - begin, 0) + ENTRY_COST;
	unsigned int samples = cost < CHEAP_SAMPLE ? BATCH : 1;

	site->untimed = (samples - 1) * length;
	pms_budget_charge(site->budget, begin, cost * samples);
}

/**
 * pms_sample_take() - sample the current thread
 * @site: which has fired, and whose filter has passed the thread
 * @regs: at the interrupt
 * @period: the sample's weight
 * @data: from perf, or NULL
 */
void pms_sample_take(struct pms_site *site, struct pt_regs *regs, u64 period,
		     const struct perf_sample_data *data)
{
	__pms_sample_take(site, regs, period, data);
}

/* The same, for a sample that describes the earlier time @observed, when the thread was in @state. */
void pms_sample_take_observed(struct pms_site *site, struct pt_regs *regs, u64 period,
			      u64 observed, u8 state, const struct pmusample_waker_section *waker)
{
	struct pms_sample sample = { .site = site, .task = current, .regs = regs, .waker = waker };
	enum pmusample_mode mode = user_mode(regs) ? PMUSAMPLE_MODE_USER : PMUSAMPLE_MODE_KERNEL;
	struct pms_slot slot;

	if (!pms_slot_open(&slot, site, mode, false))
		return;
	pms_slot_fill(&slot, &sample, site->samplers, period, instruction_pointer(regs), mode, false);
	pms_slot_observe(&slot, observed, current, state);
	pms_slot_commit(&slot, site);
	pms_site_charge(site, &slot);
}

/**
 * pms_sample_waker() - write a WAKING record, which is not in the books
 * @site: of the wait trigger, on this CPU
 * @regs: of the tracepoint's caller
 * @samplers: for the stacks
 * @woken: the thread that waits
 * @by_task: the wake-up is the current thread's doing, and not an interrupt's
 *
 * Return: the record's time, or 0 if there is no room or budget for it.
 */
u64 pms_sample_waker(struct pms_site *site, struct pt_regs *regs, const pms_sampler_fn *samplers,
		     const struct task_struct *woken, bool by_task)
{
	const pms_sampler_fn kernel_only[] = { *samplers == pms_sample_kstack ? *samplers : NULL, NULL };
	struct pms_sample sample = { .site = site, .task = current, .regs = regs };
	struct pms_slot slot = { .lane = &site->ring->lanes[PMS_LANE_IRQ] };
	struct pmusample_record *record;

	if (!*samplers || !pms_ring_exists(site->ring) || pms_flight_frozen(&site->sites->rings->flight) ||
	    !pms_lane_enter(slot.lane))
		return 0;
	slot.time = pms_lane_stamp(slot.lane, pms_now());
	if (slot.time < READ_ONCE(site->budget->resume) ||
	    !pms_sites_make_room(site->sites, slot.lane, site->sample_size)) {
		pms_lane_leave(slot.lane);
		return 0;
	}
	slot.record = pms_lane_next(slot.lane);
	record = &slot.record->record;
	site->partial_regs = true;
	pms_slot_fill(&slot, &sample, by_task ? samplers : kernel_only, woken->pid,
		      instruction_pointer(regs), PMUSAMPLE_MODE_KERNEL, false);
	site->partial_regs = false;
	record->type = record->type == PMUSAMPLE_RECORD_SAMPLE ? PMUSAMPLE_RECORD_WAKING :
								 PMS_RECORD_UNFINISHED_WAKING;
	if (!by_task) {
		slot.record->pid = 0;
		slot.record->tid = 0;
	}
	slot.length = record->length;
	pms_lane_commit(slot.lane, slot.length);
	pms_ring_check_level(site->ring, slot.lane);
	pms_lane_leave(slot.lane);
	pms_site_charge(site, &slot);
	return slot.time;
}

/* Add the section that tells which time, CPU and state a filled slot describes. */
void pms_slot_observe(struct pms_slot *slot, u64 time, const struct task_struct *task, u8 state)
{
	struct pmusample_sample_record *record = slot->record;
	struct pmusample_observed_section *observed = (void *)record + record->record.length;

	*observed = (struct pmusample_observed_section) {
		.section = PMS_SECTION(OBSERVED, sizeof(*observed),
				       PMUSAMPLE_OBSERVED_HAS_TIME | PMUSAMPLE_OBSERVED_HAS_CPU),
		.time = time,
		.cpu = task_cpu(task),
	};
	/* The thread may be waking up meanwhile. */
	if (data_race(!!task->in_iowait) && state != PMUSAMPLE_THREAD_RUNNING)
		observed->section.info = PMUSAMPLE_OBSERVED_IO;
	if (state == PMUSAMPLE_THREAD_RUNNABLE && pms_task_is_throttled(task))
		observed->section.info |= PMUSAMPLE_OBSERVED_THROTTLED;
	record->record.length += sizeof(*observed);
	record->state = state;
}

/* Drop a sample whose thread ran while it was read. With @retry, the next try counts instead. */
void pms_slot_abandon(struct pms_slot *slot, struct pms_site *site, bool retry)
{
	if (retry)
		local_dec(&site->fired);
	else
		pms_site_lose(site, PMUSAMPLE_LOST_GONE, slot->time);
	pms_lane_leave(slot->lane);
}
