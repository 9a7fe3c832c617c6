/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a run keeps for each CPU: its ring, and a site for each trigger. On the
 * path of a sample only that CPU writes any of it.
 */
#ifndef PMS_SITE_H
#define PMS_SITE_H

#include <asm/local.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "config/filter.h"
#include "ring/lane.h"
#include "sample/budget.h"
#include "sample/samplers/samplers.h"

#define PMS_FILTERED_REASONS	(PMUSAMPLE_FILTERED_GAP + 1)
#define PMS_LOST_REASONS	(PMUSAMPLE_LOST_FROZEN + 1)

enum pms_lane_id {
	PMS_LANE_IRQ,		/* samples and marks, written with interrupts off */
	PMS_LANE_NMI,		/* samples taken in NMI context */
	PMS_LANE_LIFECYCLE,	/* kept apart, so that samples never push out names */
	PMS_LANES,
};

/**
 * struct pms_site - one trigger on one CPU
 * @fired: entries to the handler
 * @filtered: by reason
 * @throttled: perf has stopped the counter, as far as is known
 * @filter: a copy of the action's
 * @ring: this CPU's
 * @action: the trigger's
 * @sample_size: of the longest sample
 * @cpu: which one this is
 * @trigger_id: for the samples
 * @action_id: likewise
 * @excluded_modes: a bit for each &enum pmusample_mode that is filtered
 * @untimed: bytes of samples to go until the next whose cost is measured
 * @special: there is a minimum gap or an excluded mode, or the rings can freeze
 * @unnoted: a loss or throttling has yet to be noted in the ring
 * @needs_admission: either of those two
 * @effects: the action freezes the rings or sends a signal
 * @partial_regs: in kernel mode the trigger gives only its caller's ip and stack
 * @samplers: the action's, ending in NULL
 * @samples: the one being taken, outside and inside an NMI; under that lane's busy flag
 * @run: the run
 * @trigger: the trigger; NULL if there is none of this id, or not on this CPU
 * @next_allowed: the end of the minimum gap
 * @lost: by reason
 * @lost_since: by reason, the first loss that has yet to be noted, or 0
 * @throttle_episodes: that have ended
 * @throttle_duration: their sum
 * @throttle_unnoted: some have yet to be noted
 * @events: the total of the trigger's counter; under the run's arm_lock
 * @error: why it does not count, as a positive errno; likewise
 * @counter: a counter trigger's state
 * @timer: a timer's
 * @wait: a wait trigger's
 *
 * The books are local_t because a tracepoint can fire in an NMI that interrupts
 * its own handler. What every sample touches comes first.
 */
struct pms_site {
	local_t fired;
	local_t filtered[PMS_FILTERED_REASONS];
	bool throttled;
	struct pms_filter filter;

	struct pms_ring *ring;
	const struct pms_action *action;
	u32 sample_size;
	int untimed;
	u16 cpu;
	u8 trigger_id;
	u8 action_id;
	u8 excluded_modes;
	union {
		struct {
			bool special;
			bool unnoted;
		};
		u16 needs_admission;
	};
	bool effects;
	bool partial_regs;
	pms_sampler_fn samplers[PMS_MAX_SAMPLERS + 1];
	struct pms_sample samples[2];

	struct pms_run *run;
	const struct pms_trigger *trigger;
	u64 next_allowed;
	local_t lost[PMS_LOST_REASONS];
	u64 lost_since[PMS_LOST_REASONS];
	local_t throttle_episodes;
	local_t throttle_duration;
	bool throttle_unnoted;
	u64 events;
	int error;

	union {
		struct {
			struct perf_event *event;
			u64 earlier_events;
			u64 throttled_tick;
			u64 throttled_at;
			long throttled_firing;
			u64 missing_since;
			u64 next_idle_tick;
			u64 clock_weighed;
			bool clock_stopped;
		} counter;
		struct {
			struct hrtimer hrtimer;
			u64 tick;
			bool armed;
		} timer;
		struct {
			struct irq_work work;
			struct task_struct *task;
			u64 since;
			u64 duration;
			u8 state;
		} wait;
	};
} ____cacheline_aligned;

/**
 * struct pms_ring - one CPU's part of a run
 * @lanes: by &enum pms_lane_id; they have no memory until the CPU first comes up
 * @budget: the run's share of this CPU
 * @run: the run
 * @kick: wakes the reader and the worker
 * @signal_work: sends the signal of @signal_action to @signal_task
 * @signal_task: holds a reference while a signal is on its way
 * @signal_action: see @signal_work
 * @loss_marked: the episode of lifecycle loss that this lane last announced
 * @maps_resolved: the lifecycle lane has no unresolved map below this index
 * @sites: by trigger id, less one
 */
struct pms_ring {
	struct pms_lane lanes[PMS_LANES];
	struct pms_budget budget;
	struct pms_run *run;
	struct irq_work kick;
	struct irq_work signal_work;
	struct task_struct *signal_task;
	const struct pms_action *signal_action;
	u64 loss_marked;
	unsigned long maps_resolved;
	struct pms_site sites[];
};

#endif /* PMS_SITE_H */
