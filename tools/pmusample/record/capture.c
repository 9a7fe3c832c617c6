// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/capture.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/units.h"

/* Large enough to hide the system calls, small enough to stay in the cache. */
#define BUFFER_SIZE	(256 << 10)
#define LIVE_EVERY	(250 * NSEC_PER_MSEC)

enum { OPTION_STRICT = OPTION_SHARED + 0xa0 };

const struct cmd_option capture_options[] = {
	{ .group = sink_options },
	{ OPTION_STRICT, "strict", NULL, "fail if anything was lost or throttled" },
	{ 'q', "quiet", NULL, "print only warnings and errors" },
	{}
};

static bool line_is_shown;

bool capture_option(struct capture *capture, int key)
{
	capture->strict |= key == OPTION_STRICT;
	capture->quiet |= key == 'q';
	return key == OPTION_STRICT || key == 'q' || sink_option(&capture->sink, key) ||
	       watch_option(&capture->watch, key);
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

static int read_stream(struct capture *capture, void *buffer)
{
	ssize_t size;

	if (capture->netlink)
		return control_read(&capture->control, buffer, BUFFER_SIZE);
	size = read(capture->control.device, buffer, BUFFER_SIZE);
	if (size >= 0)
		return (int)size;
	if (errno == EAGAIN || errno == EINTR)
		return -EAGAIN;
	if (errno == EBUSY)
		return error_set(errno, "the session has a reader already");
	return error_set(errno, "%s: %m", PMUSAMPLE_DEVICE);
}

/* Returns whether the stream has ended. */
static bool copy_once(struct capture *capture)
{
	static char buffer[BUFFER_SIZE] __attribute__((aligned(4096)));
	int size = read_stream(capture, buffer);

	if (size == -EAGAIN)
		return false;
	if (cmd_check(size))
		capture->pipe_closed = !sink_write(&capture->sink, buffer, size);
	return !size || capture->pipe_closed;
}

/* A stop waits for wall's last pass, which may need room: so the draining must go on meanwhile. */
static void *stop_run(void *control)
{
	cmd_check(control_stop(control));
	return NULL;
}

static void begin_stop(struct capture *capture)
{
	capture->stopping = !pthread_create(&capture->stopper, NULL, stop_run, &capture->control);
	if (!capture->stopping)
		stop_run(&capture->control);
}

/* Returns false if no stream has begun, so that none will end. */
static bool ask_for_end(struct capture *capture)
{
	capture->ending = true;
	if (capture->owner) {
		begin_stop(capture);
		return true;
	}
	if (!ioctl(capture->control.device, PMUSAMPLE_IOC_ROTATE))
		return true;
	if (errno != EINVAL)
		cmd_fail("cannot end the stream: %m");
	return capture->sink.writer;
}

bool capture_copy(struct capture *capture, uint64_t deadline)
{
	bool live = !capture->quiet && isatty(STDERR_FILENO);
	uint64_t redraw = live ? monotonic_now() + LIVE_EVERY : WATCH_NEVER;
	bool ended;

	/* The first read claims the stream, or finds it taken, even if it has no bytes yet. */
	ended = copy_once(capture);
	while (!ended) {
		if (live && monotonic_now() >= redraw) {
			/* The stop is using the netlink socket. */
			if (!capture->stopping)
				show_live_line(capture);
			redraw = monotonic_now() + LIVE_EVERY;
		}
		if (capture->watch.over && !capture->ending)
			ended = !ask_for_end(capture);
		else if (watch_wait(&capture->watch, capture->control.device, MIN(deadline, redraw)))
			ended = copy_once(capture);
		if (deadline != WATCH_NEVER && !capture->watch.over && monotonic_now() >= deadline)
			break;
	}
	if (capture->stopping)
		pthread_join(capture->stopper, NULL);
	capture->stopping = false;
	erase_live_line();
	return ended;
}

static void tell_result(const struct capture *capture, const struct trace_books *books,
			uint64_t size)
{
	const struct pmusample_books *total = &books->total;

	cmd_note("wrote %s samples of %s to %s (%s)", format_count(total->delivered).text,
		 format_duration(books->end - books->begin).text,
		 capture->sink.file.path, format_size(size).text);
	if (!total->delivered && trace_books_filtered(total))
		cmd_note("all %s firings were filtered out", format_count(total->fired).text);
}

int capture_finish(struct capture *capture)
{
	struct trace_books books;
	struct account account;
	uint64_t size;
	bool flawed;
	int err;

	if (capture->pipe_closed)
		return watch_finish(&capture->watch, false);
	if (!capture->sink.writer)
		cmd_fail("no run began, and nothing was written");
	if (account_fetch(&account, &capture->control) && capture->owner)
		cmd_fail("%s", error_text());
	err = sink_finish(&capture->sink, &books);
	capture->pipe_closed = err == -EPIPE;
	if (capture->pipe_closed)
		return watch_finish(&capture->watch, false);
	size = sink_size(&capture->sink);
	/* NFS reports a failed write only at the close. */
	err = err ?: sink_close(&capture->sink);
	if (!err && !capture->quiet)
		tell_result(capture, &books, size);
	/* The owner's run may span several files. */
	flawed = account_warn(&account, capture->owner ? &account.totals : &books);
	account_free(&account);
	cmd_check(err);
	if (flawed && capture->strict)
		cmd_note("failing because of --strict");
	return watch_finish(&capture->watch, flawed && capture->strict);
}
