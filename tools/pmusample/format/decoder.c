// SPDX-License-Identifier: GPL-2.0-only
#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "format/decoder.h"
#include "format/layout.h"
#include "format/triggers.h"
#include "util/error.h"

#define BUFFER_SIZE	(2 * (size_t)PMUSAMPLE_MAX_RECORD)
#define MAX_CPUS	(UINT16_MAX + 1)
#define MAX_LONG_RECORD	(256 << 20)

/* The last full sample of a thread under one trigger, for REPEAT records to refer to. */
struct last_sample {
	struct pmusample_sample_record *record;
	struct last_sample *next;
};

static int damaged(const struct decoder *decoder, const char *problem)
{
	return error_set(EBADMSG, "damaged at byte %llu: %s", (__u64)decoder->offset, problem);
}

/*
 * Returns 1 once @size bytes are buffered. The buffer grows only as data arrives, so a
 * false length costs no memory.
 */
static int fill(struct decoder *decoder, size_t size)
{
	while (decoder->end - decoder->start < size) {
		ssize_t got;

		decoder->end -= decoder->start;
		if (decoder->start)
			memmove(decoder->buffer, decoder->buffer + decoder->start, decoder->end);
		decoder->start = 0;
		if (decoder->end == decoder->capacity) {
			decoder->capacity = decoder->capacity ? 2 * decoder->capacity : BUFFER_SIZE;
			decoder->buffer = must(realloc(decoder->buffer, decoder->capacity));
		}
		got = source_read(decoder->source, decoder->buffer + decoder->end,
				  decoder->capacity - decoder->end);
		if (got == -EBADMSG)
			return damaged(decoder, error_text());
		if (got <= 0)
			return (int)got;
		decoder->end += got;
	}
	return 1;
}

static int recognize(struct decoder *decoder)
{
	const size_t magic_at = offsetof(struct pmusample_header_record, magic);
	int result = fill(decoder, offsetof(struct pmusample_header_record, machine));
	const struct pmusample_header_record *header = (void *)decoder->buffer;
	uint32_t version;

	if (result < 0)
		return result;
	if (!decoder->end)
		return error_set(ENODATA, "it is empty");
	if (decoder->end >= 8 && !memcmp(decoder->buffer, "PERFILE2", 8))
		return error_set(EINVAL, "it is perf's file, not a pmusample trace");
	if (decoder->end >= magic_at + sizeof(header->magic) &&
	    memcmp(header->magic, PMUSAMPLE_MAGIC, sizeof(header->magic)) != 0)
		return error_set(EINVAL, "it is not a pmusample trace");
	if (!result)
		return error_set(ENODATA, "it is incomplete, or no trace: it ends inside the header");
	decoder->swap = header->byte_order == bswap_32(PMUSAMPLE_BYTE_ORDER);
	if (!decoder->swap && header->byte_order != PMUSAMPLE_BYTE_ORDER)
		return damaged(decoder, "the byte order is unknown");
	version = decoder->swap ? bswap_32(header->version) : header->version;
	if (version != PMUSAMPLE_FORMAT_VERSION)
		return error_set(ENOTSUP, "its format is version %u, and this pmusample reads %u",
				 version, PMUSAMPLE_FORMAT_VERSION);
	return 1;
}

static int frame_record(struct decoder *decoder, struct pmusample_record **record)
{
	struct pmusample_record start;
	int result = fill(decoder, sizeof(start));
	bool may_be_long;

	if (result <= 0)
		return result;
	memcpy(&start, decoder->buffer + decoder->start, sizeof(start));
	if (decoder->swap)
		start = (struct pmusample_record){ bswap_32(start.length), bswap_16(start.type),
						   bswap_16(start.flags), bswap_64(start.time) };
	may_be_long = start.type == PMUSAMPLE_RECORD_SUMMARY || start.type >= PMUSAMPLE_RECORD_USER;
	if (start.length < sizeof(start) || start.length % 8 ||
	    start.length > (may_be_long ? MAX_LONG_RECORD : PMUSAMPLE_MAX_RECORD))
		return damaged(decoder, "a record has an impossible length");
	result = fill(decoder, start.length);
	if (result <= 0)
		return result;
	*record = (void *)decoder->buffer + decoder->start;
	**record = start;
	return 1;
}

#define TERMINATE(string)	((string)[sizeof(string) - 1] = 0)

static const char *take_header(struct decoder *decoder, struct pmusample_header_record *header)
{
	if (!header->cpus || header->cpus > MAX_CPUS)
		return "the number of CPUs is impossible";
	TERMINATE(header->release);
	TERMINATE(header->session);
	decoder->config.header = *header;
	decoder->books.cpus = header->cpus;
	decoder->books.sum.begin = header->record.time;
	return NULL;
}

