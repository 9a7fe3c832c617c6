// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "format/samplers/table.h"
#include "format/triggers.h"
#include "record/plan.h"

/* A copy of the stack makes a sample some twenty times as large. */
#define STACKCOPY_RING_SIZE	(4 << 20)
/* The default depth of a walk by tables, and the least ring in which such a sample surely fits. */
#define DEEP			512
#define DEEP_RING_SIZE		(32 << 10)
#define COUNTER_SAMPLERS	(PMUSAMPLE_SAMPLER(COUNTERS) | PMUSAMPLE_SAMPLER(THREAD_COUNTERS))
#define DEFAULT_STATE		(PMUSAMPLE_SAMPLER(THREAD) | PMUSAMPLE_SAMPLER(TASK))

static int add_events(const char *list, struct event *events, unsigned int *count,
		      unsigned int limit, const char *what, warn_fn *warn)
{
	char *rest = strdupa(list), *text = event_list_next(&rest);

	if (!text)
		return error_set(EUSAGE, "the list of events is empty");
	for (; text; text = event_list_next(&rest)) {
		int err;

		if (*count == limit)
			return error_set(E2BIG, "%s: a session has at most %u %s", text, limit, what);
		err = event_parse(text, &events[*count]);
		if (err)
			return err;
		if (events[*count].partial)
			warn_format(
				warn,
				"%s: some of this machine's kinds of core lack this event, and are left out",
				text);
		if (events[*count].unchecked)
			warn_format(
				warn,
				"%s: this is libpfm's encoding, which has not been compared with perf's for this CPU",
				text);
		++*count;
	}
	return 0;
}

int plan_add_events(struct plan *plan, const char *list, warn_fn *warn)
{
	return add_events(list, plan->events, &plan->event_count, ARRAY_SIZE(plan->events),
			  "triggers", warn);
}

int plan_add_counters(struct plan *plan, const char *list, warn_fn *warn)
{
	struct run *run = &plan->run;
	int err = add_events(list, run->counters, &run->counter_count, ARRAY_SIZE(run->counters),
			     "counters", warn);

	if (err)
		return err;
	for (struct event *event = run->counters; event < run->counters + run->counter_count; event++) {
		if (event->kind != PMUSAMPLE_KIND_COUNTER)
			return error_set(EINVAL, "%s: this is only a trigger, and cannot be counted",
					 event->name);
		if (event->period || event->frequency)
			return error_set(EINVAL, "%s: an event that only counts has no period",
					 event->name);
	}
	return 0;
}

void plan_follow(struct plan *plan, int pid)
{
	struct action *action = &plan->action;

	if (action->filter || plan->all_cpus || plan->cpus.text[0])
		return;
	action->filter = PMUSAMPLE_FILTER_PROCESS;
	action->flags |= PMUSAMPLE_ACTION_FROM_EXEC;
	action->ids[action->id_count++] = pid;
}

uint64_t plan_samplers(const struct plan *plan)
{
	uint64_t samplers = plan->action.samplers | plan->samplers_added;

	if (plan->samplers_named)
		return samplers;
	return samplers | DEFAULT_STATE | (samplers & PMUSAMPLE_SAMPLER(STACKCOPY) ? 0 : PLAN_STACKS);
}

static bool has_roomy_ring(const struct plan *plan)
{
	return !plan->run.ring_size || plan->run.ring_size >= DEEP_RING_SIZE;
}

int plan_set_action(const struct plan *plan, struct control *control, uint32_t id,
		    uint64_t samplers)
{
	struct action action = plan->action;

	action.id = id;
	action.samplers = samplers;
	if (samplers & PMUSAMPLE_SAMPLER(USTACK) && !plan->frame_pointers) {
		action.flags |= PMUSAMPLE_ACTION_TABLES;
		if (!action.ustack_depth && has_roomy_ring(plan))
			action.ustack_depth = DEEP;
	}
	if (action.branch_filter && !(action.branch_filter & ~PERF_SAMPLE_BRANCH_PLM_ALL))
		action.branch_filter |= PERF_SAMPLE_BRANCH_ANY;
	return control_set_action(control, &action);
}

static bool takes_jitter(const struct plan *plan)
{
	for (unsigned int i = 0; i < plan->event_count; i++)
		if (trigger_kind(plan->events[i].kind)->jitter)
			return true;
	return false;
}

/*
 * With several events, -c and -F skip those that cannot take them. A single event
 * gets them anyway, so that the module says why it cannot.
 */
static int apply_rate(const struct plan *plan, struct event *event)
{
	const struct trigger_kind *kind = trigger_kind(event->kind);
	bool alone = plan->event_count == 1;

	if (event->period || event->frequency || (!alone && !trigger_has_rate(kind)))
		return 0;
	if (plan->period && event_parse_period(event, plan->period, &event->period))
		return error_set(EUSAGE, "%s: %s", event->name, error_text());
	if (alone || !kind->threshold)
		event->frequency = plan->frequency;
	event_default_rate(event);
	return 0;
}

static int make_trigger(const struct plan *plan, unsigned int index, struct trigger *trigger)
{
	*trigger = (struct trigger){
		.action = plan->action.id,
		.min_gap = plan->min_gap,
		.event = plan->events[index],
	};
	memcpy(trigger->cpus, plan->cpus.text, sizeof(trigger->cpus));
	if (plan->jitter && trigger_kind(trigger->event.kind)->jitter)
		trigger->event.flags |= PMUSAMPLE_EVENT_JITTER;
	return apply_rate(plan, &trigger->event);
}

