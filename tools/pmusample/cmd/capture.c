// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/books.h"
#include "cmd/capture.h"
#include "util/clock.h"
#include "util/units.h"

#define DEFAULT_ZSTD_LEVEL	1
#define MAX_ZSTD_LEVEL		22

enum {
	OPTION_LINES = OPTION_SHARED + 0x80,
	OPTION_RAW,
	OPTION_STRICT,
};

const struct cmd_option capture_options[] = {
	{ 'z', "compression-level", "[N]", "compress with zstd, at level 1 to 22 (1)" },
	{ OPTION_LINES, "lines", NULL, "also store source lines and inlined frames" },
	{ OPTION_RAW, "raw", NULL, "store no names of addresses" },
	{ OPTION_STRICT, "strict", NULL, "fail if anything was lost or throttled" },
	{ 'q', "quiet", NULL, "print only warnings and errors" },
	{}
};

static bool strict, quiet, line_is_shown;

bool capture_option(struct capture *capture, int key)
{
	struct sink *sink = &capture->sink;

	switch (key) {
	case 'o':
		if (!*optarg)
			cmd_bad_argument("the name is empty");
		sink->path = optarg;
		return true;
	case 'z':
#ifdef THIN
		cmd_bad_argument("this thin build cannot compress");
#endif
		sink->options.zstd_level = optarg ? (int)cmd_count_argument(0, MAX_ZSTD_LEVEL) :
						    DEFAULT_ZSTD_LEVEL;
		return true;
	case OPTION_LINES:
		sink->options.lines = true;
		return true;
	case OPTION_RAW:
		sink->options.raw = true;
		return true;
	case OPTION_STRICT:
		strict = true;
		return true;
	case 'q':
		quiet = true;
		return true;
	}
	return watch_option(&capture->watch, key);
}

static void erase_live_line(void)
{
	if (line_is_shown)
		fputs("\r\033[K", stderr);
	line_is_shown = false;
}

static void show_live_line(struct capture *capture)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct pmusample_books *books, sum = {};
	int count;

	if (foreground > 0 && foreground != getpgrp())
		return;
	count = control_get_books(&capture->control, &books);
	for (int i = 0; i < count; i++)
		trace_books_add(&sum, &books[i]);
	free(books);
	fprintf(stderr, "\r%.1f s: %s samples, %s lost, %s%s\033[K\r",
		(double)(monotonic_now() - capture->watch.began) / NSEC_PER_SEC,
		format_count(sum.delivered + sum.pending).text,
		format_count(trace_books_lost(&sum)).text,
		format_size(sink_size(&capture->sink)).text,
		sum.throttle_episodes ? ", throttled" : "");
	line_is_shown = true;
}

void cmd_capture_prepare(struct capture *capture)
{
	capture->sink.options.warn = cmd_warn;
	if (quiet || !isatty(STDERR_FILENO))
		return;
	capture->show_progress = show_live_line;
	capture->hide_progress = erase_live_line;
}

static void print_result(const struct capture *capture, const struct capture_result *result)
{
	const struct pmusample_books *total = &result->books.total;

	cmd_note("wrote %s samples of %s to %s (%s)%s", format_count(total->delivered).text,
		 format_duration(result->books.end - result->books.begin).text,
		 capture->sink.file.path, format_size(result->size).text,
		 capture->sink.finished_path ? ", the last file of the series" : "");
	if (!total->delivered && trace_books_filtered(total))
		cmd_note("all %s firings were filtered out", format_count(total->fired).text);
	else if (!total->fired)
		cmd_note("no event fired in that time");
}

int cmd_capture_finish(struct capture *capture)
{
	struct capture_result result;
	int err = capture_finish(capture, &result);
	bool flawed = false;

	if (!capture->pipe_closed) {
		if (!err && !quiet)
			print_result(capture, &result);
		/* The owner's run may span several files. */
		flawed = books_warn(&result.run, capture->owner ? &result.run.totals : &result.books);
	}
	session_books_free(&result.run);
	cmd_check(err);
	if (flawed && strict)
		cmd_note("failing because of --strict");
	return cmd_watch_finish(&capture->watch, flawed && strict);
}
