// SPDX-License-Identifier: GPL-2.0-only
/* The options that describe triggers and a run. */
#include <string.h>

#include "cmd/plan_options.h"
#include "util/error.h"
#include "util/units.h"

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
		cmd_check(plan_add_events(plan, optarg, cmd_warn));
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
		cmd_check(plan_add_counters(plan, optarg, cmd_warn));
		break;
	default:
		if (!plan_action_option(plan, key))
			return false;
	}
	check_options(plan);
	return true;
}

void plan_connect(int argc, char **argv, struct control *control)
{
	static struct plan plan;
	int key;

	while ((key = cmd_next_option(argc, argv)))
		plan_option(&plan, key);
	cmd_check(control_open(control, plan.session, CONTROL_NETLINK));
}
