// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "format/samplers/table.h"
#include "format/triggers.h"
#include "output/books.h"
#include "output/script.h"
#include "util/util.h"

static const char *const event_flags[] = { "exclude_user", "exclude_kernel", "jitter", NULL };

void script_time(struct script *script, const char *key, uint64_t time)
{
	fields_int(&script->fields, key, trace_time(trace_reader_config(script->reader), time));
}

void script_seconds(FILE *out, int64_t time)
{
	unsigned long long size = time < 0 ? -(uint64_t)time : (uint64_t)time;

	fprintf(out, "%s%llu.%09llu", time < 0 ? "-" : "", size / NSEC_PER_SEC, size % NSEC_PER_SEC);
}

static void begin(struct fields *fields, const char *type, int64_t time)
{
	fields_open(fields, NULL, '{');
	if (fields->json) {
		fields_string(fields, "type", type);
		fields_int(fields, "time", time);
		return;
	}
	fputs("# ", fields->out);
	script_seconds(fields->out, time);
	fprintf(fields->out, " %s: ", type);
}

static void put_bytes(struct fields *fields, const char *key, const uint8_t *bytes, size_t size)
{
	char text[2 * TRACE_BUILD_ID_SIZE + 1];
	bool any = false;

	for (size_t i = 0; i < size; i++) {
		sprintf(text + 2 * i, "%02x", bytes[i]);
		any = any || bytes[i];
	}
	fields_string(fields, key, any ? text : NULL);
}

static void put_header(struct script *script, const void *record)
{
	static const char *const flags[] = { "flight", "continued", "no_new_maps", NULL };
	const struct pmusample_header_record *header = record;
	struct fields *fields = &script->fields;

	fields_uint(fields, "version", header->version);
	fields_word(fields, "machine", trace_machine_name(header->machine), header->machine);
	fields_string(fields, "release", header->release);
	put_bytes(fields, "boot_id", header->boot_id, sizeof(header->boot_id));
	fields_string(fields, "session", *header->session ? header->session : NULL);
	fields_uint(fields, "cpus", header->cpus);
	fields_uint(fields, "page_size", header->page_size);
	fields_uint(fields, "ring_size", header->ring_size);
	fields_uint(fields, "monotonic", header->record.time);
	fields_uint(fields, "realtime", header->realtime);
	fields_uint(fields, "boottime", header->boottime);
	fields_flags(fields, "flags", header->record.flags, flags);
}

static void put_action(struct script *script, const void *record)
{
	static const char *const flags[] = { "from_exec", "freeze", "tables", NULL };
	const struct pmusample_action_record *action = record;
	struct fields *fields = &script->fields;

	fields_uint(fields, "action", action->id);
	fields_hex(fields, "tag", action->tag);
	fields_word(fields, "filter", trace_filter_name(action->filter), action->filter);
	fields_uint(fields, "kstack_depth", action->kstack_depth);
	fields_uint(fields, "ustack_depth", action->ustack_depth);
	fields_uint(fields, "stackcopy_size", action->stackcopy_size);
	fields_hex(fields, "branch_filter", action->branch_filter);
	fields_flags(fields, "flags", action->record.flags, flags);
	fields_open(fields, "samplers", '[');
	for (unsigned int type = 0; type < 64; type++)
		if (action->samplers >> type & 1)
			fields_word(fields, NULL, sampler_name(type), type);
	fields_close(fields, ']');
}

/* Null for id 0. The decoder has checked the rest. */
static void put_trigger_name(struct script *script, unsigned int id)
{
	const struct trace_config *config = trace_reader_config(script->reader);

	fields_string(&script->fields, "trigger", id ? config->triggers[id].name : NULL);
	fields_nonzero(&script->fields, "trigger_id", id);
}

static void put_trigger(struct script *script, const void *record)
{
	const struct pmusample_trigger_record *trigger = record;
	struct fields *fields = &script->fields;

	put_trigger_name(script, trigger->id);
	fields_uint(fields, "action", trigger->action);
	fields_word(fields, "kind", trigger_kind(trigger->kind)->name, trigger->kind);
	fields_word(fields, "unit", trace_unit_name(trigger->unit), trigger->unit);
	fields_nonzero(fields, "period", trigger->period);
	fields_nonzero(fields, "frequency", trigger->frequency);
	fields_uint(fields, "min_gap", trigger->min_gap);
	fields_flags(fields, "flags", trigger->record.flags, event_flags);
}

static void put_counter(struct script *script, const void *record)
{
	const struct pmusample_counter_record *counter = record;
	struct fields *fields = &script->fields;

	fields_string(fields, "counter", counter->name);
	fields_uint(fields, "index", counter->index);
	fields_word(fields, "unit", trace_unit_name(counter->unit), counter->unit);
	fields_flags(fields, "flags", counter->record.flags, event_flags);
}

