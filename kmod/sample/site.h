/* SPDX-License-Identifier: GPL-2.0-only */
/* A site: one trigger on one CPU. On the path of a sample, only that CPU writes to it. */
#ifndef PMS_SITE_H
#define PMS_SITE_H

#include <asm/local.h>

#include "config/filter.h"
#include "ring/rings.h"
#include "sample/budget.h"
#include "sample/samplers/list.h"
#include "sample/signal.h"

#define PMS_FILTERED_REASONS	(PMUSAMPLE_FILTERED_GAP + 1)
#define PMS_LOST_REASONS	(PMUSAMPLE_LOST_FROZEN + 1)

/**
 * struct pms_site - one trigger on one CPU
 * @fired: entries to the handler
 * @filtered: by reason
 * @throttled: perf has stopped the trigger's counter, as far as is known
 * @filter: a copy of the action's
 * @ring: this CPU's
 * @budget: the run's share of this CPU
 * @action: the trigger's
 * @sample_size: of the longest sample
 * @untimed: bytes of samples to go until the next one whose cost is measured
 * @cpu: which one this is
 * @trigger_id: for the samples
 * @action_id: likewise
 * @excluded_modes: a bit for each &enum pmusample_mode that is filtered
 * @special: there is a minimum gap or an excluded mode, or the rings can freeze
 * @unreported: a loss or throttling has yet to be reported in the ring
 * @needs_admission: either of those two
 * @effects: the action freezes the rings or sends a signal
 * @partial_regs: in kernel mode the trigger gives only its caller's ip and stack
 * @samplers: the action's, ending in NULL
 * @samples: the one being taken, outside and inside an NMI; under that lane's busy flag
 * @unwinder: the run's, or NULL
 * @sites: all of the run's
 * @counting: the run's counters, or NULL
 * @trigger: the trigger; NULL if it does not fire on this CPU
 * @next_allowed: the end of the minimum gap
 * @lost: by reason
 * @lost_since: by reason, the time of the first loss that has yet to be reported, or 0
 * @throttle_episodes: that have ended
 * @throttle_duration: their sum
 * @throttle_unreported: some of them have yet to be reported
 * @events: the total of the trigger's counter; under the arming lock
 * @error: why it does not count, as a positive errno; likewise
 * @signal: the one on its way to a sampled thread
 *
 * The books are local_t because a tracepoint can fire in an NMI that interrupts
 * its own handler. What every sample touches comes first. A kind of trigger that
 * has more state for each CPU puts this at the start of a struct of its own.
 */
struct pms_site {
	local_t fired;
	local_t filtered[PMS_FILTERED_REASONS];
	bool throttled;
	struct pms_filter filter;

	struct pms_ring *ring;
	struct pms_budget *budget;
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
			bool unreported;
		};
		u16 needs_admission;
	};
	bool effects;
	bool partial_regs;
	pms_sampler_fn samplers[PMS_NR_SAMPLERS + 1];
	struct pms_sample samples[2];
	struct pms_unwinder *unwinder;

	struct pms_sites *sites;
	struct pms_counting *counting;
	const struct pms_trigger *trigger;
	u64 next_allowed;
	local_t lost[PMS_LOST_REASONS];
	u64 lost_since[PMS_LOST_REASONS];
	local_t throttle_episodes;
	local_t throttle_duration;
	bool throttle_unreported;
	u64 events;
	int error;
	struct pms_signal signal;
};

#endif /* PMS_SITE_H */
