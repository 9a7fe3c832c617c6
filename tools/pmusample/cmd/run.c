// SPDX-License-Identifier: GPL-2.0-only
/* The verbs that act on a run: start, stop, reset and mark. */
#include <stdlib.h>

#include "cmd/books.h"
#include "cmd/plan_options.h"
#include "record/live.h"

enum {
	OPTION_FLIGHT = OPTION_LONG,
	OPTION_DISCARD,
};

static const struct cmd_option start_options[] = {
	{ .group = plan_session_options },
	{ .group = plan_run_options },
	{ OPTION_FLIGHT, "flight", NULL, "be a flight recorder: overwrite the oldest samples" },
	{ OPTION_DISCARD, "discard", NULL, "drop what is unread of the last run" },
	{}
};

static void load_tables(struct control *control, const char *session)
{
	struct action *actions;
	int count = cmd_check(control_get_actions(control, &actions));
	struct control reader;
	bool wanted = false;

	for (int i = 0; i < count; i++)
		wanted |= actions[i].flags & PMUSAMPLE_ACTION_TABLES;
	free(actions);
	if (!wanted)
		return;
	if (control_open(&reader, session, CONTROL_READER)) {
		cmd_note("stacks will be cut, for lack of unwind tables: %s", error_text());
		return;
	}
	live_load_tables(reader.device, cmd_warn);
	control_close(&reader);
}

static int run_start(int argc, char **argv)
{
	static struct plan plan;
	struct control control;
	int key;

	while ((key = cmd_next_option(argc, argv))) {
		if (key == OPTION_FLIGHT)
			plan.run.flags |= PMUSAMPLE_START_FLIGHT;
		else if (key == OPTION_DISCARD)
			plan.run.flags |= PMUSAMPLE_START_DISCARD;
		else
			plan_option(&plan, key);
	}
	cmd_check(control_open(&control, plan.session, CONTROL_NETLINK));
	cmd_check(control_prepare(&control, &plan.run));
	load_tables(&control, plan.session);
	cmd_check(control_launch(&control, &plan.run));
	control_close(&control);
	return EXIT_SUCCESS;
}

const struct verb start_verb = {
	.name = "start",
	.summary = "begin a run, with fresh books",
	.options = start_options,
	.run = run_start,
};

static int run_stop(int argc, char **argv)
{
	struct control control;
	struct session_books run;
	struct session before;

	plan_connect(argc, argv, &control);
	cmd_check(control_get_session(&control, &before));
	cmd_check(control_stop(&control));
	/* A user who reads the device with cat gets no other warning of loss. */
	if (before.state == PMUSAMPLE_STATE_RUNNING && !session_books_fetch(&run, &control)) {
		books_warn(&run, &run.totals);
		session_books_free(&run);
	}
	control_close(&control);
	return EXIT_SUCCESS;
}

const struct verb stop_verb = {
	.name = "stop",
	.summary = "end the run; what it holds can still be read",
	.options = plan_session_options,
	.run = run_stop,
};

static int run_reset(int argc, char **argv)
{
	struct control control;

	plan_connect(argc, argv, &control);
	cmd_check(control_reset(&control));
	control_close(&control);
	return EXIT_SUCCESS;
}

const struct verb reset_verb = {
	.name = "reset",
	.summary = "stop a session and clear it; delete a named one",
	.options = plan_session_options,
	.run = run_reset,
};

static const struct cmd_option mark_options[] = {
	{ 'S', "session", "NAME", "only this session (every running one)" },
	{}
};

static int run_mark(int argc, char **argv)
{
	static struct plan plan;
	struct control control;
	uint64_t value = 0;
	int key;

	while ((key = cmd_next_option(argc, argv)))
		plan_option(&plan, key);
	if (optind < argc) {
		cmd_sole_operand(argc, argv, "the value");
		value = cmd_count_argument(0, UINT64_MAX);
	}
	cmd_check(control_open(&control, plan.session, CONTROL_NETLINK));
	cmd_check(control_mark(&control, value));
	control_close(&control);
	return EXIT_SUCCESS;
}

const struct verb mark_verb = {
	.name = "mark",
	.summary = "put a marker in the stream, and fire the mark triggers",
	.operands = "[VALUE]",
	.options = mark_options,
	.run = run_mark,
};
