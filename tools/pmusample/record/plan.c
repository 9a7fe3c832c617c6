// SPDX-License-Identifier: GPL-2.0-only
/* The options that describe triggers and a run, and carrying a plan out. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "format/samplers/table.h"
#include "format/triggers.h"
#include "record/plan.h"
#include "util/error.h"
#include "util/units.h"

/* A copy of the stack makes a sample some twenty times as large. */
#define STACKCOPY_RING_SIZE	(4 << 20)
#define COUNTER_SAMPLERS	(PMUSAMPLE_SAMPLER(COUNTERS) | PMUSAMPLE_SAMPLER(THREAD_COUNTERS))
#define SESSION_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum {
	OPTION_JITTER = OPTION_SHARED + 0x60,
	OPTION_MIN_GAP,
	OPTION_COUNTERS,
};

const struct cmd_option plan_session_options[] = {
	{ 'S', "session", "NAME", "the session (default)" },
	{}
};

const struct cmd_option plan_trigger_options[] = {
	{ 'c', "count", "PERIOD", "sample every PERIOD events; for a clock, a time like 10ms" },
	{ 'F', "freq", "HZ", "sample this often on each CPU (999)" },
	{ 'C', "cpu", "CPUS", "only on these CPUs, like 0,2-3" },
	{ OPTION_JITTER, "jitter", NULL, "timer and wall fire at a random moment of each period" },
	{ OPTION_MIN_GAP, "min-gap", "TIME", "the least time between two samples on a CPU" },
	{}
};

const struct cmd_option plan_run_options[] = {
	{ 'm', "ring-size", "SIZE", "of each CPU's ring, with a unit (512K)" },
	{ OPTION_COUNTERS, "counters", "EVENTS", "events that only count" },
	{}
};

const struct cmd_option plan_options[] = {
	{ 'e', "event", "EVENTS", "what to sample on (cycles); see 'pmusample list'" },
	{ .group = plan_trigger_options },
	{ 'a', "all-cpus", NULL, "every task on every CPU" },
	{ .group = plan_filter_options },
	{ .group = plan_sampler_options },
	{ .group = plan_run_options },
	{}
};

static void add_events(const char *list, struct event *events, unsigned int *count,
		       unsigned int limit, const char *what)
{
	char *rest = strdupa(list), *text = event_list_next(&rest);

	if (!text)
		cmd_usage_error("the list of events is empty");
	for (; text; text = event_list_next(&rest)) {
		if (*count == limit)
			cmd_fail("%s: a session has at most %u %s", text, limit, what);
		cmd_check(event_parse(text, &events[*count]));
		if (events[*count].partial)
			cmd_note("%s: some of this machine's kinds of core lack this event, and are left out",
				 text);
		if (events[*count].unchecked)
			cmd_note("%s: this is libpfm's encoding, which has not been compared with perf's for this CPU",
				 text);
		++*count;
	}
}

void plan_add_events(struct plan *plan, const char *list)
{
	add_events(list, plan->events, &plan->event_count, ARRAY_SIZE(plan->events), "triggers");
}

void plan_add_counters(struct plan *plan, const char *list)
{
	struct run *run = &plan->run;

	add_events(list, run->counters, &run->counter_count, ARRAY_SIZE(run->counters), "counters");
	for (struct event *event = run->counters; event < run->counters + run->counter_count; event++) {
		if (event->kind != PMUSAMPLE_KIND_COUNTER)
			cmd_fail("%s: this is only a trigger, and cannot be counted", event->name);
		if (event->period || event->frequency)
			cmd_fail("%s: an event that only counts has no period", event->name);
	}
}

static void check_options(const struct plan *plan)
{
	if (plan->period && plan->frequency)
		cmd_usage_error("give only one of -c and -F");
	if (plan->all_cpus && (plan->action.filter == PMUSAMPLE_FILTER_PROCESS ||
			       plan->action.filter == PMUSAMPLE_FILTER_THREAD))
		cmd_usage_error("-a takes every task: give it without -p and -t");
}

bool plan_option(struct plan *plan, int key)
{
	switch (key) {
	case 'S':
		if (!*optarg || optarg[strspn(optarg, SESSION_CHARACTERS)] ||
		    strlen(optarg) >= PMUSAMPLE_SESSION_NAME_SIZE)
			cmd_bad_argument("a session's name is 1 to %d letters, digits, '_', '-' and '.'",
					 PMUSAMPLE_SESSION_NAME_SIZE - 1);
		plan->session = optarg;
		break;
	case 'e':
		plan_add_events(plan, optarg);
		break;
	case 'c':
		plan->period = optarg;
		break;
	case 'F':
		if (parse_frequency(optarg, &plan->frequency))
			cmd_bad_argument("%s", error_text());
		if (!plan->frequency || plan->frequency > PMUSAMPLE_MAX_FREQUENCY)
			cmd_bad_argument("the frequency %s is out of range (1 to %d Hz)", optarg,
					 PMUSAMPLE_MAX_FREQUENCY);
		break;
	case 'a':
		plan->all_cpus = true;
		break;
	case 'C':
		if (cpus_add(&plan->cpus, optarg))
			cmd_bad_argument("%s", error_text());
		break;
	case OPTION_JITTER:
		plan->jitter = true;
		break;
	case OPTION_MIN_GAP:
		plan->min_gap = cmd_duration_argument(0);
		break;
	case 'm':
		plan->run.ring_size = cmd_size_argument(PMUSAMPLE_MIN_RING_SIZE,
							PMUSAMPLE_MAX_RING_SIZE);
		break;
	case OPTION_COUNTERS:
		plan_add_counters(plan, optarg);
		break;
	default:
		if (!plan_action_option(plan, key))
			return false;
	}
	check_options(plan);
	return true;
}

