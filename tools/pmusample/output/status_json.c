// SPDX-License-Identifier: GPL-2.0-only
/* Every object opens with a key of its own, so that each of the rest can lead with a comma. */
#include <inttypes.h>
#include <stdio.h>

#include "format/names.h"
#include "format/samplers/table.h"
#include "format/triggers.h"
#include "output/status.h"
#include "util/text.h"

static void put_number(const char *key, uint64_t value)
{
	printf(",\"%s\":%" PRIu64, key, value);
}

static void put_if(const char *key, uint64_t value, bool known)
{
	if (known)
		put_number(key, value);
	else
		printf(",\"%s\":null", key);
}

static void put_bool(const char *key, bool value)
{
	printf(",\"%s\":%s", key, value ? "true" : "false");
}

static void put_string(const char *key, const char *value)
{
	printf(",\"%s\":", key);
	text_print_json(stdout, value && *value ? value : NULL);
}

static void put_reasons(const char *key, const __u64 *counts, const char *(*name)(unsigned int))
{
	printf(",\"%s\":{", key);
	for (unsigned int i = 0; name(i); i++)
		printf("%s\"%s\":%" PRIu64, i ? "," : "", name(i), (uint64_t)counts[i]);
	putchar('}');
}

static void put_error(uint32_t error)
{
	put_if("error", error, error);
	put_string("message", error ? account_error(error) : NULL);
}

static void put_books(const struct pmusample_books *books)
{
	put_number("fired", books->fired);
	put_number("delivered", books->delivered);
	put_number("filtered", trace_books_filtered(books));
	put_number("lost", trace_books_lost(books));
	put_number("pending", books->pending);
	put_reasons("filtered_by", books->filtered, trace_filtered_name);
	put_reasons("lost_by", books->lost, trace_lost_name);
	put_number("throttled", books->throttle_episodes);
	put_number("throttled_time", books->throttle_duration);
	put_error(books->error);
}

static void open_session(const struct session *session)
{
	fputs("{\"type\":\"status\"", stdout);
	put_string("session", session->name);
	put_if("owner", session->owner, !session->name[0]);
	put_string("state", status_state_name(session));
	put_bool("flight", session->flags & PMUSAMPLE_SESSION_FLIGHT);
	put_bool("frozen", session->flags & PMUSAMPLE_SESSION_FROZEN);
	put_bool("reader", session->flags & PMUSAMPLE_SESSION_HAS_READER);
	put_bool("unread", session->flags & PMUSAMPLE_SESSION_UNREAD);
	put_if("ring_size", session->ring_size, session->ring_size);
	put_if("duration", session->duration, session->ring_size);
	put_number("lifecycle_lost", session->lifecycle_lost);
}

void status_print_session_json(const struct session *session)
{
	open_session(session);
	puts("}");
}

static void print_action(const struct action *action)
{
	const char *separator = "";

	printf("{\"action\":%u,\"tag\":\"0x%" PRIx64 "\",\"samplers\":[", action->id, action->tag);
	for (unsigned int type = 0; type < 64; type++) {
		if (!(action->samplers & 1ULL << type) || !sampler_name(type))
			continue;
		printf("%s\"%s\"", separator, sampler_name(type));
		separator = ",";
	}
	fputs("],\"ids\":[", stdout);
	for (unsigned int i = 0; i < action->id_count; i++)
		printf(action->ids[i] ? "%s%u" : "%snull", i ? "," : "", action->ids[i]);
	putchar(']');
	put_string("filter", trace_filter_name(action->filter));
	put_string("cgroup", action->cgroup);
	put_bool("from_exec", action->flags & PMUSAMPLE_ACTION_FROM_EXEC);
	put_bool("freeze", action->flags & PMUSAMPLE_ACTION_FREEZE);
	put_number("kstack_depth", action->kstack_depth);
	put_number("ustack_depth", action->ustack_depth);
	put_number("stackcopy_size", action->stackcopy_size);
	printf(",\"branch_filter\":\"0x%x\"}", action->branch_filter);
}

static void put_trigger_run(const struct account *account, const struct trigger *trigger)
{
	const struct pmusample_books *total = &account->totals.triggers[trigger->id];
	struct rates rates = {};
	bool throttled = account_rates(account, trigger, &rates);
	const char *separator = "";

	put_books(total);
	put_if("events", total->events, total->flags & PMUSAMPLE_BOOKS_HAS_EVENTS);
	put_if("rate_asked", (uint64_t)(rates.asked + 0.5), throttled);
	put_if("rate_reached", (uint64_t)(rates.reached + 0.5), throttled);
	fputs(",\"per_cpu\":[", stdout);
	for (int i = 0; i < account->books_count; i++) {
		const struct pmusample_books *books = &account->books[i];

		if (books->trigger != trigger->id)
			continue;
		printf("%s{\"cpu\":%u", separator, books->cpu);
		put_books(books);
		put_if("events", books->events, books->flags & PMUSAMPLE_BOOKS_HAS_EVENTS);
		putchar('}');
		separator = ",";
	}
	putchar(']');
}

static void print_trigger(const struct account *account, const struct trigger *trigger)
{
	const struct event *event = &trigger->event;

	printf("{\"trigger_id\":%u", trigger->id);
	put_string("trigger", event->name);
	put_string("kind", trigger_kind(event->kind)->name);
	put_string("unit", trace_unit_name(event->unit));
	put_number("action", trigger->action);
	put_if("period", event->period, event->period);
	put_if("frequency", event->frequency, event->frequency);
	put_number("min_gap", trigger->min_gap);
	put_bool("jitter", event->flags & PMUSAMPLE_EVENT_JITTER);
	put_string("cpus", trigger->cpus);
	put_trigger_run(account, trigger);
	putchar('}');
}

static void put_count(const struct count *count)
{
	put_number("value", count->value);
	put_number("enabled", count->enabled);
	put_number("running", count->running);
	put_error(count->error);
}

static void print_counter(const struct account *account, const struct count *sum)
{
	const char *separator = "";

	printf("{\"index\":%u", sum->counter);
	put_string("counter", sum->name);
	put_string("unit", trace_unit_name(sum->unit));
	put_count(sum);
	fputs(",\"per_cpu\":[", stdout);
	for (int i = 0; i < account->count_count; i++) {
		if (account->counts[i].counter != sum->counter)
			continue;
		printf("%s{\"cpu\":%u", separator, account->counts[i].cpu);
		put_count(&account->counts[i]);
		putchar('}');
		separator = ",";
	}
	fputs("]}", stdout);
}

void status_print_json(const struct status *status)
{
	const struct account *account = &status->account;
	struct count sum;

	open_session(&account->session);
	put_number("budget", status->module.budget);
	put_number("memory_used", status->module.memory_used);
	put_number("memory_limit", status->module.memory_limit);
	put_books(&account->totals.total);
	fputs(",\"actions\":[", stdout);
	for (int i = 0; i < status->action_count; i++) {
		fputs(i ? "," : "", stdout);
		print_action(&status->actions[i]);
	}
	fputs("],\"triggers\":[", stdout);
	for (int i = 0; i < account->trigger_count; i++) {
		fputs(i ? "," : "", stdout);
		print_trigger(account, &account->triggers[i]);
	}
	fputs("],\"counters\":[", stdout);
	for (unsigned int i = 0; status_counter(account, i, &sum); i++) {
		fputs(i ? "," : "", stdout);
		print_counter(account, &sum);
	}
	puts("]}");
}
