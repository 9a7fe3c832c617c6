// SPDX-License-Identifier: GPL-2.0-only
#include "format/names.h"
#include "format/samplers/table.h"
#include "output/books.h"
#include "output/status.h"

static void put_if(struct fields *fields, const char *key, uint64_t value, bool known)
{
	if (known)
		fields_uint(fields, key, value);
	else
		fields_null(fields, key);
}

static void put_nonempty(struct fields *fields, const char *key, const char *value)
{
	fields_string(fields, key, *value ? value : NULL);
}

static void put_error(struct fields *fields, uint32_t error)
{
	fields_nonzero(fields, "error", error);
	fields_string(fields, "message", error ? trace_books_error(error) : NULL);
}

static void put_books(struct fields *fields, const struct pmusample_books *books)
{
	fields_uint(fields, "fired", books->fired);
	fields_uint(fields, "delivered", books->delivered);
	fields_uint(fields, "filtered", trace_books_filtered(books));
	fields_uint(fields, "lost", trace_books_lost(books));
	fields_uint(fields, "pending", books->pending);
	books_put_reasons(fields, books, true);
	fields_uint(fields, "throttled", books->throttle_episodes);
	fields_uint(fields, "throttled_time", books->throttle_duration);
	put_error(fields, books->error);
}

static void open_session(struct fields *fields, const struct session *session)
{
	fields_open(fields, NULL, '{');
	fields_string(fields, "type", "status");
	put_nonempty(fields, "session", session->name);
	put_if(fields, "owner", session->owner, !session->name[0]);
	fields_string(fields, "state", status_state_name(session));
	fields_bool(fields, "flight", session->flags & PMUSAMPLE_SESSION_FLIGHT);
	fields_bool(fields, "frozen", session->flags & PMUSAMPLE_SESSION_FROZEN);
	fields_bool(fields, "reader", session->flags & PMUSAMPLE_SESSION_HAS_READER);
	fields_bool(fields, "unread", session->flags & PMUSAMPLE_SESSION_UNREAD);
	fields_nonzero(fields, "ring_size", session->ring_size);
	put_if(fields, "duration", session->duration, session->ring_size);
	fields_uint(fields, "lifecycle_lost", session->lifecycle_lost);
}

void status_print_session_json(const struct session *session)
{
	struct fields fields = { stdout, .json = true };

	open_session(&fields, session);
	fields_close(&fields, '}');
}

static void put_action(struct fields *fields, const struct action *action)
{
	fields_open(fields, NULL, '{');
	fields_uint(fields, "action", action->id);
	fields_hex(fields, "tag", action->tag);
	fields_open(fields, "samplers", '[');
	for (unsigned int type = 0; type < 64; type++)
		if (action->samplers >> type & 1 && sampler_name(type))
			fields_string(fields, NULL, sampler_name(type));
	fields_close(fields, ']');
	fields_open(fields, "ids", '[');
	for (unsigned int i = 0; i < action->id_count; i++)
		fields_nonzero(fields, NULL, action->ids[i]);
	fields_close(fields, ']');
	fields_string(fields, "filter", trace_filter_name(action->filter));
	put_nonempty(fields, "cgroup", action->cgroup);
	fields_bool(fields, "from_exec", action->flags & PMUSAMPLE_ACTION_FROM_EXEC);
	fields_bool(fields, "freeze", action->flags & PMUSAMPLE_ACTION_FREEZE);
	fields_bool(fields, "tables", action->flags & PMUSAMPLE_ACTION_TABLES);
	fields_uint(fields, "kstack_depth", action->kstack_depth);
	fields_uint(fields, "ustack_depth", action->ustack_depth);
	fields_uint(fields, "stackcopy_size", action->stackcopy_size);
	fields_hex(fields, "branch_filter", action->branch_filter);
	fields_close(fields, '}');
}

static void put_trigger_books(struct fields *fields, const struct pmusample_books *books)
{
	put_books(fields, books);
	put_if(fields, "events", books->events, books->flags & PMUSAMPLE_BOOKS_HAS_EVENTS);
}

