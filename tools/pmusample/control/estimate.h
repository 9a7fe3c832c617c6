/* SPDX-License-Identifier: GPL-2.0-only */
/* A counter's total over several CPUs, scaled up for the time that it waited for the PMU. */
#ifndef CONTROL_ESTIMATE_H
#define CONTROL_ESTIMATE_H

#include "control/control.h"

/**
 * struct estimate - one counter over a span of time
 * @known: @value is valid: there is no @error, and there was a count to scale
 * @value: @counted, scaled
 * @counted: the events that passed the filter while it was on the PMU
 * @share: 0 to 1: for how much of the time of the tasks that pass the filter it counted
 * @enabled: nanoseconds, summed over CPUs, whatever task ran
 * @running: the part of @enabled in which it counted
 * @error: why it did not count on @cpu, or 0
 * @cpu: see @error
 */
struct estimate {
	bool known;
	uint64_t value;
	uint64_t counted;
	double share;
	uint64_t enabled;
	uint64_t running;
	uint32_t error;
	uint32_t cpu;
};

/* From two results of control_get_counts(). The earlier may lack CPUs, or be empty. */
struct estimate estimate_count(unsigned int counter, bool filtered,
			       const struct count *before, int before_length,
			       const struct count *now, int now_length);

#endif
