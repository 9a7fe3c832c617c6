// SPDX-License-Identifier: GPL-2.0-only
#include "control/estimate.h"

/* Add a count to the estimate, scaled by @enabled / @running. */
static void add_scaled(struct estimate *estimate, uint64_t counted, uint64_t enabled,
		       uint64_t running)
{
	if (running >= enabled)
		estimate->value += counted;
	else if (running)
		estimate->value += (uint64_t)((double)counted * (double)enabled / (double)running + 0.5);
	else
		estimate->known = false;
}

static void subtract(struct count *count, const struct count *earlier)
{
	count->matched -= earlier->matched;
	count->enabled -= earlier->enabled;
	count->running -= earlier->running;
	count->matched_enabled -= earlier->matched_enabled;
	count->matched_running -= earlier->matched_running;
}

/* The module sends counts in order of counter, and then of CPU. */
static bool precedes(const struct count *a, const struct count *b)
{
	return a->counter != b->counter ? a->counter < b->counter : a->cpu < b->cpu;
}

/*
 * Without a filter each CPU is scaled separately, since a busy and an idle one may have
 * different shares. With a filter the sum is scaled once, since a task may run on a CPU
 * too briefly for every counter to get a turn.
 */
struct estimate estimate_count(unsigned int counter, bool filtered,
			       const struct count *before, int before_length,
			       const struct count *now, int now_length)
{
	struct estimate estimate = { .known = true };
	uint64_t enabled = 0, running = 0;

	for (int i = 0, earlier = 0; i < now_length; i++) {
		struct count count = now[i];

		if (count.counter != counter)
			continue;
		while (earlier < before_length && precedes(&before[earlier], &count))
			earlier++;
		if (earlier < before_length && !precedes(&count, &before[earlier]))
			subtract(&count, &before[earlier]);

		estimate.counted += count.matched;
		estimate.enabled += count.enabled;
		estimate.running += count.running;
		enabled += count.matched_enabled;
		running += count.matched_running;
		if (!filtered)
			add_scaled(&estimate, count.matched, count.enabled, count.running);
		if (count.error) {
			estimate.known = false;
			estimate.error = count.error;
			estimate.cpu = count.cpu;
		}
	}
	if (filtered)
		add_scaled(&estimate, estimate.counted, enabled, running);
	estimate.share = running < enabled ? (double)running / (double)enabled : 1;
	return estimate;
}