static void put_thread(struct script *script, const void *record)
{
	static const char *const flags[] = { "kernel", "idle", "exited", NULL };
	const struct pmusample_thread_record *thread = record;
	struct fields *fields = &script->fields;
	char comm[PMUSAMPLE_COMM_SIZE + 1] = {};

	fields_uint(fields, "pid", thread->pid);
	fields_uint(fields, "tid", thread->tid);
	fields_string(fields, "comm", memcpy(comm, thread->comm, sizeof(thread->comm)));
	fields_nonzero(fields, "ns_pid", thread->ns_pid);
	fields_nonzero(fields, "ns_tid", thread->ns_tid);
	fields_nonzero(fields, "parent_pid", thread->parent_pid);
	fields_nonzero(fields, "parent_tid", thread->parent_tid);
	script_time(script, "start_time", thread->start_time);
	fields_flags(fields, "flags", thread->record.flags, flags);
}

static void put_map(struct script *script, const void *record)
{
	static const char *const flags[] = { "file", "module", "plain_elf", "generated", NULL };
	const struct pmusample_map_record *map = record;
	const char *path = record + map->path_offset;
	struct fields *fields = &script->fields;

	fields_uint(fields, "pid", map->pid);
	fields_hex(fields, "start", map->start);
	fields_uint(fields, "size", map->size);
	fields_hex(fields, "offset", map->offset);
	fields_string(fields, "file", *path ? path : NULL);
	fields_flags(fields, "flags", map->record.flags, flags);
	fields->unknown = !(map->record.flags & PMUSAMPLE_MAP_FILE);
	put_bytes(fields, "build_id", map->build_id, map->build_id_size);
	fields_uint(fields, "device", map->device);
	fields_uint(fields, "inode", map->inode);
	fields_uint(fields, "file_size", map->file_size);
	fields_int(fields, "mtime", map->mtime);
	fields_int(fields, "ctime", map->ctime);
}

static void put_unmap(struct script *script, const void *record)
{
	const struct pmusample_unmap_record *unmap = record;

	fields_uint(&script->fields, "pid", unmap->pid);
	fields_hex(&script->fields, "start", unmap->start);
	fields_uint(&script->fields, "size", unmap->size);
}

static void put_symbol(struct script *script, const void *record)
{
	const struct pmusample_symbol_record *symbol = record;
	struct fields *fields = &script->fields;

	fields_hex(fields, "start", symbol->start);
	fields_uint(fields, "size", symbol->size);
	fields_string(fields, "sym", record + symbol->name_offset);
	fields_string(fields, "module", record + symbol->module_offset);
	fields_bool(fields, "gone", symbol->record.flags & PMUSAMPLE_SYMBOL_GONE);
}

static void put_lifecycle_lost(struct script *script, const void *record)
{
	const struct pmusample_lifecycle_lost_record *lost = record;

	fields_uint(&script->fields, "count", lost->count);
	fields_bool(&script->fields, "census", lost->record.flags & PMUSAMPLE_LIFECYCLE_CENSUS);
}

static void put_lost(struct script *script, const void *record)
{
	const struct pmusample_lost_record *lost = record;
	struct fields *fields = &script->fields;

	fields_uint(fields, "cpu", lost->cpu);
	put_trigger_name(script, lost->trigger);
	fields_uint(fields, "count", lost->count);
	fields_word(fields, "reason", trace_lost_name(lost->reason), lost->reason);
	fields->unknown = !lost->since;
	script_time(script, "since", lost->since);
}

static void put_throttle(struct script *script, const void *record)
{
	const struct pmusample_throttle_record *throttle = record;

	fields_uint(&script->fields, "cpu", throttle->cpu);
	put_trigger_name(script, throttle->trigger);
	fields_uint(&script->fields, "episodes", throttle->episodes);
	fields_uint(&script->fields, "duration", throttle->duration);
}

static void put_error(struct script *script, const void *record)
{
	const struct trace_config *config = trace_reader_config(script->reader);
	const struct pmusample_error_record *error = record;
	struct fields *fields = &script->fields;

	fields_uint(fields, "cpu", error->cpu);
	put_trigger_name(script, error->trigger);
	fields_string(fields, "counter",
		      error->trigger ? NULL : config->counters[error->counter].name);
	fields_uint(fields, "error", error->error);
	fields_string(fields, "message", strerror((int)error->error));
}

