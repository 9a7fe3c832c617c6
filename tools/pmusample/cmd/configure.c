// SPDX-License-Identifier: GPL-2.0-only
/* The verbs that configure a session: action and trigger. */
#include <stdio.h>
#include <stdlib.h>

#include "cmd/plan_options.h"

enum {
	OPTION_ACTION = OPTION_LONG,
	OPTION_FREEZE,
	OPTION_FROM_EXEC,
	OPTION_REMOVE,
};

static const struct cmd_option action_options[] = {
	{ .group = plan_session_options },
	{ .group = plan_sampler_options },
	{ .group = plan_filter_options },
	{ OPTION_FROM_EXEC, "from-exec", NULL, "with -p, each process only from its next exec" },
	{ OPTION_FREEZE, "freeze", NULL, "after its sample, freeze the flight recorder" },
	{ OPTION_REMOVE, "remove", NULL, "remove the action" },
	{}
};

static int run_action(int argc, char **argv)
{
	static struct plan plan;
	struct control control;
	bool remove = false;
	int key;

	while ((key = cmd_next_option(argc, argv))) {
		if (key == OPTION_FROM_EXEC)
			plan.action.flags |= PMUSAMPLE_ACTION_FROM_EXEC;
		else if (key == OPTION_FREEZE)
			plan.action.flags |= PMUSAMPLE_ACTION_FREEZE;
		else if (key == OPTION_REMOVE)
			remove = true;
		else
			plan_option(&plan, key);
	}
	cmd_sole_operand(argc, argv, "the action's id");
	plan.action.id = cmd_count_argument(1, PMUSAMPLE_MAX_ACTIONS);
	if (plan.action.flags & PMUSAMPLE_ACTION_FROM_EXEC &&
	    plan.action.filter != PMUSAMPLE_FILTER_PROCESS)
		cmd_usage_error("--from-exec needs -p");

	cmd_check(control_open(&control, plan.session, CONTROL_NETLINK));
	if (remove)
		cmd_check(control_remove_action(&control, plan.action.id));
	else
		cmd_check(plan_set_action(&plan, &control, plan.action.id, plan_samplers(&plan)));
	control_close(&control);
	return EXIT_SUCCESS;
}

const struct verb action_verb = {
	.name = "action",
	.summary = "set what a sample collects, and from which tasks",
	.operands = "ID",
	.options = action_options,
	.run = run_action,
};

static const struct cmd_option trigger_options[] = {
	{ .group = plan_session_options },
	{ OPTION_ACTION, "action", "ID", "the action that it fires" },
	{ .group = plan_trigger_options },
	{ OPTION_REMOVE, "remove", "ID", "remove this trigger, in place of adding one" },
	{}
};

static int run_trigger(int argc, char **argv)
{
	int key, ids[PMUSAMPLE_MAX_TRIGGERS] = {};
	static struct plan plan;
	struct control control;
	uint32_t remove = 0;

	while ((key = cmd_next_option(argc, argv))) {
		if (key == OPTION_ACTION)
			plan.action.id = cmd_count_argument(1, PMUSAMPLE_MAX_ACTIONS);
		else if (key == OPTION_REMOVE)
			remove = cmd_count_argument(1, PMUSAMPLE_MAX_TRIGGERS);
		else
			plan_option(&plan, key);
	}
	if (remove && optind < argc)
		cmd_usage_error("give an event or --remove, not both");
	if (!remove) {
		cmd_sole_operand(argc, argv, "the event");
		if (!plan.action.id)
			cmd_usage_error("name the trigger's action with --action ID");
		cmd_check(plan_add_events(&plan, optarg, cmd_warn));
	}

	cmd_check(control_open(&control, plan.session, CONTROL_NETLINK));
	if (remove)
		cmd_check(control_remove_trigger(&control, remove));
	else
		cmd_check(plan_add_triggers(&plan, &control, ids));
	for (unsigned int i = 0; i < plan.event_count; i++)
		printf("%d\n", ids[i]);
	control_close(&control);
	return EXIT_SUCCESS;
}

const struct verb trigger_verb = {
	.name = "trigger",
	.summary = "add a trigger, and print its id",
	.operands = "EVENT",
	.options = trigger_options,
	.run = run_trigger,
};
