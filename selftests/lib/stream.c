// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "checker.h"

enum part { HEADER, ACTIONS, TRIGGERS, COUNTERS, CENSUS, EVENTS, SUMMARY };

/* For a record with something after its structure, the size is the least. */
static const struct {
	enum part part;
	size_t size;
	bool longer;
	__u16 flags;
} layouts[] = {
	[PMUSAMPLE_RECORD_HEADER] = { HEADER, sizeof(struct pmusample_header_record), false, 0x7 },
	[PMUSAMPLE_RECORD_ACTION] = { ACTIONS, sizeof(struct pmusample_action_record), false, 0x7 },
	[PMUSAMPLE_RECORD_TRIGGER] = { TRIGGERS, sizeof(struct pmusample_trigger_record), false, 0x7 },
	[PMUSAMPLE_RECORD_COUNTER] = { COUNTERS, sizeof(struct pmusample_counter_record), false, 0x3 },
	[PMUSAMPLE_RECORD_SAMPLE] = { EVENTS, sizeof(struct pmusample_sample_record), true, 0xf },
	[PMUSAMPLE_RECORD_REPEAT] = { EVENTS, sizeof(struct pmusample_repeat_record), false, 0 },
	[PMUSAMPLE_RECORD_THREAD] = { CENSUS, sizeof(struct pmusample_thread_record), false, 0x7 },
	[PMUSAMPLE_RECORD_FORK] = { EVENTS, sizeof(struct pmusample_thread_record), false, 0x7 },
	[PMUSAMPLE_RECORD_EXEC] = { EVENTS, sizeof(struct pmusample_thread_record), false, 0x7 },
	[PMUSAMPLE_RECORD_RENAME] = { EVENTS, sizeof(struct pmusample_thread_record), false, 0x7 },
	[PMUSAMPLE_RECORD_EXIT] = { EVENTS, sizeof(struct pmusample_thread_record), false, 0x7 },
	[PMUSAMPLE_RECORD_MAP] = { CENSUS, sizeof(struct pmusample_map_record), true, 0xf },
	[PMUSAMPLE_RECORD_LIFECYCLE_LOST] = { CENSUS, sizeof(struct pmusample_lifecycle_lost_record),
					      false, 0x1 },
	[PMUSAMPLE_RECORD_LOST] = { EVENTS, sizeof(struct pmusample_lost_record), false, 0 },
	[PMUSAMPLE_RECORD_THROTTLE] = { EVENTS, sizeof(struct pmusample_throttle_record), false, 0 },
	[PMUSAMPLE_RECORD_ERROR] = { EVENTS, sizeof(struct pmusample_error_record), false, 0 },
	[PMUSAMPLE_RECORD_CPU] = { EVENTS, sizeof(struct pmusample_cpu_record), false, 0 },
	[PMUSAMPLE_RECORD_MARK] = { EVENTS, sizeof(struct pmusample_mark_record), false, 0 },
	[PMUSAMPLE_RECORD_SUMMARY] = { SUMMARY, sizeof(struct pmusample_summary_record), true, 0x1 },
	[PMUSAMPLE_RECORD_UNMAP] = { EVENTS, sizeof(struct pmusample_unmap_record), false, 0 },
	[PMUSAMPLE_RECORD_SYMBOL] = { EVENTS, sizeof(struct pmusample_symbol_record), true, 0x1 },
	[PMUSAMPLE_RECORD_WAKING] = { EVENTS, sizeof(struct pmusample_sample_record), true, 0x8 },
	[PMUSAMPLE_RECORD_CODE] = { EVENTS, sizeof(struct pmusample_code_record), true, 0 },
};

struct checker {
	struct stream *stream;
	struct names *names;
	enum part part;
	__u64 time, lifecycle_lost;
	size_t sample_capacity;
	/* The books as the records add up, by CPU and trigger. */
	struct pmusample_books (*counted)[PMUSAMPLE_MAX_TRIGGERS + 1];
};