int plan_check(const struct plan *plan)
{
	struct trigger trigger;
	int err = 0;

	if (plan->jitter && plan->event_count && !takes_jitter(plan))
		return error_set(EUSAGE, "--jitter works only with the events timer and wall");
	for (unsigned int i = 0; !err && i < plan->event_count; i++)
		err = make_trigger(plan, i, &trigger);
	return err;
}

/* Returns its id. */
static int add_trigger(const struct plan *plan, unsigned int index, struct control *control)
{
	struct trigger trigger;

	return make_trigger(plan, index, &trigger) ?: control_add_trigger(control, &trigger);
}

int plan_add_triggers(const struct plan *plan, struct control *control, int *ids)
{
	/* A usage error must come before the first change. */
	int err = plan_check(plan);

	for (unsigned int i = 0; !err && i < plan->event_count; i++) {
		ids[i] = add_trigger(plan, i, control);
		if (ids[i] >= 0)
			continue;
		for (unsigned int added = 0; added < i; added++)
			control_remove_trigger(control, ids[added]);
		err = ids[i];
	}
	return err;
}

static uint64_t samplers_refused_by(const struct event *event)
{
	return samplers_needing_more(trigger_kind(event->kind)->offers |
				     (event_is_hardware(event) ? TRIGGER_PMU : 0) |
				     (event_is_tracepoint(event) ? TRIGGER_TRACEPOINT : 0));
}

/* What an event gets unless -s names the samplers. */
static uint64_t samplers_usual_for(const struct plan *plan, const struct event *event)
{
	if (plan->samplers_named || !has_roomy_ring(plan))
		return 0;
	return trigger_kind(event->kind)->samplers |
	       (event_is_tracepoint(event) ? PMUSAMPLE_SAMPLER(FIELDS) : 0);
}

/* Triggers that take the same samplers share an action. */
static int add_actions_and_triggers(const struct plan *plan, struct control *control)
{
	uint64_t actions[PMUSAMPLE_MAX_TRIGGERS], refused_by_all = UINT64_MAX;
	unsigned int count = 0;

	for (unsigned int i = 0; i < plan->event_count; i++)
		refused_by_all &= samplers_refused_by(&plan->events[i]);
	for (unsigned int i = 0; i < plan->event_count; i++) {
		/* A sampler that no trigger takes stays in, for the module to refuse by name. */
		uint64_t left_out = samplers_refused_by(&plan->events[i]) & ~refused_by_all;
		uint64_t samplers = (plan_samplers(plan) & ~left_out) |
				    samplers_usual_for(plan, &plan->events[i]);
		unsigned int index = 0;
		struct trigger trigger;
		int result = make_trigger(plan, i, &trigger);

		while (index < count && actions[index] != samplers)
			index++;
		trigger.action = index + 1;
		if (!result && index == count) {
			actions[count++] = samplers;
			result = plan_set_action(plan, control, trigger.action, samplers);
		}
		result = result ?: control_add_trigger(control, &trigger);
		if (result < 0)
			return result;
	}
	return 0;
}

static bool wants(const struct plan *plan, uint64_t samplers)
{
	return plan_samplers(plan) & samplers;
}

bool plan_needs_tables(const struct plan *plan)
{
	return wants(plan, PMUSAMPLE_SAMPLER(USTACK)) && !plan->frame_pointers;
}

bool plan_samples_wakers(const struct plan *plan)
{
	for (unsigned int i = 0; i < plan->event_count; i++)
		if (samplers_usual_for(plan, &plan->events[i]) & PMUSAMPLE_SAMPLER(WAKER))
			return true;
	return wants(plan, PMUSAMPLE_SAMPLER(WAKER));
}

/* The default event, cycles, falls back to cpu-clock. One that the user named never does. */
static int add_default_trigger(struct plan *plan, struct control *control, warn_fn *warn)
{
	int err, id;

	plan->action.id = 1;
	err = plan_set_action(plan, control, plan->action.id, plan_samplers(plan)) ?:
	      plan_add_events(plan, "cycles", warn);
	if (err)
		return err;
	id = add_trigger(plan, 0, control);
	if (id >= 0)
		return 0;
	if ((id != -ENOENT && id != -EOPNOTSUPP) || wants(plan, PMUSAMPLE_SAMPLER(BRANCHES)))
		return id;
	warn_format(warn, "this machine has no PMU that can sample cycles: using cpu-clock");
	plan->event_count = 0;
	return plan_add_events(plan, "cpu-clock", warn) ?: plan_add_triggers(plan, control, &id);
}

int plan_prepare(struct plan *plan, struct control *control, warn_fn *warn)
{
	int err = plan->jitter && !plan->event_count ? plan_add_events(plan, "timer", warn) : 0;

	if (err)
		return err;
	if (plan->run.counter_count && !wants(plan, COUNTER_SAMPLERS))
		plan->samplers_added |= COUNTER_SAMPLERS;
	if (!plan->run.ring_size && wants(plan, PMUSAMPLE_SAMPLER(STACKCOPY)))
		plan->run.ring_size = STACKCOPY_RING_SIZE;
	if (plan->event_count)
		err = add_actions_and_triggers(plan, control);
	else
		err = add_default_trigger(plan, control, warn);
	return err ?: control_prepare(control, &plan->run);
}
