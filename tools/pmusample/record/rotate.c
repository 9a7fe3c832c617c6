// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "record/rotate.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/pool.h"

#define FINISHER_CHECK_EVERY (20 * NSEC_PER_MSEC)

static void open_next(struct series *series, struct sink *sink)
{
	struct timespec now;
	char stamp[32];
	struct tm utc;

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &utc));
	if (snprintf(series->name, sizeof(series->name), "%s.%s.%06ldZ", series->base, stamp,
		     now.tv_nsec / 1000) >= (int)sizeof(series->name))
		cmd_fail("cannot write %s: %s", series->base, strerror(ENAMETOOLONG));
	snprintf(series->part, sizeof(series->part), "%s.part", series->name);
	sink->path = series->part;
	sink->finished_path = series->name;
	sink_open(sink);
}

void series_open(struct series *series, struct sink *sink)
{
	series->base = sink->path;
	series->kept = must(calloc(series->keep + 1, sizeof(*series->kept)));
	open_next(series, sink);
}

/* Note the current file. Returns the name that it pushes out, if any, to be freed. */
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
static bool reap_finisher(struct series *series, int flags)
{
	int status = 0;

	if (series->finisher && !waitpid(series->finisher, &status, flags))
		return false;
	if (WIFSIGNALED(status))
		cmd_note("a file was left unfinished: %s", strsignal(WTERMSIG(status)));
	series->failed |= status != 0;
	series->finisher = 0;
	return true;
}

/* Looking up names takes long enough to fill the rings, so a child does it. */
static void hand_over(struct series *series, struct capture *capture)
{
	char *oldest = count_file(series);
	struct trace_books books;

	series->finisher = fork();
	if (series->finisher < 0)
		cmd_fail("fork: %m");
	if (series->finisher) {
		cmd_check(sink_close(&capture->sink));
		free(oldest);
		return;
	}
	control_close(&capture->control);
	watch_disown();
	cmd_check(sink_finish(&capture->sink, &books));
	cmd_check(sink_close(&capture->sink));
	cmd_check(remove_oldest(oldest));
	if (trace_books_lost(&books.total) || books.total.throttle_episodes || books.lifecycle_lost)
		cmd_note("%s has gaps (see 'pmusample report')", capture->sink.file.path);
	_exit(EXIT_SUCCESS);
}

/* Returns whether the run has ended. If not, the stream has, and another follows. */
static bool copy_one_file(struct series *series, struct capture *capture, uint64_t due)
{
	do {
		if (capture_copy(capture, due))
			return true;
		due = monotonic_now() + FINISHER_CHECK_EVERY;
	} while (!reap_finisher(series, WNOHANG));

	if (ioctl(capture->control.device, PMUSAMPLE_IOC_ROTATE))
		cmd_fail("cannot end the stream: %m");
	/* A stop must wait, or it is unknown whether another stream follows. */
	capture->ending = true;
	capture_copy(capture, WATCH_NEVER);
	capture->ending = false;
	return false;
}

int series_record(struct series *series, struct capture *capture)
{
	uint64_t due = capture->watch.began + series->every;
	char *oldest;
	int status;

	while (!copy_one_file(series, capture, due)) {
		hand_over(series, capture);
		open_next(series, &capture->sink);
		while (due <= monotonic_now())
			due += series->every;
	}
	reap_finisher(series, 0);
	status = capture_finish(capture);
	oldest = count_file(series);
	cmd_check(remove_oldest(oldest));
	free(oldest);
	return series->failed ? cmd_failure_status : status;
}
