/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tool knows of each kind of trigger. triggers.c has one row for each. */
#ifndef FORMAT_TRIGGERS_H
#define FORMAT_TRIGGERS_H

#include <stdbool.h>
#include <stdint.h>

/* What a trigger offers at the moment that it fires. A sampler lists those that it needs. */
#define TRIGGER_ON_CPU		(1 << 0)	/* it runs on the sampled thread's CPU */
#define TRIGGER_REGISTERS	(1 << 1)	/* it has the registers of the interrupted code */
#define TRIGGER_PMU		(1 << 2)	/* the hardware PMU fired it; depends on the event */
#define TRIGGER_WAKER		(1 << 3)	/* a wait has just ended */
#define TRIGGER_TRACEPOINT	(1 << 4)	/* a tracepoint fired it; depends on the event */

/**
 * struct trigger_kind - one &enum pmusample_trigger_kind
 * @name: in output. Except for a counter, it is also the name of the event
 * @offers: TRIGGER_*
 * @samplers: that it gets by default, besides the usual ones
 * @frequency: its default rate in Hz, or 0
 * @period: its default period if it has no @frequency. With neither, it takes no rate
 * @clock: its periods and weights are nanoseconds
 * @threshold: its period is the least duration that fires it, so it has no frequency
 * @jitter: it takes PMUSAMPLE_EVENT_JITTER
 * @off_cpu: its samples include time that threads spend off the CPU
 * @passes: each period it makes a pass over all threads, whatever their state. A
 *	thread that has not run since the last pass gets a REPEAT record
 * @pprof_type: pprof's name for the time that it measures; NULL for "cpu"
 */
struct trigger_kind {
	const char *name;
	unsigned int offers;
	uint64_t samplers;
	uint64_t frequency;
	uint64_t period;
	bool clock;
	bool threshold;
	bool jitter;
	bool off_cpu;
	bool passes;
	const char *pprof_type;
};

/* Never NULL: a kind that this version does not know is all zero, and so has no name. */
const struct trigger_kind *trigger_kind(unsigned int kind);

static inline bool trigger_has_rate(const struct trigger_kind *kind)
{
	return kind->frequency || kind->period;
}

#endif
