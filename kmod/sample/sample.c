// SPDX-License-Identifier: GPL-2.0-only
/* What is rare on the path of a sample, and its entry points. See sample.h. */

#include "sample/path.h"
#include "sample/signal.h"

/*
 * A second reading of the clock is a large part of a cheap sample. So a sample
 * that proves cheap pays for a batch, and the rest of the batch goes untimed.
 * The batch is counted in bytes, so a much longer sample ends it, and is timed.
 */
#define CHEAP_SAMPLE	(8 * NSEC_PER_USEC)
#define BATCH		32

/* What the interrupt and the driver are taken to add to each sample. */
#define ENTRY_COST	NSEC_PER_USEC

/* Find room in an entered lane. A flight recorder always can. */
bool pms_ring_make_room(struct pms_ring *ring, struct pms_lane *lane, unsigned long length)
{
	while (!pms_lane_has_room(lane, length)) {
		const struct pmusample_sample_record *oldest;

		if (!ring->run->flight)
			return false;
		oldest = (const void *)pms_lane_evict(lane);
		if (oldest->record.type == PMUSAMPLE_RECORD_SAMPLE)
			local_inc(&ring->sites[oldest->trigger - 1].lost[PMUSAMPLE_LOST_OVERWRITTEN]);
	}
	return true;
}

/* Everything that can keep a sample out of an entered lane. Counts it if it does. */
bool pms_site_admit(struct pms_site *site, struct pms_lane *lane, enum pmusample_mode mode, u64 now)
{
	bool unnoted = READ_ONCE(site->unnoted);
	enum pmusample_lost_reason reason;

	if (site->excluded_modes & BIT(mode)) {
		pms_site_filter(site, PMUSAMPLE_FILTERED_MODE);
		return false;
	}
	if (now < site->next_allowed) {
		pms_site_filter(site, PMUSAMPLE_FILTERED_GAP);
		return false;
	}

	if (READ_ONCE(site->run->frozen_at)) {
		reason = PMUSAMPLE_LOST_FROZEN;
	} else if (now < READ_ONCE(site->ring->budget.resume)) {
		reason = PMUSAMPLE_LOST_BUDGET;
	} else if (!pms_ring_make_room(site->ring, lane,
				       site->sample_size + (unnoted ? PMS_NOTES_SIZE : 0))) {
		reason = PMUSAMPLE_LOST_FULL;
		pms_ring_wake_reader(site->ring);
	} else {
		if (unnoted)
			pms_site_write_notes(site, lane, now);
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
	    !cmpxchg(&site->run->frozen_at, 0, record->record.time)) {
		record->record.flags |= PMUSAMPLE_SAMPLE_FROZE;
		pms_ring_kick_worker(site->ring);
	}
	if (action->signal && record->mode == PMUSAMPLE_MODE_USER)
		pms_signal_queue(site->ring, action);
}

void pms_site_charge_batch(struct pms_site *site, u64 begin, u32 length)
{
	u64 cost = max_t(s64, pms_now() - begin, 0) + ENTRY_COST;
	unsigned int samples = cost < CHEAP_SAMPLE ? BATCH : 1;

	site->untimed = (samples - 1) * length;
	pms_budget_charge(&site->ring->budget, begin, cost * samples);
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

/* The same, about the moment @observed, when the thread was in @state. */
void pms_sample_take_observed(struct pms_site *site, struct pt_regs *regs, u64 period,
			      u64 observed, u8 state)
{
	struct pms_sample sample = { .site = site, .task = current, .regs = regs };
	enum pmusample_mode mode = user_mode(regs) ? PMUSAMPLE_MODE_USER : PMUSAMPLE_MODE_KERNEL;
	struct pms_slot slot;

	if (!pms_slot_open(&slot, site, mode, false))
		return;
	pms_slot_fill(&slot, &sample, period, instruction_pointer(regs), mode, false);
	pms_slot_observe(&slot, observed, site->cpu, state);
	pms_slot_commit(&slot, site);
	pms_site_charge(site, &slot);
}

/* Add to a filled slot the moment that it is about. */
void pms_slot_observe(struct pms_slot *slot, u64 time, unsigned int cpu, u8 state)
{
	struct pmusample_sample_record *record = slot->record;
	struct pmusample_observed_section *observed = (void *)record + record->record.length;

	*observed = (struct pmusample_observed_section) {
		.section = PMS_SECTION(OBSERVED, sizeof(*observed),
				       PMUSAMPLE_OBSERVED_HAS_TIME | PMUSAMPLE_OBSERVED_HAS_CPU),
		.time = time,
		.cpu = cpu,
	};
	record->record.length += sizeof(*observed);
	record->state = state;
}

/* Drop the sample because its thread has moved on. */
void pms_slot_abandon(struct pms_slot *slot, struct pms_site *site)
{
	pms_site_lose(site, PMUSAMPLE_LOST_GONE, slot->time);
	pms_lane_leave(slot->lane);
}
