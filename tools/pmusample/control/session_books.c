// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "control/session_books.h"
#include "format/triggers.h"
#include "util/util.h"

static void add_up(struct session_books *run)
{
	struct trace_books *totals = &run->totals;

	totals->lifecycle_lost = run->session.lifecycle_lost;
	for (int i = 0; i < run->site_count; i++) {
		const struct pmusample_books *books = &run->sites[i];

		if (books->trigger >= ARRAY_SIZE(totals->triggers))
			continue;
		totals->triggers[books->trigger].trigger = books->trigger;
		trace_books_add(&totals->triggers[books->trigger], books);
		trace_books_add(&totals->total, books);
	}
}

int session_books_fetch(struct session_books *run, struct control *control)
{
	int result;

	*run = (struct session_books){};
	result = control_get_session(control, &run->session);
	if (result >= 0)
		result = run->trigger_count = control_get_triggers(control, &run->triggers);
	if (result >= 0)
		result = run->site_count = control_get_books(control, &run->sites);
	if (result >= 0)
		result = run->count_count = control_get_counts(control, &run->counts);
	if (result < 0) {
		session_books_free(run);
		return result;
	}
	add_up(run);
	return 0;
}

void session_books_free(struct session_books *run)
{
	free(run->triggers);
	free(run->sites);
	free(run->counts);
	*run = (struct session_books){};
}

bool session_books_rates(const struct session_books *run, const struct trigger *trigger,
			 struct rates *rates)
{
	double fired = 0, seconds = 0, throttled = 0;
	const struct event *event = &trigger->event;

	for (int i = 0; i < run->site_count; i++) {
		const struct pmusample_books *books = &run->sites[i];

		if (books->trigger != trigger->id || !books->throttle_episodes)
			continue;
		fired += (double)books->fired;
		seconds += (double)run->session.duration / NSEC_PER_SEC;
		throttled += (double)books->throttle_duration / NSEC_PER_SEC;
	}
	if (seconds <= 0)
		return false;
	rates->reached = fired / seconds;
	if (event->frequency)
		rates->asked = (double)event->frequency;
	else if (event->period && event->unit == PMUSAMPLE_UNIT_NANOSECONDS)
		rates->asked = NSEC_PER_SEC / (double)event->period;
	else	/* its rate while it was not throttled */
		rates->asked = seconds > throttled ? fired / (seconds - throttled) : rates->reached;
	/* wall fires for each thread, but its rate is that of its passes. */
	if (trigger_kind(event->kind)->passes)
		rates->reached = seconds > throttled ? rates->asked * (1 - throttled / seconds) : 0;
	return true;
}