void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
	if (!bytes->data || bytes->size + size > bytes->capacity) {
		bytes->capacity = 2 * (bytes->size + size) + 1;
		bytes->data = resize(bytes->data, bytes->capacity);
	}
	memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

void require_zero(const void *data, size_t size, const char *what)
{
	for (size_t i = 0; i < size; i++)
		require(!((const char *)data)[i], "the padding of %s is not zero", what);
}

void require_padded(const char *string, size_t size, const char *what)
{
	size_t length = strnlen(string, size);

	require(length < size, "%s has no NUL", what);
	require_zero(string + length, size - length, what);
}

void require_unpoisoned(const void *data, size_t size, const char *what, int type)
{
	for (size_t i = 0; i < size / sizeof(__u32); i++)
		require(((const __u32 *)data)[i] != POISON * 0x01010101U,
			"byte %zu of %s %d was never written", i * sizeof(__u32), what, type);
}

static struct pmusample_books *counted(struct checker *checker, int cpu, int trigger)
{
	require_between(cpu, 0, checker->stream->header->cpus - 1);
	require(trigger <= PMUSAMPLE_MAX_TRIGGERS && checker->stream->triggers[trigger],
		"the stream has no trigger %d", trigger);
	return &checker->counted[cpu][trigger];
}

static void check_header(struct checker *checker, const struct pmusample_header_record *header)
{
	require(!memcmp(header->magic, PMUSAMPLE_MAGIC, sizeof(header->magic)), "a wrong magic");
	require_equal(header->byte_order, PMUSAMPLE_BYTE_ORDER);
	require_equal(header->version, PMUSAMPLE_FORMAT_VERSION);
	require_between(header->cpus, 1, 1 << 16);
	require_padded(header->release, sizeof(header->release), "the release");
	require_padded(header->session, sizeof(header->session), "the session's name");
	checker->stream->header = header;
	checker->time = header->record.time;
	checker->counted = allocate(header->cpus * sizeof(*checker->counted));
}

static void check_action(struct stream *stream, const struct pmusample_action_record *action)
{
	require_between(action->id, 1, PMUSAMPLE_MAX_ACTIONS);
	require(!stream->actions[action->id], "two actions %u", action->id);
	stream->actions[action->id] = action;
}

static void check_trigger(struct stream *stream, const struct pmusample_trigger_record *trigger)
{
	require_between(trigger->id, 1, PMUSAMPLE_MAX_TRIGGERS);
	require(!stream->triggers[trigger->id], "two triggers %u", trigger->id);
	require(trigger->action <= PMUSAMPLE_MAX_ACTIONS && stream->actions[trigger->action],
		"the stream has no action %u", trigger->action);
	require_padded(trigger->name, sizeof(trigger->name), "a trigger's name");
	stream->triggers[trigger->id] = trigger;
}

static void check_counter(struct stream *stream, const struct pmusample_counter_record *counter)
{
	require_equal(counter->index, stream->counter_count);
	require_between(counter->index, 0, PMUSAMPLE_MAX_COUNTERS - 1);
	require_padded(counter->name, sizeof(counter->name), "a counter's name");
	stream->counters[stream->counter_count++] = counter;
}

static struct sample *add_sample(struct checker *checker, struct sample sample)
{
	struct stream *stream = checker->stream;

	counted(checker, sample.cpu, sample.trigger)->delivered++;
	if (!stream->samples || stream->sample_count == checker->sample_capacity) {
		checker->sample_capacity = 2 * checker->sample_capacity + 64;
		stream->samples = resize(stream->samples, checker->sample_capacity * sizeof(sample));
	}
	stream->samples[stream->sample_count] = sample;
	return &stream->samples[stream->sample_count++];
}