static const char *take_action(struct decoder *decoder, struct pmusample_action_record *action)
{
	if (!action->id || action->id > PMUSAMPLE_MAX_ACTIONS ||
	    decoder->config.actions[action->id].id)
		return "an action has an impossible id";
	decoder->config.actions[action->id] = *action;
	return NULL;
}

static const char *take_trigger(struct decoder *decoder, struct pmusample_trigger_record *trigger)
{
	if (!trigger->id || trigger->id > PMUSAMPLE_MAX_TRIGGERS ||
	    decoder->config.triggers[trigger->id].id)
		return "a trigger has an impossible id";
	TERMINATE(trigger->name);
	decoder->config.triggers[trigger->id] = *trigger;
	decoder->repeats[trigger->id] = trigger_kind(trigger->kind)->passes;
	counted_books_add_trigger(&decoder->books, trigger->id);
	return NULL;
}

static const char *take_counter(struct decoder *decoder, struct pmusample_counter_record *counter)
{
	struct trace_config *config = &decoder->config;

	if (counter->index != config->counter_count || counter->index >= PMUSAMPLE_MAX_COUNTERS)
		return "a counter has an impossible index";
	TERMINATE(counter->name);
	config->counters[config->counter_count++] = *counter;
	return NULL;
}

#define STRAY	"a record is of a trigger or CPU that the run did not have"

static const char *count_sample(struct decoder *decoder, unsigned int trigger, unsigned int cpu)
{
	struct pmusample_books *books = counted_books_site(&decoder->books, trigger, cpu);

	if (!books)
		return STRAY;
	books->delivered++;
	return NULL;
}

static struct last_sample *find_last_sample(struct decoder *decoder, uint32_t tid, uint32_t trigger)
{
	const uint32_t key[] = { tid, trigger };

	return table_obtain(&decoder->repeatable, &decoder->pool, key, sizeof(key),
			    sizeof(struct last_sample));
}

static const char *take_sample(struct decoder *decoder, struct pmusample_sample_record *sample)
{
	const char *problem;
	struct last_sample *last;

	if (sample->action > PMUSAMPLE_MAX_ACTIONS || !decoder->config.actions[sample->action].id)
		return "a sample is of an action that the run did not have";
	decoder->sample = sample;
	problem = count_sample(decoder, sample->trigger, sample->cpu);
	if (problem || !decoder->repeats[sample->trigger])
		return problem;

	last = find_last_sample(decoder, sample->tid, sample->trigger);
	if (!last->record) {
		last->next = decoder->last_samples;
		decoder->last_samples = last;
	}
	last->record = must(realloc(last->record, sample->record.length));
	memcpy(last->record, sample, sample->record.length);
	return NULL;
}

static const char *take_waking(struct decoder *decoder, struct pmusample_sample_record *waking)
{
	decoder->sample = waking;
	return waking->action > PMUSAMPLE_MAX_ACTIONS || waking->trigger > PMUSAMPLE_MAX_TRIGGERS ?
		       STRAY : NULL;
}

static const char *take_repeat(struct decoder *decoder, struct pmusample_repeat_record *repeat)
{
	struct last_sample *last = find_last_sample(decoder, repeat->tid, repeat->trigger);

	if (!last->record || last->record->record.time != repeat->observed)
		return "the sample that a record repeats is missing";
	decoder->sample = last->record;
	layout_check(&last->record->record, false, &decoder->sections);
	return count_sample(decoder, repeat->trigger, repeat->cpu);
}

static const char *take_lost(struct decoder *decoder, struct pmusample_lost_record *lost)
{
	struct pmusample_books *books = counted_books_site(&decoder->books, lost->trigger,
							   lost->cpu);

	if (!books)
		return STRAY;
	if (lost->reason >= PMUSAMPLE_LOST_SLOTS)
		return "a loss has an impossible reason";
	books->lost[lost->reason] += lost->count;
	return NULL;
}

static const char *take_throttle(struct decoder *decoder, struct pmusample_throttle_record *throttle)
{
	struct pmusample_books *books = counted_books_site(&decoder->books, throttle->trigger,
							   throttle->cpu);

	if (!books)
		return STRAY;
	books->throttle_episodes += throttle->episodes;
	books->throttle_duration += throttle->duration;
	return NULL;
}

static const char *take_error(struct decoder *decoder, struct pmusample_error_record *error)
{
	struct pmusample_books *books = counted_books_site(&decoder->books, error->trigger,
							   error->cpu);

	if (books)
		books->error = error->error;
	else if (error->trigger || error->counter >= decoder->config.counter_count)
		return STRAY;
	return NULL;
}

