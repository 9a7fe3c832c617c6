// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/stat.h>

#include "cmd/capture.h"
#include "cmd/plan_options.h"
#include "record/live.h"
#include "record/rotate.h"

#define MIN_ROTATION	(100 * NSEC_PER_MSEC)
#define MAX_KEEP	1000000
#define MIN_KEEP_SIZE	(64 << 10)

enum {
	OPTION_ROTATE = OPTION_LONG,
	OPTION_KEEP,
	OPTION_KEEP_SIZE,
	OPTION_ON_ROTATE,
};

static const struct cmd_option options[] = {
	{ .group = plan_options },
	{ .group = watch_options },
	{ 'o', "output", "FILE", "the trace, or - for standard output (" DEFAULT_TRACE ")" },
	{ OPTION_ROTATE, "rotate", "SECONDS", "begin a new file, FILE.TIME, this often" },
	{ OPTION_KEEP, "keep", "N", "with --rotate, remove all but the last N files" },
	{ OPTION_KEEP_SIZE, "keep-size", "SIZE", "remove the oldest, of earlier runs too, to stay within SIZE" },
	{ OPTION_ON_ROTATE, "on-rotate", "COMMAND", "run it on each finished file, which is its last argument" },
	{ .group = capture_options },
	{}
};

static void check_command(const char *command)
{
	const char *end = command + strlen(command);

	while (end > command && strchr(" \t\r\n", end[-1]))
		end--;
	if (end == command)
		cmd_bad_argument("the command is empty");
	if (strchr(";&|", end[-1]))
		cmd_bad_argument("the file is added as an argument, so the command cannot end in '%c'", end[-1]);
}

static bool series_option(struct series *series, int key)
{
	if (key == OPTION_KEEP)
		series->keep = cmd_count_argument(1, MAX_KEEP);
	if (key == OPTION_KEEP_SIZE)
		series->keep_size = cmd_size_argument(MIN_KEEP_SIZE, INT64_MAX);
	if (key == OPTION_ON_ROTATE) {
		series->hook.command = optarg;
		check_command(optarg);
	}
	if (key == OPTION_ROTATE) {
		series->every = cmd_duration_argument(NSEC_PER_SEC);
		if (series->every < MIN_ROTATION || series->every > INT64_MAX)
			cmd_bad_argument("%s is out of range (100ms at least)", optarg);
	}
	return key >= OPTION_ROTATE && key <= OPTION_ON_ROTATE;
}

static void check_series(const struct series *series, const struct sink *sink)
{
	struct stat file;

	if (!series->every && (series->keep || series->keep_size || series->hook.command))
		cmd_usage_error("%s needs --rotate",
				series->keep ? "--keep" : series->keep_size ? "--keep-size" : "--on-rotate");
	if (series->every &&
	    (sink_is_stdout(sink) || (!stat(sink->path, &file) && !S_ISREG(file.st_mode))))
		cmd_usage_error("--rotate needs the name of a file for -o, and %s is not one",
				sink->path);
}

/*
 * The first samples need their tables, and the taking of files is no part of a command's profile.
 * A waker can be any process, so the chosen ones' tables are then among those of the whole machine.
 */
static uint64_t wait_for_files(const struct plan *plan, const char *command)
{
	if (plan_needs_tables(plan))
		return plan_samples_wakers(plan) ? LIVE_LONG_WAIT : LIVE_WAIT;
	return command ? LIVE_WAIT : 0;
}

static int run(int argc, char **argv)
{
	static struct capture capture;
	static struct series series;
	static struct plan plan;
	int key, status;

	capture.owner = true;
	capture.sink.path = DEFAULT_TRACE;
	cmd_foresee_command(argc, argv);
	while ((key = cmd_next_option(argc, argv)))
		if (!series_option(&series, key) && !capture_option(&capture, key))
			plan_option(&plan, key);
	check_series(&series, &capture.sink);
	cmd_check(plan_check(&plan));
	cmd_capture_prepare(&capture);

	cmd_check(hook_start(&series.hook, cmd_warn));
	cmd_check(watch_prepare(&capture.watch, argv + optind, &plan, sink_is_stdout(&capture.sink)));
	cmd_check(control_open(&capture.control, NULL, CONTROL_PRIVATE));
	cmd_check(series.every ? series_open(&series, &capture.sink) : sink_open(&capture.sink));
	cmd_check(plan_prepare(&plan, &capture.control, cmd_warn));
	capture.program = argv[optind];
	cmd_check(capture_launch(&capture, &plan.run, wait_for_files(&plan, capture.program)));
	cmd_watch_begin(&capture.watch);
	if (series.every)
		cmd_check(series_copy(&series, &capture));
	else
		cmd_check(capture_copy(&capture, WATCH_NEVER));
	status = cmd_capture_finish(&capture);
	if (series.every)
		cmd_check(series_finish(&series, &capture.sink));
	return series.failed ? cmd_failure_status : status;
}

const struct verb record_verb = {
	.name = "record",
	.summary = "sample a command, some tasks or the machine into a trace",
	.operands = "[[--] COMMAND...]",
	.options = options,
	.takes_command = true,
	.run = run,
};
