// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "record/counting.h"
#include "util/clock.h"

static int add_default_events(struct plan *plan, struct control *control, warn_fn *warn)
{
	static const char *const hardware[] = { "cycles", "instructions", "branches", "branch-misses" };
	int err = plan_add_counters(plan, "task-clock,context-switches,cpu-migrations,page-faults", warn);
	struct event event;

	for (size_t i = 0; !err && i < ARRAY_SIZE(hardware); i++)
		if (!event_parse(hardware[i], &event) &&
		    !control_try_event(control, &event, plan->action.id))
			err = plan_add_counters(plan, hardware[i], warn);
	return err;
}

static int check_cpus(const struct plan *plan, struct control *control)
{
	struct cpus unseen = plan->cpus;
	struct count *counts;
	int length = control_get_counts(control, &counts);

	if (length < 0)
		return length;
	for (int i = 0; i < length; i++)
		unseen.has[counts[i].cpu % CPUS_MAX] = false;
	free(counts);
	for (int cpu = 0; cpu < CPUS_MAX; cpu++)
		if (unseen.has[cpu])
			return error_set(ENODEV, "CPU %d is offline, or does not exist", cpu);
	return 0;
}

int counting_start(struct plan *plan, struct control *control, warn_fn *warn)
{
	struct run *run = &plan->run;
	int err;

	plan->action.id = 1;
	err = control_set_action(control, &plan->action);
	if (!err && !run->counter_count)
		err = add_default_events(plan, control, warn);
	if (err)
		return err;
	run->action = plan->action.filter ? plan->action.id : 0;
	run->ring_size = PMUSAMPLE_MIN_RING_SIZE;
	/* Multiplex only if need be: pinned counters stay exact beside other users of the PMU. */
	err = control_start(control, run);
	if (err == -EBUSY) {
		run->flags |= PMUSAMPLE_START_MULTIPLEX;
		err = control_start(control, run);
	}
	return !err && plan->cpus.text[0] ? check_cpus(plan, control) : err;
}

int counting_read(const struct plan *plan, struct control *control, uint64_t began,
		  struct reading *reading)
{
	const struct cpus *cpus = &plan->cpus;
	struct count *counts;
	int length = control_get_counts(control, &counts);

	if (length < 0)
		return length;
	*reading = (struct reading){ monotonic_now() - began, counts };
	for (int i = 0; i < length; i++)
		if (!cpus->text[0] || (counts[i].cpu < CPUS_MAX && cpus->has[counts[i].cpu]))
			counts[reading->length++] = counts[i];
	return 0;
}

struct span counting_span(const struct plan *plan, const struct reading *before,
			  const struct reading *now)
{
	struct span span = { now->time - before->time };

	for (unsigned int i = 0; i < plan->run.counter_count; i++)
		span.sums[i] = estimate_count(i, plan->run.action, before->counts, before->length,
					      now->counts, now->length);
	return span;
}