static void check_names(struct checker *checker, struct sample *sample)
{
	const struct stream *stream = checker->stream;
	__u32 filter = stream->actions[sample->action]->filter;

	require(names_resolve(checker->names, sample),
		"thread %d/%d \"%s\" is named as %u/%u \"%s\" by a record of type %d, %lld ns before",
		sample->pid, sample->tid, sample->thread ? sample->thread->comm : "",
		sample->name->pid, sample->name->tid, sample->name->comm, sample->name->record.type,
		sample->time - sample->name->record.time);
	if (stream->forgetful)
		return;
	require(sample->name, "no record names thread %d/%d \"%s\" before its sample by trigger %d",
		sample->pid, sample->tid, sample->thread ? sample->thread->comm : "", sample->trigger);
	/* Strangers may move their code with mremap(2), of which the kernel tells nobody. */
	if (filter != PMUSAMPLE_FILTER_NONE && sample->mode == PMUSAMPLE_MODE_USER &&
	    !(stream->header->record.flags & PMUSAMPLE_HEADER_NO_NEW_MAPS))
		require(sample->map,
			"no map of process %d \"%s\" holds %#llx, %llu ns into a run with flags %#x",
			sample->pid, sample->name->comm, sample->ip,
			sample->time - stream->header->record.time, stream->header->record.flags);
}

static void check_sample(struct checker *checker, const struct pmusample_sample_record *record)
{
	struct stream *stream = checker->stream;
	struct sample *sample = add_sample(checker, (struct sample){
		.time = record->record.time, .period = record->period, .ip = record->ip,
		.pid = record->pid, .tid = record->tid, .cpu = record->cpu,
		.trigger = record->trigger, .action = record->action, .mode = record->mode,
		.state = record->state, .flags = record->record.flags,
	});

	require_equal(record->padding, 0);
	require_equal(record->action, stream->triggers[record->trigger]->action);
	require_between(record->mode, PMUSAMPLE_MODE_KERNEL, PMUSAMPLE_MODE_USER);
	require_between(record->state, PMUSAMPLE_THREAD_RUNNING, PMUSAMPLE_THREAD_STOPPED);
	require(record->period, "a sample of trigger %d weighs nothing", record->trigger);
	if (!(sample->flags & PMUSAMPLE_SAMPLE_NO_IP))
		require(record->ip >> 63 == (record->mode == PMUSAMPLE_MODE_KERNEL),
			"%#llx is no address of mode %d (trigger %d)", record->ip, record->mode,
			record->trigger);
	sections_check(stream, &record->record, sample);
	check_names(checker, sample);
	*names_last_sample(checker->names, sample->tid, sample->trigger) = stream->sample_count;
}

static void check_repeat(struct checker *checker, const struct pmusample_repeat_record *record)
{
	struct stream *stream = checker->stream;
	struct sample sample;
	size_t last;

	counted(checker, record->cpu, record->trigger);
	require_equal(record->padding, 0);
	require_equal(stream->triggers[record->trigger]->kind, PMUSAMPLE_KIND_WALL);
	require(!(stream->header->record.flags & PMUSAMPLE_HEADER_FLIGHT), "a repeat in a dump");
	last = *names_last_sample(checker->names, record->tid, record->trigger);
	require(last, "a repeat of thread %u, which has no sample in this stream", record->tid);
	sample = stream->samples[last - 1];
	require_equal(record->observed, sample.time);
	sample.time = record->record.time;
	sample.cpu = record->cpu;
	sample.repeat = true;
	add_sample(checker, sample);
}

static void check_map(struct checker *checker, const struct pmusample_map_record *map)
{
	require_between(map->path_offset, sizeof(*map), map->record.length - 1);
	require_padded(map_path(map), map->record.length - map->path_offset, "a path");
	require_between(map->build_id_size, 0, sizeof(map->build_id));
	require_zero(map->build_id + map->build_id_size, sizeof(map->build_id) - map->build_id_size,
		     "a build id");
	require(map->size, "an empty map");
	names_map(checker->names, map);
}

static void check_lost(struct checker *checker, const struct pmusample_lost_record *lost)
{
	require_equal(lost->padding, 0);
	require(lost->count, "a loss of nothing");
	require_between(lost->reason, PMUSAMPLE_LOST_FULL, PMUSAMPLE_LOST_FROZEN);
	require_between(lost->since, 0, lost->record.time);
	counted(checker, lost->cpu, lost->trigger)->lost[lost->reason] += lost->count;
}

