// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "analysis/output/screen.h"
#include "analysis/record/feed.h"
#include "cmd/input.h"
#include "cmd/plan_options.h"
#include "cmd/watch.h"
#include "util/clock.h"
#include "util/units.h"

#define MIN_INTERVAL	(10 * NSEC_PER_MSEC)
#define MAX_INTERVAL	(3600 * NSEC_PER_SEC)
#define KEY_LATENCY	(100 * NSEC_PER_MSEC)
#define PLAIN_ROWS	20
#define SCREEN_ROWS	200

enum { OPTION_SORT = OPTION_LONG, OPTION_PLAIN };

static const struct cmd_option options[] = {
	{ .group = plan_options },
	{ .group = watch_options },
	{ 'I', "interval", "TIME", "show the samples of each such time (1s)" },
	{ OPTION_SORT, "sort", "KEY", "begin by function, thread or process" },
	{ 'n', "limit", "N", "at most N rows; 0 for all (20 as plain text)" },
	{ OPTION_PLAIN, "plain", NULL, "write plain text, even to a terminal" },
	{ .group = input_symbol_options },
	{}
};

struct top {
	struct plan plans[2];	/* as asked for, and what the key w switches to */
	bool switched;
	struct watch watch;
	struct feed feed;
	uint64_t interval;
	enum page page;
	bool limit_given, plain, paused, quit;
};

/* Redrawing the screen would erase warnings, so they are held until it is closed. */
static GPtrArray *warnings;

static void keep_warning(const char *message)
{
	if (!g_ptr_array_find_with_equal_func(warnings, message, g_str_equal, NULL))
		g_ptr_array_add(warnings, g_strdup(message));
}

static void parse_options(struct top *top, int argc, char **argv)
{
	static const char *const pages[PAGES] = { "function", "thread", "process" };
	struct input input = {};

	top->interval = NSEC_PER_SEC;
	for (int key; (key = cmd_next_option(argc, argv));) {
		if (key == 'I') {
			top->interval = cmd_duration_argument(NSEC_PER_MSEC);
			if (top->interval < MIN_INTERVAL || top->interval > MAX_INTERVAL)
				cmd_bad_argument("%s is out of range (10ms to 60m)", optarg);
		} else if (key == OPTION_SORT) {
			top->page = cmd_choose("key", optarg, pages, PAGES);
		} else if (key == 'n') {
			top->feed.style.limit = cmd_count_argument(0, UINT32_MAX);
			top->limit_given = true;
		} else if (key == OPTION_PLAIN) {
			top->plain = true;
		} else if (!watch_option(&top->watch, key) && !plan_option(&top->plans[0], key)) {
			input_option(&input, key);
		}
	}
	top->feed.options = input.options;
	top->feed.options.warn = keep_warning;
}

static bool is_wall(const struct plan *plan)
{
	return plan->event_count && plan->events[0].kind == PMUSAMPLE_KIND_WALL;
}

/* The other plan has the same tasks, and the defaults for all else. */
static void plan_the_switch(struct top *top)
{
	struct plan *other = &top->plans[1];

	other->action = top->plans[0].action;
	other->action.samplers = other->action.branch_filter = 0;
	other->run.ring_size = top->plans[0].run.ring_size;
	if (!is_wall(&top->plans[0]))
		cmd_check(plan_add_events(other, "wall", cmd_warn));
}

static void draw(const struct top *top)
{
	g_autofree char *help = g_strdup_printf(
		"f functions  t threads  p processes  w %s  space %s  q quit%s",
		is_wall(&top->plans[top->switched]) ? "on-CPU" : "wall-clock",
		top->paused ? "go on" : "pause", warnings->len ? ", and see warnings" : "");

	screen_draw(top->feed.heading->str, top->feed.pages[top->page]->str, help);
}

static void handle_key(struct top *top, int key)
{
	switch (g_ascii_tolower(key)) {
	case 'f':
		top->page = PAGE_FUNCTIONS;
		break;
	case 't':
		top->page = PAGE_THREADS;
		break;
	case 'p':
		top->page = PAGE_PROCESSES;
		break;
	case ' ':
		top->paused = !top->paused;
		break;
	case 'q':
		top->quit = true;
		break;
	case 'w':
		/* Leave the screen first, so that an error from the new session stays readable. */
		screen_leave();
		feed_stop(&top->feed);
		top->switched = !top->switched;
		top->paused = false;
		cmd_check(feed_start(&top->feed, &top->plans[top->switched], NULL, cmd_warn));
		break;
	}
}

static void show(struct top *top)
{
	static unsigned int told;

	if (!top->plain) {
		draw(top);
		return;
	}
	printf("%s\n%s\n", top->feed.heading->str, top->feed.pages[top->page]->str);
	if (fflush(stdout))
		top->quit = true;
	while (told < warnings->len)
		cmd_note("%s", (char *)warnings->pdata[told++]);
}

static int turn(struct top *top, bool last)
{
	int result = feed_turn(&top->feed, last, !top->paused);

	if (!result)
		show(top);
	return result;
}

static int loop(struct top *top)
{
	struct feed *feed = &top->feed;
	int result = 0;

	while (!result && !top->quit) {
		uint64_t due = feed->began + top->interval;

		result = watch_wait(&top->watch, feed->control.device,
				    top->plain ? due : MIN(due, monotonic_now() + KEY_LATENCY));
		if (result < 0)
			return result;
		if (top->watch.over)
			return turn(top, true);
		result = feed_read(feed, monotonic_now() + KEY_LATENCY);
		if (!result && monotonic_now() >= due)
			result = turn(top, false);
		for (int key; !top->plain && (key = screen_key());) {
			handle_key(top, key);
			draw(top);
		}
	}
	return result;
}

static void note_at_the_end(const struct top *top)
{
	for (unsigned int i = 0; !top->plain && i < warnings->len; i++)
		cmd_note("%s", (char *)warnings->pdata[i]);
	if (top->feed.lost)
		cmd_note("%s samples were lost", format_count(top->feed.lost).text);
	if (top->feed.throttled)
		cmd_note("sampling was throttled %s", format_times(top->feed.throttled).text);
}

static int top_run(int argc, char **argv)
{
	static struct top top;
	int result;

	warnings = g_ptr_array_new();
	parse_options(&top, argc, argv);
	plan_the_switch(&top);
	cmd_check(watch_prepare(&top.watch, argv + optind, &top.plans[0], false));
	cmd_check(feed_start(&top.feed, &top.plans[0], argv[optind], cmd_warn));
	cmd_watch_begin(&top.watch);
	top.plain = top.plain || !screen_open();
	if (!top.limit_given)
		top.feed.style.limit = top.plain ? PLAIN_ROWS : SCREEN_ROWS;
	if (!top.plain)
		draw(&top);
	result = loop(&top);
	screen_leave();
	cmd_check(result);
	note_at_the_end(&top);
	feed_stop(&top.feed);
	return cmd_watch_finish(&top.watch, false);
}

const struct verb top_verb = {
	.name = "top",
	.summary = "show the hottest functions or threads, live",
	.options = options,
	.run = top_run,
};
