// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/capture.h"
#include "record/live.h"
#include "util/clock.h"

/* Large enough to hide the system calls, small enough to stay in the cache. */
#define BUFFER_SIZE		(256 << 10)
#define PROGRESS_EVERY		(250 * NSEC_PER_MSEC)
/* A stop that fails does not end the stream, and so wakes nobody. */
#define STOP_CHECK_EVERY	(100 * NSEC_PER_MSEC)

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

static void go_live(struct capture *capture)
{
	struct trace_writer_options *options = &capture->sink.options;
	enum live_needs needs = options->raw ? LIVE_TABLES : options->lines ? LIVE_LINES : LIVE_NAMES;

	if (!capture->live)
		options->spool = live_start(capture->control.device, needs, capture->program,
					    options->warn);
	capture->live = true;
}

/* Returns 1 if the stream has ended, or the output's pipe was closed. */
static int copy_once(struct capture *capture)
{
	static char buffer[BUFFER_SIZE] __attribute__((aligned(4096)));
	int size = capture->netlink ? -ENOTSUP :
				      sink_pull(&capture->sink, capture->control.device, BUFFER_SIZE);
	int err;

	if (size > 0)
		return 0;
	if (size == -ENOTSUP)
		size = read_stream(capture, buffer);
	if (size == -EAGAIN)
		return 0;
	if (size <= 0)
		return size ?: 1;
	go_live(capture);
	err = sink_write(&capture->sink, buffer, size);
	capture->pipe_closed = err == -EPIPE;
	return capture->pipe_closed ? 1 : err;
}

int capture_launch(struct capture *capture, const struct run *run, uint64_t limit)
{
	go_live(capture);
	live_settle(limit);
	return control_launch(&capture->control, run);
}

static void *stop_run(void *data)
{
	struct capture *capture = data;
	int err = control_stop(&capture->control);

	/* error_text() is this thread's own. */
	if (err)
		snprintf(capture->stop_text, sizeof(capture->stop_text), "%s", error_text());
	capture->stop_error = err;
	return NULL;
}

static int check_stop(struct capture *capture)
{
	int err = capture->stop_error;

	return err ? error_set(-err, "%s", capture->stop_text) : 0;
}

/* A stop waits for wall's last pass, which may need room in the rings. So draining must go on. */
static int begin_stop(struct capture *capture)
{
	capture->stopping = !pthread_create(&capture->stopper, NULL, stop_run, capture);
	return capture->stopping ? 0 : control_stop(&capture->control);
}

/* Returns 1 if no stream has begun, so that there is no end to wait for. */
static int ask_for_end(struct capture *capture)
{
	int err;

	capture->ending = true;
	if (capture->owner)
		return begin_stop(capture);
	err = control_rotate(&capture->control);
	return err == -EINVAL ? !capture->sink.writer : err;
}

/* Returns as copy_once(). */
static int wait_and_copy(struct capture *capture, uint64_t deadline)
{
	int ready;

	if (capture->stopping)
		deadline = MIN(deadline, monotonic_now() + STOP_CHECK_EVERY);
	ready = watch_wait(&capture->watch, capture->control.device, deadline);
	return check_stop(capture) ?: ready > 0 ? copy_once(capture) : ready;
}

int capture_copy(struct capture *capture, uint64_t deadline)
{
	uint64_t redraw = capture->show_progress ? monotonic_now() + PROGRESS_EVERY : WATCH_NEVER;
	/* The first read claims the stream, or finds it taken, even if it has no bytes yet. */
	int result = copy_once(capture);

	while (!result) {
		if (capture->show_progress && monotonic_now() >= redraw) {
			/* The stop is using the netlink socket. */
			if (!capture->stopping)
				capture->show_progress(capture);
			redraw = monotonic_now() + PROGRESS_EVERY;
		}
		if (capture->watch.over && !capture->ending)
			result = ask_for_end(capture);
		else
			result = wait_and_copy(capture, MIN(deadline, redraw));
		if (deadline != WATCH_NEVER && !capture->watch.over &&
		    (monotonic_now() >= deadline ||
		     (capture->pause_at && sink_size(&capture->sink) >= capture->pause_at)))
			break;
	}
	/* After a failure nobody drains, so the stop is not waited for. */
	if (capture->stopping && result >= 0) {
		pthread_join(capture->stopper, NULL);
		capture->stopping = false;
		result = check_stop(capture) ?: result;
	}
	if (capture->hide_progress)
		capture->hide_progress();
	return result;
}

int capture_finish(struct capture *capture, struct capture_result *result)
{
	int err;

	*result = (struct capture_result){};
	if (capture->pipe_closed)
		return 0;
	if (!capture->sink.writer)
		return error_set(ENODATA, "no run began, and nothing was written");
	/* A session that is not ours may have been reset meanwhile. */
	err = session_books_fetch(&result->run, &capture->control);
	if (err && capture->owner)
		return err;
	err = sink_finish(&capture->sink, &result->books);
	live_stop();
	capture->pipe_closed = err == -EPIPE;
	if (capture->pipe_closed)
		return 0;
	result->size = sink_size(&capture->sink);
	/* NFS reports a failed write only at the close. */
	return err ?: sink_close(&capture->sink);
}
