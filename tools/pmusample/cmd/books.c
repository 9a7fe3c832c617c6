// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "cmd/books.h"
#include "cmd/cmd.h"
#include "format/names.h"
#include "util/units.h"
#include "util/util.h"

#define BRIEF_PERIODS	5

static bool warn_of_loss(const char *name, const struct pmusample_books *books)
{
	struct pmusample_books unasked = *books;
	const char *advice = "";
	char reasons[256];

	unasked.lost[PMUSAMPLE_LOST_OVERWRITTEN] = unasked.lost[PMUSAMPLE_LOST_FROZEN] = 0;
	if (!trace_books_lost(&unasked))
		return false;
	if (books->lost[PMUSAMPLE_LOST_BUDGET] > books->lost[PMUSAMPLE_LOST_FULL])
		advice = "; sampling reached its share of a CPU (try a lower rate or fewer samplers)";
	else if (books->lost[PMUSAMPLE_LOST_FULL])
		advice = "; the reader fell behind (try a larger -m or a lower rate)";
	cmd_note("%s: lost %s of %s samples (%s)%s", name,
		 format_count(trace_books_lost(&unasked)).text,
		 format_count(books->delivered + books->pending + trace_books_lost(books)).text,
		 trace_books_reasons(unasked.lost, PMUSAMPLE_LOST_SLOTS, trace_lost_name, reasons,
				     sizeof(reasons)), advice);
	return true;
}

/*
 * perf finds the period for a frequency by starting low, which can throttle a counter
 * until the next tick, and a busy machine delays a timer now and then. No lower rate
 * would prevent either, and a few periods change no result.
 */
static bool is_brief(const struct event *event, uint64_t throttled_time)
{
	if (event->frequency)
		return throttled_time <= BRIEF_PERIODS * NSEC_PER_SEC / event->frequency;
	return event->unit == PMUSAMPLE_UNIT_NANOSECONDS &&
	       throttled_time / BRIEF_PERIODS < event->period;
}

static bool warn_of_throttle(const struct session_books *run, const struct trigger *trigger,
			     const struct pmusample_books *books)
{
	char text[128] = "";
	struct rates rates;

	if (!books->throttle_episodes || is_brief(&trigger->event, books->throttle_duration))
		return false;
	if (session_books_rates(run, trigger, &rates))
		snprintf(text, sizeof(text), ": asked for %.0f Hz, reached %.0f Hz", rates.asked,
			 rates.reached);
	cmd_note("%s: throttled %s, for %s%s (lower the rate%s)", trigger->event.name,
		 format_times(books->throttle_episodes).text,
		 format_duration(books->throttle_duration).text, text,
		 trigger->event.kind == PMUSAMPLE_KIND_COUNTER ?
		 ", or raise kernel.perf_event_max_sample_rate" : "");
	return true;
}

static bool warn_of_trigger(const struct session_books *run, const struct pmusample_books *books)
{
	struct trigger trigger = {};
	bool warned;

	/* A reset may have taken the configuration away. */
	snprintf(trigger.event.name, sizeof(trigger.event.name), "trigger %u", books->trigger);
	for (int i = 0; i < run->trigger_count; i++)
		if (run->triggers[i].id == books->trigger)
			trigger = run->triggers[i];
	warned = warn_of_loss(trigger.event.name, books);
	warned |= warn_of_throttle(run, &trigger, books);
	if (books->error)
		cmd_note("%s: did not count on every CPU: %s", trigger.event.name,
			 trace_books_error(books->error));
	return warned || books->error;
}

bool books_warn(const struct session_books *run, const struct trace_books *books)
{
	uint32_t failed = 0;
	bool warned = false;

	for (size_t id = 1; id < ARRAY_SIZE(books->triggers); id++)
		if (books->triggers[id].trigger)
			warned |= warn_of_trigger(run, &books->triggers[id]);
	for (int i = 0; i < run->count_count; i++) {
		const struct count *count = &run->counts[i];

		if (!count->error || failed & 1U << count->counter)
			continue;
		failed |= 1U << count->counter;
		cmd_note("%s: did not count on CPU %u: %s", count->name, count->cpu,
			 trace_books_error(count->error));
	}
	if (books->lifecycle_lost)
		cmd_note("lost %s records of threads and maps, so some names are unknown (try a larger -m)",
			 format_count(books->lifecycle_lost).text);
	return warned || failed || books->lifecycle_lost;
}