static void check_throttle(struct checker *checker, const struct pmusample_throttle_record *record)
{
	struct pmusample_books *books = counted(checker, record->cpu, record->trigger);

	require_zero(record->padding, sizeof(record->padding), "a throttle record");
	books->throttle_episodes += record->episodes;
	books->throttle_duration += record->duration;
}

static void check_books(struct checker *checker, const struct pmusample_books *summary)
{
	struct pmusample_books *records = counted(checker, summary->cpu, summary->trigger);
	struct pmusample_books total = {};

	books_add(&total, summary);
	require_equal(summary->pending, 0);
	require_equal(summary->delivered, records->delivered);
	for (int reason = 0; reason < PMUSAMPLE_LOST_SLOTS; reason++)
		require(summary->lost[reason] == records->lost[reason],
			"trigger %d lost %llu for reason %d by the summary, but %llu by the records",
			summary->trigger, summary->lost[reason], reason, records->lost[reason]);
	require_equal(summary->throttle_episodes, records->throttle_episodes);
	require_equal(summary->throttle_duration, records->throttle_duration);
	memset(records, 0, sizeof(*records));
}

static void check_summary(struct checker *checker, const struct pmusample_summary_record *summary)
{
	struct stream *stream = checker->stream;

	require(checker->counted, "a summary without a header");
	require_equal(summary->padding, 0);
	require_equal(summary->books_size, sizeof(struct pmusample_books));
	require_equal(summary->record.length,
		      summary->books_offset + summary->books_count * summary->books_size);
	require_equal(summary->lifecycle_lost, checker->lifecycle_lost);
	require_between(summary->begin, stream->header->record.time,
			stream->sample_count ? stream->samples[0].time : summary->record.time);
	stream->summary = summary;
	stream->books = (const void *)((const char *)summary + summary->books_offset);
	for (size_t i = 0; i < summary->books_count; i++)
		check_books(checker, &stream->books[i]);
	require_zero(checker->counted, stream->header->cpus * sizeof(*checker->counted),
		     "the summary, which lacks a trigger or a CPU,");
}

static void check_symbol(const struct pmusample_symbol_record *symbol)
{
	const char *bytes = (const char *)symbol;

	require_between(symbol->name_offset, sizeof(*symbol), symbol->module_offset - 2);
	require_between(symbol->module_offset, symbol->name_offset, symbol->record.length - 2);
	require_padded(bytes + symbol->name_offset, symbol->module_offset - symbol->name_offset, "a name");
	require_padded(bytes + symbol->module_offset, symbol->record.length - symbol->module_offset,
		       "a module");
}

static void check_contents(struct checker *checker, const struct pmusample_record *record)
{
	const void *any = record;

	switch (record->type) {
	case PMUSAMPLE_RECORD_HEADER:
		return check_header(checker, any);
	case PMUSAMPLE_RECORD_ACTION:
		return check_action(checker->stream, any);
	case PMUSAMPLE_RECORD_TRIGGER:
		return check_trigger(checker->stream, any);
	case PMUSAMPLE_RECORD_COUNTER:
		return check_counter(checker->stream, any);
	case PMUSAMPLE_RECORD_SAMPLE:
		return check_sample(checker, any);
	case PMUSAMPLE_RECORD_REPEAT:
		return check_repeat(checker, any);
	case PMUSAMPLE_RECORD_THREAD ... PMUSAMPLE_RECORD_EXIT:
		require_padded(((const struct pmusample_thread_record *)any)->comm,
			       PMUSAMPLE_COMM_SIZE, "a thread record's comm");
		return names_thread(checker->names, any);
	case PMUSAMPLE_RECORD_MAP:
		return check_map(checker, any);
	case PMUSAMPLE_RECORD_UNMAP:
		require_equal(((const struct pmusample_unmap_record *)any)->padding, 0);
		return names_unmap(checker->names, any);
	case PMUSAMPLE_RECORD_SYMBOL:
		return check_symbol(any);
	case PMUSAMPLE_RECORD_LIFECYCLE_LOST:
		checker->lifecycle_lost += ((const struct pmusample_lifecycle_lost_record *)any)->count;
		checker->stream->forgetful = true;
		return names_forget(checker->names);
	case PMUSAMPLE_RECORD_LOST:
		return check_lost(checker, any);
	case PMUSAMPLE_RECORD_THROTTLE:
		return check_throttle(checker, any);
	case PMUSAMPLE_RECORD_MARK:
		require_equal(((const struct pmusample_mark_record *)any)->padding, 0);
		return;
	case PMUSAMPLE_RECORD_SUMMARY:
		return check_summary(checker, any);
	}
}

