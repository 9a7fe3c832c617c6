// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/live.h"
#include "record/quota.h"
#include "record/rotate.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/pool.h"
#include "util/series.h"

#define FINISHER_CHECK_EVERY (20 * NSEC_PER_MSEC)

static int open_next(struct series *series, struct sink *sink)
{
	if (!series_name(series->name, sizeof(series->name), series->base))
		return error_set(ENAMETOOLONG, "cannot write %s: %s", series->base,
				 strerror(ENAMETOOLONG));
	snprintf(series->part, sizeof(series->part), "%s" SERIES_PART, series->name);
	sink->path = series->part;
	sink->finished_path = series->name;
	return sink_open(sink);
}

static void make_room(struct series *series, const struct sink *sink)
{
	if (!series->keep_size || quota_enforce(series->base, series->keep_size, sink->options.warn) ||
	    series->overflowed)
		return;
	warn_format(sink->options.warn, "the newest files alone exceed --keep-size: raise it, or sample less");
	series->overflowed = true;
}

int series_open(struct series *series, struct sink *sink)
{
	series->base = sink->path;
	sink->options.in_series = true;
	make_room(series, sink);
	series->kept = must(calloc(series->keep + 1, sizeof(*series->kept)));
	return open_next(series, sink);
}

/* Add the current file to those kept. Returns the name that no longer is, or NULL; free it. */
static char *count_file(struct series *series)
{
	char **slot, *oldest;

	if (!series->keep)
		return NULL;
	slot = &series->kept[series->count++ % series->keep];
	oldest = *slot;
	*slot = must(strdup(series->name));
	return oldest;
}

/* Whoever collects the files may have taken the oldest already. */
static int remove_oldest(const char *oldest)
{
	if (oldest && unlink(oldest) && errno != ENOENT)
		return error_set(errno, "cannot remove %s: %m", oldest);
	return 0;
}

/* Returns whether no finisher is left. */
static bool reap_finisher(struct series *series, int flags, warn_fn *warn)
{
	int status = 0;

	if (series->finisher && !waitpid(series->finisher, &status, flags))
		return false;
	if (WIFSIGNALED(status))
		warn_format(warn, "a file was left unfinished: %s", strsignal(WTERMSIG(status)));
	series->failed |= status != 0;
	series->finisher = 0;
	return true;
}

static int after_file(struct series *series, const struct sink *sink, const char *oldest)
{
	bool is_given = hook_give(&series->hook, sink->file.path, oldest);

	make_room(series, sink);
	return is_given ? 0 : remove_oldest(oldest);
}

/* In the finisher. */
static int finish_file(struct series *series, struct sink *sink, const char *oldest)
{
	struct trace_books books;
	int err = sink_finish(sink, &books) ?: sink_close(sink) ?: after_file(series, sink, oldest);

	if (err)
		warn_format(sink->options.warn, "%s", error_text());
	else if (trace_books_lost(&books.total) || books.total.throttle_episodes ||
		 books.lifecycle_lost)
		warn_format(sink->options.warn, "%s has gaps (see 'pmusample report')",
			    sink->file.path);
	return err;
}

/* The rings would overflow while names are looked up, so a child finishes the file. */
static int hand_over(struct series *series, struct capture *capture)
{
	char *oldest = count_file(series);
	int err;

	series->finisher = fork();
	if (!series->finisher) {
		control_close(&capture->control);
		watch_disown();
		live_disown();
		_exit(finish_file(series, &capture->sink, oldest) ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	err = series->finisher < 0 ? error_set(errno, "fork: %m") : sink_close(&capture->sink);
	free(oldest);
	return err;
}

/* As capture_copy(), but a file that has grown too large is due too. */
static int copy_within_quota(struct series *series, struct capture *capture, uint64_t due)
{
	const struct sink *sink = &capture->sink;
	int result;

	for (;;) {
		capture->pause_at = series->keep_size ? sink_size(sink) + QUOTA_STEP(series->keep_size) : 0;
		result = capture_copy(capture, due);
		if (result || !capture->pause_at || sink_size(sink) < capture->pause_at)
			return result;
		make_room(series, sink);
		if (sink_size(sink) >= QUOTA_FILE(series->keep_size))
			return 0;
	}
}

/* Returns 1 if the run has ended, or 0 if only the stream has and another follows. */
static int copy_one_file(struct series *series, struct capture *capture, uint64_t due)
{
	bool is_full;
	int result;

	do {
		result = copy_within_quota(series, capture, due);
		if (result)
			return result;
		due = monotonic_now() + FINISHER_CHECK_EVERY;
		/* Rather than outgrow its bound, wait. The rings may then overflow, which the books count. */
		is_full = series->keep_size && sink_size(&capture->sink) >= 2 * QUOTA_FILE(series->keep_size);
	} while (!reap_finisher(series, is_full ? 0 : WNOHANG, capture->sink.options.warn));

	result = control_rotate(&capture->control);
	if (result)
		return result;
	/* Put off any stop until this stream has ended, or we could not tell if another follows. */
	capture->ending = true;
	result = capture_copy(capture, WATCH_NEVER);
	capture->ending = false;
	return result < 0 ? result : 0;
}

int series_copy(struct series *series, struct capture *capture)
{
	uint64_t due = capture->watch.began + series->every;
	int result;

	while (!(result = copy_one_file(series, capture, due))) {
		result = hand_over(series, capture) ?: open_next(series, &capture->sink);
		if (result)
			return result;
		while (due <= monotonic_now())
			due += series->every;
	}
	if (result < 0)
		return result;
	reap_finisher(series, 0, capture->sink.options.warn);
	return 0;
}

int series_finish(struct series *series, const struct sink *sink)
{
	char *oldest = count_file(series);
	int err = after_file(series, sink, oldest);

	free(oldest);
	hook_finish(&series->hook);
	return err;
}