static void put_trigger_run(struct fields *fields, const struct session_books *run,
			    const struct trigger *trigger)
{
	struct rates rates = {};
	bool throttled = session_books_rates(run, trigger, &rates);

	put_trigger_books(fields, &run->totals.triggers[trigger->id]);
	put_if(fields, "rate_asked", (uint64_t)(rates.asked + 0.5), throttled);
	put_if(fields, "rate_reached", (uint64_t)(rates.reached + 0.5), throttled);
	fields_open(fields, "per_cpu", '[');
	for (int i = 0; i < run->site_count; i++) {
		if (run->sites[i].trigger != trigger->id)
			continue;
		fields_open(fields, NULL, '{');
		fields_uint(fields, "cpu", run->sites[i].cpu);
		put_trigger_books(fields, &run->sites[i]);
		fields_close(fields, '}');
	}
	fields_close(fields, ']');
}

static void put_trigger(struct fields *fields, const struct session_books *run,
			const struct trigger *trigger)
{
	const struct event *event = &trigger->event;

	fields_open(fields, NULL, '{');
	fields_uint(fields, "trigger_id", trigger->id);
	put_nonempty(fields, "trigger", event->name);
	fields_string(fields, "kind", trigger_kind(event->kind)->name);
	fields_string(fields, "unit", trace_unit_name(event->unit));
	fields_uint(fields, "action", trigger->action);
	fields_nonzero(fields, "period", event->period);
	fields_nonzero(fields, "frequency", event->frequency);
	fields_uint(fields, "min_gap", trigger->min_gap);
	fields_bool(fields, "jitter", event->flags & PMUSAMPLE_EVENT_JITTER);
	put_nonempty(fields, "cpus", trigger->cpus);
	put_trigger_run(fields, run, trigger);
	fields_close(fields, '}');
}

static void put_count(struct fields *fields, const struct count *count)
{
	fields_uint(fields, "value", count->value);
	fields_uint(fields, "enabled", count->enabled);
	fields_uint(fields, "running", count->running);
	put_error(fields, count->error);
}

static void put_counter(struct fields *fields, const struct session_books *run,
			const struct count *sum)
{
	fields_open(fields, NULL, '{');
	fields_uint(fields, "index", sum->counter);
	put_nonempty(fields, "counter", sum->name);
	fields_string(fields, "unit", trace_unit_name(sum->unit));
	put_count(fields, sum);
	fields_open(fields, "per_cpu", '[');
	for (int i = 0; i < run->count_count; i++) {
		if (run->counts[i].counter != sum->counter)
			continue;
		fields_open(fields, NULL, '{');
		fields_uint(fields, "cpu", run->counts[i].cpu);
		put_count(fields, &run->counts[i]);
		fields_close(fields, '}');
	}
	fields_close(fields, ']');
	fields_close(fields, '}');
}

void status_print_json(const struct status *status)
{
	struct fields fields = { stdout, .json = true };
	const struct session_books *run = &status->run;
	struct count sum;

	open_session(&fields, &run->session);
	fields_uint(&fields, "budget", status->module.budget);
	fields_uint(&fields, "memory_used", status->module.memory_used);
	fields_uint(&fields, "memory_limit", status->module.memory_limit);
	put_books(&fields, &run->totals.total);
	fields_open(&fields, "actions", '[');
	for (int i = 0; i < status->action_count; i++)
		put_action(&fields, &status->actions[i]);
	fields_close(&fields, ']');
	fields_open(&fields, "triggers", '[');
	for (int i = 0; i < run->trigger_count; i++)
		put_trigger(&fields, run, &run->triggers[i]);
	fields_close(&fields, ']');
	fields_open(&fields, "counters", '[');
	for (unsigned int i = 0; status_counter(run, i, &sum); i++)
		put_counter(&fields, run, &sum);
	fields_close(&fields, ']');
	fields_close(&fields, '}');
}