static void put_cpu(struct script *script, const void *record)
{
	const struct pmusample_cpu_record *cpu = record;

	fields_uint(&script->fields, "cpu", cpu->cpu);
	fields_bool(&script->fields, "online", cpu->online);
}

static void put_mark(struct script *script, const void *record)
{
	const struct pmusample_mark_record *mark = record;

	fields_uint(&script->fields, "cpu", mark->cpu);
	fields_uint(&script->fields, "pid", mark->pid);
	fields_uint(&script->fields, "tid", mark->tid);
	fields_hex(&script->fields, "value", mark->value);
}

static const struct {
	const char *name;
	void (*put)(struct script *script, const void *record);
} types[] = {
	[PMUSAMPLE_RECORD_HEADER]		= { "header", put_header },
	[PMUSAMPLE_RECORD_ACTION]		= { "action", put_action },
	[PMUSAMPLE_RECORD_TRIGGER]		= { "trigger", put_trigger },
	[PMUSAMPLE_RECORD_COUNTER]		= { "counter", put_counter },
	[PMUSAMPLE_RECORD_THREAD]		= { "thread", put_thread },
	[PMUSAMPLE_RECORD_FORK]			= { "fork", put_thread },
	[PMUSAMPLE_RECORD_EXEC]			= { "exec", put_thread },
	[PMUSAMPLE_RECORD_RENAME]		= { "rename", put_thread },
	[PMUSAMPLE_RECORD_EXIT]			= { "exit", put_thread },
	[PMUSAMPLE_RECORD_MAP]			= { "map", put_map },
	[PMUSAMPLE_RECORD_LIFECYCLE_LOST]	= { "lifecycle_lost", put_lifecycle_lost },
	[PMUSAMPLE_RECORD_LOST]			= { "lost", put_lost },
	[PMUSAMPLE_RECORD_THROTTLE]		= { "throttle", put_throttle },
	[PMUSAMPLE_RECORD_ERROR]		= { "error", put_error },
	[PMUSAMPLE_RECORD_CPU]			= { "cpu", put_cpu },
	[PMUSAMPLE_RECORD_MARK]			= { "mark", put_mark },
	[PMUSAMPLE_RECORD_UNMAP]		= { "unmap", put_unmap },
	[PMUSAMPLE_RECORD_SYMBOL]		= { "symbol", put_symbol },
};

void script_event(struct script *script, const struct trace_event *event)
{
	if (event->sample) {
		script_sample(script, event);
	} else if (event->type < ARRAY_SIZE(types) && types[event->type].put) {
		begin(&script->fields, types[event->type].name, event->time);
		types[event->type].put(script, event->record);
		fields_close(&script->fields, '}');
	}
}

static void put_totals(struct fields *fields, const struct pmusample_books *books, bool complete)
{
	fields->unknown = !complete;
	fields_uint(fields, "fired", books->fired);
	fields->unknown = false;
	fields_uint(fields, "delivered", books->delivered);
	fields->unknown = !complete;
	fields_uint(fields, "filtered", trace_books_filtered(books));
	fields->unknown = false;
	fields_uint(fields, "lost", trace_books_lost(books));
	fields_uint(fields, "throttled", books->throttle_episodes);
	fields_uint(fields, "throttled_time", books->throttle_duration);
}

static void put_trigger_books(struct script *script, const struct pmusample_books *books,
			      bool complete)
{
	struct fields *fields = &script->fields;

	fields_open(fields, fields->json ? NULL : "books", '{');
	put_trigger_name(script, books->trigger);
	put_totals(fields, books, complete);
	books_put_reasons(fields, books, complete);
	fields_nonzero(fields, "error", books->error);
	fields->unknown = !(books->flags & PMUSAMPLE_BOOKS_HAS_EVENTS);
	fields_uint(fields, "events", books->events);
	fields_close(fields, '}');
}

void script_summary(struct script *script)
{
	const struct trace_books *books = trace_reader_books(script->reader);
	struct fields *fields = &script->fields;

	begin(fields, "summary", trace_time(trace_reader_config(script->reader), books->end));
	put_totals(fields, &books->total, books->complete);
	fields_bool(fields, "complete", books->complete);
	fields_uint(fields, "lifecycle_lost", books->lifecycle_lost);
	fields->unknown = !books->complete;
	fields_bool(fields, "running", books->running);
	script_time(script, "begin", books->begin);
	fields->unknown = false;
	if (fields->json) {
		books_put_reasons(fields, &books->total, books->complete);
		fields_open(fields, "triggers", '[');
	}
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		if (books->triggers[id].trigger)
			put_trigger_books(script, &books->triggers[id], books->complete);
	if (fields->json)
		fields_close(fields, ']');
	fields_close(fields, '}');
}
