// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "record/capture.h"
#include "record/rotate.h"

#define MIN_ROTATION	(100 * NSEC_PER_MSEC)
#define MAX_KEEP	1000000

enum {
	OPTION_ROTATE = OPTION_LONG,
	OPTION_KEEP,
};

static const struct cmd_option options[] = {
	{ .group = plan_options },
	{ .group = watch_options },
	{ 'o', "output", "FILE", "the trace, or - for standard output (" DEFAULT_TRACE ")" },
	{ OPTION_ROTATE, "rotate", "SECONDS", "begin a new file, FILE.TIME, this often" },
	{ OPTION_KEEP, "keep", "N", "with --rotate, remove all but the last N files" },
	{ .group = capture_options },
	{}
};

static bool series_option(struct series *series, int key)
{
	if (key == OPTION_KEEP)
		series->keep = cmd_count_argument(1, MAX_KEEP);
	if (key == OPTION_ROTATE) {
		series->every = cmd_duration_argument(NSEC_PER_SEC);
		if (series->every < MIN_ROTATION || series->every > INT64_MAX)
			cmd_bad_argument("%s is out of range (100ms at least)", optarg);
	}
	return key == OPTION_KEEP || key == OPTION_ROTATE;
}

static void check_series(const struct series *series, const struct sink *sink)
{
	struct stat file;

	if (series->keep && !series->every)
		cmd_usage_error("--keep needs --rotate");
	if (series->every &&
	    (sink_is_stdout(sink) || (!stat(sink->path, &file) && !S_ISREG(file.st_mode))))
		cmd_usage_error("--rotate needs the name of a file for -o, and %s is not one",
				sink->path);
}

static int run(int argc, char **argv)
{
	static struct capture capture;
	static struct series series;
	static struct plan plan;
	int key;

	capture.owner = true;
	capture.sink.path = DEFAULT_TRACE;
	watch_foresee_command(argc, argv);
	while ((key = cmd_next_option(argc, argv)))
		if (!series_option(&series, key) && !capture_option(&capture, key))
			plan_option(&plan, key);
	check_series(&series, &capture.sink);
	plan_check(&plan);

	watch_prepare(&capture.watch, argv + optind, &plan, sink_is_stdout(&capture.sink));
	cmd_check(control_open(&capture.control, NULL, CONTROL_PRIVATE));
	if (series.every)
		series_open(&series, &capture.sink);
	else
		sink_open(&capture.sink);
	plan_start(&plan, &capture.control);
	watch_begin(&capture.watch);
	if (series.every)
		return series_record(&series, &capture);
	capture_copy(&capture, WATCH_NEVER);
	return capture_finish(&capture);
}

const struct verb record_verb = {
	.name = "record",
	.summary = "sample a command, some tasks or the machine into a trace",
	.operands = "[[--] COMMAND...]",
	.options = options,
	.takes_command = true,
	.run = run,
};