static const char *take(struct decoder *decoder, void *record, unsigned int type)
{
	switch (type) {
	case PMUSAMPLE_RECORD_HEADER:
		return take_header(decoder, record);
	case PMUSAMPLE_RECORD_ACTION:
		return take_action(decoder, record);
	case PMUSAMPLE_RECORD_TRIGGER:
		return take_trigger(decoder, record);
	case PMUSAMPLE_RECORD_COUNTER:
		return take_counter(decoder, record);
	case PMUSAMPLE_RECORD_SAMPLE:
		return take_sample(decoder, record);
	case PMUSAMPLE_RECORD_WAKING:
		return take_waking(decoder, record);
	case PMUSAMPLE_RECORD_REPEAT:
		return take_repeat(decoder, record);
	case PMUSAMPLE_RECORD_LOST:
		return take_lost(decoder, record);
	case PMUSAMPLE_RECORD_THROTTLE:
		return take_throttle(decoder, record);
	case PMUSAMPLE_RECORD_ERROR:
		return take_error(decoder, record);
	case PMUSAMPLE_RECORD_LIFECYCLE_LOST:
		decoder->books.sum.lifecycle_lost +=
			((struct pmusample_lifecycle_lost_record *)record)->count;
		return NULL;
	case PMUSAMPLE_RECORD_SUMMARY:
		if (!decoder->skim && counted_books_close(&decoder->books, record))
			return error_text();
		decoder->books.sum.complete = true;
		decoder->books.sum.begin = ((struct pmusample_summary_record *)record)->begin;
	}
	return NULL;
}

static const char *check_place(const struct decoder *decoder, unsigned int type)
{
	if (!decoder->offset)
		return type == PMUSAMPLE_RECORD_HEADER ? NULL : "the first record is no header";
	if (type == PMUSAMPLE_RECORD_HEADER)
		return "a second stream begins here (read each from a file of its own)";
	if (decoder->books.sum.complete && type < PMUSAMPLE_RECORD_USER)
		return "a record comes after the summary";
	return NULL;
}

static bool is_wanted(const struct decoder *decoder, unsigned int type)
{
	if (type == PMUSAMPLE_RECORD_SAMPLE || type == PMUSAMPLE_RECORD_REPEAT ||
	    type == PMUSAMPLE_RECORD_WAKING)
		return !decoder->skim;
	if (type >= PMUSAMPLE_RECORD_USER && !decoder->books.sum.complete)
		return false;
	return layout_knows(type);
}

/* As decoder_next(), but *@result is NULL for any record that is not wanted. */
static int step(struct decoder *decoder, const struct pmusample_record **result)
{
	struct pmusample_record *record = NULL;
	int status = frame_record(decoder, &record);
	const char *problem;

	if (!status && !decoder->offset)
		return error_set(ENODATA, "it is incomplete: it ends inside the header");
	if (!status)
		decoder->cut = decoder->end - decoder->start;
	if (!record)
		return status;

	problem = check_place(decoder, record->type);
	*result = is_wanted(decoder, record->type) ? record : NULL;
	if (!problem && *result)
		problem = layout_check(record, decoder->swap, &decoder->sections) ?:
			  take(decoder, record, record->type);
	if (problem)
		return damaged(decoder, problem);
	decoder->latest = record->time;
	/* Until its summary says, a later file of a rotation is taken to begin at its first sample. */
	if (record->type == PMUSAMPLE_RECORD_SAMPLE && !decoder->books.sum.complete &&
	    decoder->books.sum.begin == decoder->config.header.record.time &&
	    decoder->config.header.record.flags & PMUSAMPLE_HEADER_CONTINUED)
		decoder->books.sum.begin = record->time;
	if (!decoder->books.sum.complete && record->time > decoder->books.sum.end)
		decoder->books.sum.end = record->time;
	decoder->start += record->length;
	decoder->offset += record->length;
	return 1;
}

int decoder_next(struct decoder *decoder, const struct pmusample_record **record)
{
	int result = decoder->offset ? 1 : recognize(decoder);

	if (result < 0)
		return result;
	do
		result = step(decoder, record);
	while (result > 0 && !*record && !decoder->skim);
	return result;
}

void decoder_free(struct decoder *decoder)
{
	for (struct last_sample *last = decoder->last_samples; last; last = last->next)
		free(last->record);
	table_free(&decoder->repeatable);
	pool_free(&decoder->pool);
	counted_books_free(&decoder->books);
	free(decoder->buffer);
}
