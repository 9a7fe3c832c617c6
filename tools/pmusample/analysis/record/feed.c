// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>

#include "analysis/record/feed.h"
#include "record/live.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/units.h"

/* A reader keeps every stack and process that it has met, so it is replaced now and then. */
#define INTERVALS_PER_READER	100
#define EVENTS_PER_CLOCK	256
/* Nothing is read while a file's names are loaded, which can take seconds. */
#define RING_SIZE		(4 << 20)

static const struct column_list page_columns[PAGES] = {
	[PAGE_FUNCTIONS] = { 2, { COLUMN_FUNCTION, COLUMN_FILE } },
	[PAGE_THREADS] = { 4, { COLUMN_PID, COLUMN_NS_PID, COLUMN_TID, COLUMN_COMM } },
	[PAGE_PROCESSES] = { 3, { COLUMN_PID, COLUMN_NS_PID, COLUMN_PROCESS } },
};

static int begin_interval(struct feed *feed)
{
	if (!feed->reader) {
		int result = trace_reader_open_fd(&feed->reader, feed->control.device,
						  PMUSAMPLE_DEVICE, &feed->options);

		if (result)
			return result;
		feed->intervals = 0;
	}
	for (unsigned int page = 0; page < PAGES; page++)
		feed->profiles[page] = profile_new(feed->reader, &page_columns[page],
						   page == PAGE_FUNCTIONS);
	feed->before = trace_reader_books(feed->reader)->total;
	return 0;
}

static void end_interval(struct feed *feed, bool end_stream)
{
	for (unsigned int page = 0; page < PAGES; page++)
		g_clear_pointer(&feed->profiles[page], profile_free);
	if (!end_stream || !feed->reader)
		return;
	trace_reader_prune_spool(feed->reader);
	g_clear_pointer(&feed->reader, trace_reader_close);
}

int feed_start(struct feed *feed, const struct plan *plan, const char *command, warn_fn *warn)
{
	g_autofree struct plan *copy = g_memdup2(plan, sizeof(*plan));
	int err;

	copy->run.ring_size = plan->run.ring_size ?: RING_SIZE;
	err = control_open(&feed->control, NULL, CONTROL_PRIVATE) ?:
	      plan_prepare(copy, &feed->control, warn);
	if (err)
		return err;
	feed->options.recording = true;
	feed->options.spool = live_start(feed->control.device, feed->options.lines ? LIVE_LINES : LIVE_NAMES,
					 command, warn);
	live_settle(LIVE_WAIT);
	err = control_launch(&feed->control, &copy->run);
	if (err)
		return err;
	feed->began = monotonic_now();
	feed->heading = g_string_new("pmusample top: collecting samples");
	for (unsigned int page = 0; page < PAGES; page++)
		feed->pages[page] = g_string_new(NULL);
	return begin_interval(feed);
}

void feed_stop(struct feed *feed)
{
	end_interval(feed, true);
	live_stop();
	control_close(&feed->control);
	g_string_free(feed->heading, TRUE);
	for (unsigned int page = 0; page < PAGES; page++)
		g_string_free(feed->pages[page], TRUE);
}

/* As trace_reader_next(). */
static int take_event(struct feed *feed)
{
	struct trace_event event;
	int result = trace_reader_next(feed->reader, &event);

	for (unsigned int page = 0; result > 0 && page < PAGES; page++)
		profile_add(feed->profiles[page], &event, true);
	if (result > 0)
		feed->read_until = MAX(feed->read_until, event.time);
	return result == -EINTR ? -EAGAIN : result;
}

int feed_read(struct feed *feed, uint64_t deadline)
{
	int result;

	for (unsigned int count = 1; (result = take_event(feed)) > 0; count++)
		if (count % EVENTS_PER_CLOCK == 0 && monotonic_now() >= deadline)
			return 0;
	if (!result)
		return error_set(EPIPE, "the session was stopped");
	return result == -EAGAIN ? 0 : result;
}

static int end_stream(struct feed *feed, bool last)
{
	struct pollfd device = { .fd = feed->control.device, .events = POLLIN };
	int result = last ? control_stop(&feed->control) : control_rotate(&feed->control);

	if (result)
		return result;
	while ((result = take_event(feed)) > 0 || result == -EAGAIN)
		if (result < 0)
			poll(&device, 1, -1);
	return result;
}

static void write_heading(struct feed *feed, uint64_t elapsed)
{
	const struct pmusample_books *books = &trace_reader_books(feed->reader)->total;
	uint64_t samples = books->delivered - feed->before.delivered;
	uint64_t lost = trace_books_lost(books) - trace_books_lost(&feed->before);
	uint64_t throttled = books->throttle_episodes - feed->before.throttle_episodes;

	feed->lost += lost;
	feed->throttled += throttled;
	g_string_printf(feed->heading, "pmusample top: %s samples/s, %s lost (%s in all)%s%s",
			format_count(samples * NSEC_PER_SEC / MAX(elapsed, 1)).text,
			format_count(lost).text, format_count(feed->lost).text,
			throttled ? ", throttled" : "",
			books->error ? ", a counter is in error" : "");
}

static void write_page(struct feed *feed, enum page page)
{
	g_autoptr(GPtrArray) rankings = rankings_new(feed->profiles[page], RANKING_BY_DEFAULT);
	GString *text = g_string_assign(feed->pages[page], rankings->len ? "" : "No samples.\n");

	for (unsigned int i = 0; i < rankings->len; i++) {
		report_title(g_string_append(text, i ? "\n" : ""), rankings->pdata[i]);
		report_rows(g_string_append_c(text, '\n'), rankings->pdata[i], &feed->style);
	}
}

int feed_turn(struct feed *feed, bool last, bool turn_pages)
{
	bool ends = last || ++feed->intervals == INTERVALS_PER_READER;
	uint64_t now = monotonic_now();
	int result = ends ? end_stream(feed, last) : 0;

	if (result)
		return result;
	/* After a stall, an interval holds the samples of a longer time than it took. */
	write_heading(feed, feed->read_until - feed->counted_until);
	feed->counted_until = feed->read_until;
	for (unsigned int page = 0; turn_pages && page < PAGES; page++)
		write_page(feed, page);
	end_interval(feed, ends);
	feed->began = now;
	return last ? 0 : begin_interval(feed);
}
