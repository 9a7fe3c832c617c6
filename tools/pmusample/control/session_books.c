// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/cmd.h"
#include "control/session_books.h"
#include "format/names.h"
#include "format/triggers.h"
#include "util/units.h"

static void add_up(struct account *account)
{
	struct trace_books *totals = &account->totals;

	totals->lifecycle_lost = account->session.lifecycle_lost;
	for (int i = 0; i < account->books_count; i++) {
		const struct pmusample_books *books = &account->books[i];

		if (books->trigger >= ARRAY_SIZE(totals->triggers))
			continue;
		totals->triggers[books->trigger].trigger = books->trigger;
		trace_books_add(&totals->triggers[books->trigger], books);
		trace_books_add(&totals->total, books);
	}
}

int account_fetch(struct account *account, struct control *control)
{
	int result;

	*account = (struct account){};
	result = control_get_session(control, &account->session);
	if (result >= 0)
		result = account->trigger_count = control_get_triggers(control, &account->triggers);
	if (result >= 0)
		result = account->books_count = control_get_books(control, &account->books);
	if (result >= 0)
		result = account->count_count = control_get_counts(control, &account->counts);
	if (result < 0) {
		account_free(account);
		return result;
	}
	add_up(account);
	return 0;
}

void account_free(struct account *account)
{
	free(account->triggers);
	free(account->books);
	free(account->counts);
	*account = (struct account){};
}

bool account_rates(const struct account *account, const struct trigger *trigger,
		   struct rates *rates)
{
	double fired = 0, seconds = 0, throttled = 0;
	const struct event *event = &trigger->event;

	for (int i = 0; i < account->books_count; i++) {
		const struct pmusample_books *books = &account->books[i];

		if (books->trigger != trigger->id || !books->throttle_episodes)
			continue;
		fired += (double)books->fired;
		seconds += (double)account->session.duration / NSEC_PER_SEC;
		throttled += (double)books->throttle_duration / NSEC_PER_SEC;
	}
	if (seconds <= 0)
		return false;
	rates->reached = fired / seconds;
	if (event->frequency)
		rates->asked = (double)event->frequency;
	else if (event->period && event->unit == PMUSAMPLE_UNIT_NANOSECONDS)
		rates->asked = NSEC_PER_SEC / (double)event->period;
	else	/* the rate at which it fired while it could */
		rates->asked = seconds > throttled ? fired / (seconds - throttled) : rates->reached;
	/* wall fires for each thread, but its rate is that of its passes. */
	if (trigger_kind(event->kind)->passes)
		rates->reached = seconds > throttled ? rates->asked * (1 - throttled / seconds) : 0;
	return true;
}

const char *account_reasons(const __u64 *counts, unsigned int slots,
			    const char *(*name)(unsigned int), char *text, size_t size)
{
	size_t used = 0;

	text[0] = '\0';
	for (unsigned int i = 0; i < slots && used < size; i++)
		if (counts[i])
			used += snprintf(text + used, size - used, "%s%s %s", used ? ", " : "",
					 name(i) ?: "other", format_count(counts[i]).text);
	return text;
}

const char *account_error(uint32_t error)
{
	return error == EBUSY ? "the PMU has no free counter" : strerror((int)error);
}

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
		 account_reasons(unasked.lost, PMUSAMPLE_LOST_SLOTS, trace_lost_name, reasons,
				 sizeof(reasons)), advice);
	return true;
}

static bool warn_of_throttle(const struct account *account, const struct trigger *trigger,
			     const struct pmusample_books *books)
{
	char text[128] = "";
	struct rates rates;

	if (!books->throttle_episodes)
		return false;
	if (account_rates(account, trigger, &rates))
		snprintf(text, sizeof(text), ": asked for %.0f Hz, reached %.0f Hz", rates.asked,
			 rates.reached);
	cmd_note("%s: throttled %s times, for %s%s (lower the rate%s)", trigger->event.name,
		 format_count(books->throttle_episodes).text,
		 format_duration(books->throttle_duration).text, text,
		 trigger->event.kind == PMUSAMPLE_KIND_COUNTER ?
		 ", or raise kernel.perf_event_max_sample_rate" : "");
	return true;
}

static bool warn_of_trigger(const struct account *account, const struct pmusample_books *books)
{
	struct trigger trigger = {};
	bool warned;

	/* A reset may have taken the configuration away. */
	snprintf(trigger.event.name, sizeof(trigger.event.name), "trigger %u", books->trigger);
	for (int i = 0; i < account->trigger_count; i++)
		if (account->triggers[i].id == books->trigger)
			trigger = account->triggers[i];
	warned = warn_of_loss(trigger.event.name, books);
	warned |= warn_of_throttle(account, &trigger, books);
	if (books->error)
		cmd_note("%s: did not count on every CPU: %s", trigger.event.name,
			 account_error(books->error));
	return warned || books->error;
}

bool account_warn(const struct account *account, const struct trace_books *books)
{
	uint32_t failed = 0;
	bool warned = false;

	for (size_t id = 1; id < ARRAY_SIZE(books->triggers); id++)
		if (books->triggers[id].trigger)
			warned |= warn_of_trigger(account, &books->triggers[id]);
	for (int i = 0; i < account->count_count; i++) {
		const struct count *count = &account->counts[i];

		if (!count->error || failed & 1U << count->counter)
			continue;
		failed |= 1U << count->counter;
		cmd_note("%s: did not count on CPU %u: %s", count->name, count->cpu,
			 account_error(count->error));
	}
	if (books->lifecycle_lost)
		cmd_note("lost %s records of threads and maps, so some names are unknown (try a larger -m)",
			 format_count(books->lifecycle_lost).text);
	return warned || failed || books->lifecycle_lost;
}
