// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>

#include "format/names.h"
#include "format/samplers/table.h"
#include "format/triggers.h"
#include "output/status.h"
#include "util/text.h"
#include "util/units.h"

const char *status_state_name(const struct session *session)
{
	return session->state == PMUSAMPLE_STATE_RUNNING ? "running" :
	       session->state == PMUSAMPLE_STATE_STOPPED ? "stopped" : "configured";
}

bool status_counter(const struct session_books *run, unsigned int index, struct count *sum)
{
	bool found = false;

	for (const struct count *count = run->counts;
	     count < run->counts + run->count_count; count++) {
		if (count->counter != index)
			continue;
		if (!found) {
			*sum = *count;
			found = true;
			continue;
		}
		sum->value += count->value;
		sum->enabled += count->enabled;
		sum->running += count->running;
		sum->error = sum->error ?: count->error;
	}
	return found;
}

void status_print_session(const struct session *session)
{
	if (session->name[0])
		printf("session %s: ", session->name);
	else
		printf("private session of process %u: ", session->owner);
	fputs(status_state_name(session), stdout);
	if (session->ring_size)
		printf(" %s %s, rings of %s",
		       session->state == PMUSAMPLE_STATE_RUNNING ? "for" : "after",
		       format_duration(session->duration).text, format_size(session->ring_size).text);
	printf("%s%s%s%s\n", session->flags & PMUSAMPLE_SESSION_FLIGHT ? ", flight recorder" : "",
	       session->flags & PMUSAMPLE_SESSION_FROZEN ? ", frozen" : "",
	       session->flags & PMUSAMPLE_SESSION_HAS_READER ? ", being read" : "",
	       session->flags & PMUSAMPLE_SESSION_UNREAD ? ", unread" : "");
}

static void print_action(const struct action *action)
{
	const char *separator = "";

	printf("action %u: %s", action->id, action->samplers ? "" : "none");
	for (unsigned int type = 0; type < 64; type++) {
		if (!(action->samplers & 1ULL << type))
			continue;
		printf("%s%s", separator, sampler_name(type) ?: "?");
		separator = ",";
	}
	if (action->filter)
		printf("; %s ", trace_filter_name(action->filter) ?: "?");
	text_print(stdout, action->cgroup);
	for (unsigned int i = 0; i < action->id_count; i++)
		printf(action->ids[i] ? "%s%u" : "%s(ended)", i ? "," : "", action->ids[i]);
	if (action->flags & PMUSAMPLE_ACTION_FROM_EXEC)
		fputs(" from exec", stdout);
	if (action->tag)
		printf("; tag %#" PRIx64, action->tag);
	puts(action->flags & PMUSAMPLE_ACTION_FREEZE ? "; freezes" : "");
}

static struct quantity format_value(uint64_t value, uint32_t unit)
{
	return unit == PMUSAMPLE_UNIT_NANOSECONDS ? format_duration(value) : format_count(value);
}

static void print_books(const struct pmusample_books *books)
{
	char reasons[256];

	printf("fired %s = delivered %s + filtered %s", format_count(books->fired).text,
	       format_count(books->delivered).text, format_count(trace_books_filtered(books)).text);
	if (trace_books_filtered(books))
		printf(" (%s)", trace_books_reasons(books->filtered, PMUSAMPLE_FILTERED_SLOTS,
						    trace_filtered_name, reasons, sizeof(reasons)));
	printf(" + lost %s", format_count(trace_books_lost(books)).text);
	if (trace_books_lost(books))
		printf(" (%s)", trace_books_reasons(books->lost, PMUSAMPLE_LOST_SLOTS,
						    trace_lost_name, reasons, sizeof(reasons)));
	printf(" + pending %s", format_count(books->pending).text);
	if (books->error)
		printf("; in error: %s", trace_books_error(books->error));
	putchar('\n');
}

static void print_trigger(const struct trigger *trigger)
{
	const struct event *event = &trigger->event;

	printf("trigger %u: ", trigger->id);
	text_print(stdout, event->name);
	if (event->frequency)
		printf(" at %s Hz", format_count(event->frequency).text);
	else if (event->period)
		printf(" %s %s", trigger_kind(event->kind)->threshold ? "longer than" : "every",
		       format_value(event->period, event->unit).text);
	if (event->flags & PMUSAMPLE_EVENT_JITTER)
		fputs(" with jitter", stdout);
	if (trigger->min_gap)
		printf(", %s apart", format_duration(trigger->min_gap).text);
	if (trigger->cpus[0])
		printf(", on CPUs %s", trigger->cpus);
	printf(", action %u\n", trigger->action);
}

static void print_trigger_run(const struct session_books *run, const struct trigger *trigger,
			      bool per_cpu)
{
	const struct pmusample_books *total = &run->totals.triggers[trigger->id];
	struct rates rates;

	if (!total->trigger)
		return;
	fputs("  ", stdout);
	print_books(total);
	for (int i = 0; per_cpu && i < run->site_count; i++) {
		if (run->sites[i].trigger != trigger->id)
			continue;
		printf("    CPU %u: ", run->sites[i].cpu);
		print_books(&run->sites[i]);
	}
	if (total->flags & PMUSAMPLE_BOOKS_HAS_EVENTS)
		printf("  counted %s\n", format_value(total->events, trigger->event.unit).text);
	if (session_books_rates(run, trigger, &rates))
		printf("  throttled %s, for %s: asked for %.0f Hz, reached %.0f Hz\n",
		       format_times(total->throttle_episodes).text,
		       format_duration(total->throttle_duration).text, rates.asked, rates.reached);
}

static void print_count(const struct count *count)
{
	printf("%s (enabled %s, running %s)", format_value(count->value, count->unit).text,
	       format_duration(count->enabled).text, format_duration(count->running).text);
	if (count->error)
		printf("; in error: %s", trace_books_error(count->error));
	putchar('\n');
}

static void print_counters(const struct session_books *run, bool per_cpu)
{
	struct count sum;

	for (unsigned int index = 0; status_counter(run, index, &sum); index++) {
		fputs("counter ", stdout);
		text_print(stdout, sum.name);
		fputs(": ", stdout);
		print_count(&sum);
		for (int i = 0; per_cpu && i < run->count_count; i++) {
			if (run->counts[i].counter != index)
				continue;
			printf("    CPU %u: ", run->counts[i].cpu);
			print_count(&run->counts[i]);
		}
	}
}

void status_print(const struct status *status, bool per_cpu)
{
	const struct session_books *run = &status->run;

	status_print_session(&run->session);
	for (int i = 0; i < status->action_count; i++)
		print_action(&status->actions[i]);
	for (int i = 0; i < run->trigger_count; i++) {
		print_trigger(&run->triggers[i]);
		print_trigger_run(run, &run->triggers[i], per_cpu);
	}
	print_counters(run, per_cpu);
	if (run->session.lifecycle_lost)
		printf("lost %s records of threads and maps\n",
		       format_count(run->session.lifecycle_lost).text);
	if (run->totals.total.lost[PMUSAMPLE_LOST_BUDGET])
		printf("backed off at the budget, %u%% of a CPU\n", status->module.budget);
	printf("memory: all sessions use %s of %s\n", format_size(status->module.memory_used).text,
	       format_size(status->module.memory_limit).text);
}
