// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/plan_options.h"
#include "output/status.h"

enum {
	OPTION_JSON = OPTION_LONG,
	OPTION_ALL,
	OPTION_PER_CPU,
};

static const struct cmd_option options[] = {
	{ .group = plan_session_options },
	{ OPTION_JSON, "json", NULL, "print one JSON object" },
	{ OPTION_PER_CPU, "per-cpu", NULL, "also show each CPU's books and counts" },
	{ OPTION_ALL, "all", NULL, "list every session, one on a line" },
	{}
};

static void list_sessions(struct control *control, bool json)
{
	struct session *sessions;
	int count = cmd_check(control_get_sessions(control, &sessions));

	for (int i = 0; i < count; i++)
		(json ? status_print_session_json : status_print_session)(&sessions[i]);
	free(sessions);
}

static void mention_others(struct control *control, const struct session *shown)
{
	struct session *sessions;
	int count = cmd_check(control_get_sessions(control, &sessions)), running = 0;

	for (int i = 0; i < count; i++)
		running += sessions[i].state == PMUSAMPLE_STATE_RUNNING &&
			   strcmp(sessions[i].name, shown->name);
	if (running)
		printf("other sessions: %d running (see --all)\n", running);
	free(sessions);
}

static void show_session(struct control *control, bool json, bool per_cpu)
{
	struct status status;

	cmd_check(control_get_info(control, &status.module));
	cmd_check(session_books_fetch(&status.run, control));
	status.action_count = cmd_check(control_get_actions(control, &status.actions));
	if (json) {
		status_print_json(&status);
	} else {
		status_print(&status, per_cpu);
		mention_others(control, &status.run.session);
	}
	free(status.actions);
	session_books_free(&status.run);
}

static int run(int argc, char **argv)
{
	bool json = false, all = false, per_cpu = false;
	static struct plan plan;
	struct control control;
	int key;

	while ((key = cmd_next_option(argc, argv))) {
		json |= key == OPTION_JSON;
		all |= key == OPTION_ALL;
		per_cpu |= key == OPTION_PER_CPU;
		plan_option(&plan, key);
	}
	if (all && plan.session)
		cmd_usage_error("give only one of -S and --all");
	cmd_check(control_open(&control, plan.session, CONTROL_NETLINK));
	if (all)
		list_sessions(&control, json);
	else
		show_session(&control, json, per_cpu);
	control_close(&control);
	return EXIT_SUCCESS;
}

const struct verb status_verb = {
	.name = "status",
	.summary = "show a session's configuration, books and counters",
	.options = options,
	.run = run,
};
