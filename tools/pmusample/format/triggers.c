// SPDX-License-Identifier: GPL-2.0-only
#include "format/triggers.h"
#include "pmusample.h"
#include "util/util.h"

/* Frequencies are a little off the round figures, to stay out of step with the machine's timers. */
static const struct trigger_kind kinds[] = {
	[PMUSAMPLE_KIND_COUNTER] = { "counter", TRIGGER_ON_CPU | TRIGGER_REGISTERS, .frequency = 999 },
	[PMUSAMPLE_KIND_TIMER] = { "timer", TRIGGER_ON_CPU | TRIGGER_REGISTERS, .frequency = 999,
				   .clock = true, .jitter = true },
	[PMUSAMPLE_KIND_WALL] = { "wall", .samplers = PMUSAMPLE_SAMPLER(SYSCALL), .frequency = 99,
				  .clock = true, .jitter = true, .off_cpu = true, .passes = true,
				  .pprof_type = "wall" },
	[PMUSAMPLE_KIND_WAIT] = { "wait", TRIGGER_ON_CPU | TRIGGER_WAKER,
				  PMUSAMPLE_SAMPLER(SYSCALL) | PMUSAMPLE_SAMPLER(WAKER),
				  .period = 10 * NSEC_PER_MSEC, .clock = true, .threshold = true,
				  .off_cpu = true, .pprof_type = "offcpu" },
	[PMUSAMPLE_KIND_MARK] = { "mark", TRIGGER_ON_CPU | TRIGGER_REGISTERS },
};

const struct trigger_kind *trigger_kind(unsigned int kind)
{
	static const struct trigger_kind unknown;

	return kind < ARRAY_SIZE(kinds) ? &kinds[kind] : &unknown;
}
