// SPDX-License-Identifier: GPL-2.0-only
/* The verbs that read a named session: drain and dump. */
#include <unistd.h>

#include "cmd/capture.h"
#include "cmd/plan_options.h"

enum {
	OPTION_NETLINK = OPTION_LONG,
	OPTION_THAW,
};

static const struct cmd_option reader_options[] = {
	{ .group = plan_session_options },
	{ 'o', "output", "FILE", "the trace (standard output; on a terminal, " DEFAULT_TRACE ")" },
	{ OPTION_NETLINK, "netlink", NULL, "take the stream from netlink, not from the device" },
	{ .group = capture_options },
	{}
};

static void check_kind(const struct session *session, bool dump)
{
	bool flight = session->flags & PMUSAMPLE_SESSION_FLIGHT;

	if (dump && !flight)
		cmd_fail("session '%s' is not a flight recorder (begin one with 'pmusample start --flight', or use drain)",
			 session->name);
	if (!dump && flight)
		cmd_fail("session '%s' is a flight recorder (use 'pmusample dump')", session->name);
}

static int save(int argc, char **argv, bool dump)
{
	static struct capture capture;
	static struct plan plan;
	struct session session;
	bool thaw = false;
	int key, status;

	capture.sink.path = isatty(STDOUT_FILENO) ? DEFAULT_TRACE : "-";
	while ((key = cmd_next_option(argc, argv))) {
		if (key == OPTION_NETLINK)
			capture.netlink = true;
		else if (key == OPTION_THAW)
			thaw = true;
		else if (!capture_option(&capture, key))
			plan_option(&plan, key);
	}
	cmd_capture_prepare(&capture);
	cmd_check(watch_prepare(&capture.watch, NULL, &plan, false));
	cmd_check(control_open(&capture.control, plan.session, CONTROL_READER));
	cmd_check(control_get_session(&capture.control, &session));
	check_kind(&session, dump);
	cmd_check(sink_open(&capture.sink));
	cmd_watch_begin(&capture.watch);
	/* A dump ends by itself, and Ctrl-C must not cut it. */
	capture.ending = dump;
	capture.live = dump;
	cmd_check(capture_copy(&capture, WATCH_NEVER));
	status = cmd_capture_finish(&capture);
	/* Thawing overwrites what was frozen, so it waits until the file is safe. */
	if (thaw && session.flags & PMUSAMPLE_SESSION_FROZEN && !capture.pipe_closed)
		cmd_check(control_thaw(&capture.control));
	return status;
}

static const struct cmd_option drain_options[] = {
	{ .group = reader_options },
	{ .group = watch_options },
	{}
};

static int run_drain(int argc, char **argv)
{
	return save(argc, argv, false);
}

const struct verb drain_verb = {
	.name = "drain",
	.summary = "save a session's run as a trace, until it stops",
	.options = drain_options,
	.run = run_drain,
};

static const struct cmd_option dump_options[] = {
	{ .group = reader_options },
	{ OPTION_THAW, "thaw", NULL, "afterwards, let frozen rings record again" },
	{}
};

static int run_dump(int argc, char **argv)
{
	return save(argc, argv, true);
}

const struct verb dump_verb = {
	.name = "dump",
	.summary = "save what a flight recorder holds, and leave it running",
	.options = dump_options,
	.run = run_dump,
};