static bool takes_jitter(const struct plan *plan)
{
	for (unsigned int i = 0; i < plan->event_count; i++)
		if (trigger_kind(plan->events[i].kind)->jitter)
			return true;
	return false;
}

/* Among several events, a rate passes over those that cannot have one. */
static void apply_rate(const struct plan *plan, struct event *event)
{
	const struct trigger_kind *kind = trigger_kind(event->kind);
	bool alone = plan->event_count == 1;

	if (event->period || event->frequency || (!alone && !trigger_has_rate(kind)))
		return;
	if (plan->period && event_parse_period(event, plan->period, &event->period))
		cmd_usage_error("%s: %s", event->name, error_text());
	if (alone || !kind->threshold)
		event->frequency = plan->frequency;
	event_default_rate(event);
}

static struct trigger make_trigger(const struct plan *plan, unsigned int index)
{
	struct trigger trigger = {
		.action = plan->action.id,
		.min_gap = plan->min_gap,
		.event = plan->events[index],
	};

	memcpy(trigger.cpus, plan->cpus.text, sizeof(trigger.cpus));
	apply_rate(plan, &trigger.event);
	if (plan->jitter && trigger_kind(trigger.event.kind)->jitter)
		trigger.event.flags |= PMUSAMPLE_EVENT_JITTER;
	return trigger;
}

void plan_check(const struct plan *plan)
{
	if (plan->jitter && plan->event_count && !takes_jitter(plan))
		cmd_usage_error("--jitter works only with the events timer and wall");
	for (unsigned int i = 0; i < plan->event_count; i++)
		make_trigger(plan, i);
}

void plan_add_triggers(struct plan *plan, struct control *control, int *ids)
{
	/* A usage error must come before the first change. */
	plan_check(plan);
	for (unsigned int i = 0; i < plan->event_count; i++) {
		struct trigger trigger = make_trigger(plan, i);

		ids[i] = control_add_trigger(control, &trigger);
		if (ids[i] >= 0)
			continue;
		for (unsigned int added = 0; added < i; added++)
			control_remove_trigger(control, ids[added]);
		cmd_fail("%s", error_text());
	}
}

static uint64_t samplers_refused_by(const struct event *event)
{
	return samplers_needing_more(trigger_kind(event->kind)->offers |
				     (event_is_hardware(event) ? TRIGGER_PMU : 0));
}

/* Triggers that take the same samplers share an action. */
static void add_actions_and_triggers(const struct plan *plan, struct control *control)
{
	uint64_t actions[PMUSAMPLE_MAX_TRIGGERS], refused_by_all = UINT64_MAX;
	unsigned int count = 0;

	for (unsigned int i = 0; i < plan->event_count; i++)
		refused_by_all &= samplers_refused_by(&plan->events[i]);
	for (unsigned int i = 0; i < plan->event_count; i++) {
		struct trigger trigger = make_trigger(plan, i);
		/* A sampler that none can take stays in, so that the module refuses it by name. */
		uint64_t left_out = samplers_refused_by(&trigger.event) & ~refused_by_all;
		uint64_t samplers = plan_samplers(plan) & ~left_out;
		unsigned int index = 0;

		while (index < count && actions[index] != samplers)
			index++;
		trigger.action = index + 1;
		if (index == count) {
			actions[count++] = samplers;
			plan_set_action(plan, control, trigger.action, samplers);
		}
		cmd_check(control_add_trigger(control, &trigger));
	}
}

static bool wants(const struct plan *plan, uint64_t samplers)
{
	return plan_samplers(plan) & samplers;
}

/* Only an event that the user did not name gives way to another. */
static void add_default_trigger(struct plan *plan, struct control *control)
{
	struct trigger trigger;
	int id;

	plan->action.id = 1;
	plan_set_action(plan, control, plan->action.id, plan_samplers(plan));
	plan_add_events(plan, "cycles");
	trigger = make_trigger(plan, 0);
	id = control_add_trigger(control, &trigger);
	if ((id != -ENOENT && id != -EOPNOTSUPP) || wants(plan, PMUSAMPLE_SAMPLER(BRANCHES))) {
		cmd_check(id);
		return;
	}
	cmd_note("this machine has no PMU that can sample cycles: using cpu-clock");
	plan->event_count = 0;
	plan_add_events(plan, "cpu-clock");
	plan_add_triggers(plan, control, &id);
}

void plan_start(struct plan *plan, struct control *control)
{
	if (plan->jitter && !plan->event_count)
		plan_add_events(plan, "timer");
	if (plan->run.counter_count && !wants(plan, COUNTER_SAMPLERS))
		plan->samplers_added |= COUNTER_SAMPLERS;
	if (!plan->run.ring_size && wants(plan, PMUSAMPLE_SAMPLER(STACKCOPY)))
		plan->run.ring_size = STACKCOPY_RING_SIZE;
	if (plan->event_count)
		add_actions_and_triggers(plan, control);
	else
		add_default_trigger(plan, control);
	cmd_check(control_start(control, &plan->run));
}

void plan_connect(int argc, char **argv, struct control *control)
{
	static struct plan plan;
	int key;

	while ((key = cmd_next_option(argc, argv)))
		plan_option(&plan, key);
	cmd_check(control_open(control, plan.session, CONTROL_NETLINK));
}