static void check_frame(const struct pmusample_record *record, size_t left)
{
	int type;

	require(left >= sizeof(*record) && record->length <= left, "the stream ends in a record");
	type = record->type;
	require(type < ARRAY_SIZE(layouts) && layouts[type].size, "a record of type %d", type);
	require(record->length % 8 == 0 && record->length >= layouts[type].size &&
		(layouts[type].longer || record->length == layouts[type].size) &&
		(record->length <= PMUSAMPLE_MAX_RECORD || type == PMUSAMPLE_RECORD_SUMMARY),
		"a record of type %d has %u bytes", type, record->length);
	require(!(record->flags & ~layouts[type].flags), "a record of type %d has the flags %#x",
		type, record->flags);
	require_unpoisoned(record, type == PMUSAMPLE_RECORD_SAMPLE ? layouts[type].size :
			   record->length, "record", type);
}

static void check_order(struct checker *checker, const struct pmusample_record *record)
{
	enum part part = layouts[record->type].part;

	require(!checker->stream->header == (part == HEADER), "the header is not first and alone");
	require(checker->part != SUMMARY, "a record of type %d after the summary", record->type);
	if (part == CENSUS && checker->part == EVENTS)
		part = EVENTS;
	require(part >= checker->part, "a record of type %d comes too late", record->type);
	checker->part = part;
	if (part < EVENTS)
		return;
	require(record->time >= checker->time, "time goes back by %llu ns at a record of type %d",
		checker->time - record->time, record->type);
	checker->time = record->time;
}

static struct stream *decode(struct bytes bytes)
{
	struct stream *stream = allocate(sizeof(*stream));
	struct checker checker = { .stream = stream, .names = names_new() };
	const struct pmusample_record *record;

	stream->bytes = bytes;
	for (size_t at = 0; at < bytes.size; at += record->length) {
		record = (const void *)(bytes.data + at);
		check_frame(record, bytes.size - at);
		check_order(&checker, record);
		check_contents(&checker, record);
	}
	/* The module's clock may be a little ahead of the one that programs read. */
	require_between(checker.time, 0, now() + MS);
	names_free(checker.names);
	free(checker.counted);
	return stream;
}

struct stream *stream_check(struct bytes *bytes)
{
	struct stream *stream = decode(*bytes);

	*bytes = (struct bytes){};
	require(stream->summary, "a stream of %zu bytes has no summary", stream->bytes.size);
	return stream;
}

struct stream *stream_so_far(const struct bytes *bytes)
{
	struct bytes copy = {};

	if (bytes->size)
		bytes_append(&copy, bytes->data, bytes->size);
	return decode(copy);
}

void stream_free(struct stream *stream)
{
	free(stream->samples);
	free(stream->bytes.data);
	free(stream);
}

const void *next_record(const struct stream *stream, const void *after, int type)
{
	const struct pmusample_record *record = after ?: stream->header;

	while (record != &stream->summary->record) {
		record = (const void *)((const char *)record + record->length);
		if (record->type == type)
			return record;
	}
	return NULL;
}

const struct sample *last_sample(const struct stream *stream)
{
	require(stream->sample_count, "the stream has no sample");
	return &stream->samples[stream->sample_count - 1];
}

const char *map_path(const struct pmusample_map_record *map)
{
	return (const char *)map + map->path_offset;
}
