// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns rings into a stream. It takes from them only as much as its reader has
 * asked for, so a reader that leaves takes at most one record with it, or the rest
 * of a copy that failed.
 */

#include <linux/sizes.h>

#include "base/clock.h"
#include "sample/samplers/stack.h"
#include "stream/codes.h"
#include "stream/dump.h"
#include "stream/ending.h"
#include "stream/finish.h"
#include "stream/preamble.h"
#include "stream/stream.h"

/* One copy to the reader gathers this many bytes of events, and at most one record more. */
#define BATCH_SIZE SZ_64K

/* This many contiguous bytes in one lane are copied to the reader directly, without gathering. */
#define DIRECT_SIZE SZ_4K
/* Its lane gets no room back until all of it has been copied. */
#define MAX_DIRECT_SIZE SZ_256K

static struct pms_reported *reported_of(const struct pms_stream *stream, u16 cpu, u8 trigger)
{
	return &stream->reported[pms_site_index(&stream->run->sites, trigger, cpu)];
}

/* The id of a CODE record that must come before this one, or 0. */
static __always_inline u32 awaited_code(const struct pms_stream *stream,
					const struct pmusample_record *record)
{
	if (likely(!(record->flags & PMUSAMPLE_SAMPLE_INTERPRETED)) ||
	    (record->type != PMUSAMPLE_RECORD_SAMPLE && record->type != PMUSAMPLE_RECORD_WAKING &&
	     !pms_is_unfinished(record)))
		return 0;
	return pms_stream_unsent_code(stream, container_of(record, struct pmusample_sample_record, record));
}

/*
 * The id of the trigger whose sample a record delivers now, or 0. A repeat delivers
 * nothing if its full sample went to an earlier stream: it is an orphan.
 */
static __always_inline u8 delivers(const struct pms_stream *stream, const void *record)
{
	const struct pmusample_sample_record *sample = record;
	const struct pmusample_repeat_record *repeat = record;

	if (likely(sample->record.type == PMUSAMPLE_RECORD_SAMPLE))
		return awaited_code(stream, record) ? 0 : sample->trigger;
	return repeat->record.type == PMUSAMPLE_RECORD_REPEAT && repeat->observed > stream->begin ?
	       repeat->trigger : 0;
}

static u16 cpu_of(const struct pmusample_record *record)
{
	return record->type == PMUSAMPLE_RECORD_SAMPLE ?
	       container_of(record, struct pmusample_sample_record, record)->cpu :
	       container_of(record, struct pmusample_repeat_record, record)->cpu;
}

/* Count the oldest sample, and those after it in its lane that need no merging. Returns their size. */
static size_t count_samples(struct pms_stream *stream, u8 trigger, size_t room)
{
	const struct pmusample_record *first = pms_merge_peek(stream->merge), *record = first, *last;
	struct pms_reported *reported = reported_of(stream, cpu_of(first), 1);
	const void *limit;
	size_t length;
	u64 before;

	length = pms_merge_span(stream->merge, &before);
	limit = (const void *)first + min(room, length);
	before = min(before, stream->end);
	do {
		reported[trigger - 1].delivered++;
		last = record;
		record = (const void *)record + record->length;
	} while ((const void *)record < limit && record->time < before &&
		 (trigger = delivers(stream, record)));

	stream->time = last->time;
	return (const void *)record - (const void *)first;
}

static size_t lose_orphan(struct pms_stream *stream, void *record)
{
	struct pmusample_repeat_record repeat = *(struct pmusample_repeat_record *)record;

	reported_of(stream, repeat.cpu, repeat.trigger)->orphans++;
	pms_books_lost_record(record, repeat.cpu, repeat.trigger, PMUSAMPLE_LOST_GONE, 1,
			      repeat.record.time);
	return sizeof(struct pmusample_lost_record);
}

/* Enter a copied record in the books and the census. Returns its length in the stream. */
static size_t apply_record(struct pms_stream *stream, void *copy)
{
	struct pmusample_lifecycle_lost_record *lifecycle = copy;
	struct pmusample_throttle_record *throttle = copy;
	struct pmusample_lost_record *lost = copy;
	struct pmusample_record *record = copy;

	switch (record->type) {
	case PMUSAMPLE_RECORD_REPEAT:
		return lose_orphan(stream, copy);
	case PMUSAMPLE_RECORD_LOST:
		return pms_reported_add_lost(reported_of(stream, lost->cpu, lost->trigger), lost);
	case PMUSAMPLE_RECORD_THROTTLE:
		return pms_reported_add_throttle(reported_of(stream, throttle->cpu, throttle->trigger),
						 throttle);
	case PMUSAMPLE_RECORD_LIFECYCLE_LOST:
		stream->lifecycle_lost += lifecycle->count;
		if (!stream->dump)
			stream->run->names.lifecycle.lost_in_streams += lifecycle->count;
		break;
	}
	if (!stream->dump)
		pms_census_apply(&stream->run->names.census, record);
	return record->length;
}

static size_t copy_other(struct pms_stream *stream, void *to)
{
	const struct pmusample_record *record = pms_merge_peek(stream->merge);

	memcpy(to, record, record->length);
	stream->time = record->time;
	pms_merge_consume(stream->merge, record->length);
	return apply_record(stream, to);
}

/* Returns its length in the stream, or 0 if it must wait. */
static size_t copy_unfinished(struct pms_stream *stream, void *to)
{
	const struct pmusample_sample_record *sample = (const void *)pms_merge_peek(stream->merge);
	size_t length = pms_finish_sample(stream, sample, to);

	if (!length)
		return 0;
	if (sample->record.type == PMS_RECORD_UNFINISHED)
		reported_of(stream, sample->cpu, sample->trigger)->delivered++;
	stream->time = sample->record.time;
	pms_merge_consume(stream->merge, sample->record.length);
	return length;
}

static const struct pmusample_record *next_event(const struct pms_stream *stream)
{
	const struct pmusample_record *record = pms_merge_peek(stream->merge);

	return record && record->time < stream->end ? record : NULL;
}

static void gather(struct pms_stream *stream, size_t wanted)
{
	const struct pmusample_record *record;
	size_t length = 0, batch = min_t(size_t, wanted, BATCH_SIZE);

	while (length < batch && (record = next_event(stream))) {
		u8 trigger = delivers(stream, record);
		u32 code = trigger ? 0 : awaited_code(stream, record);
		size_t samples;

		if (code) {
			length += pms_stream_send_code(stream, code, record->time, stream->bounce + length);
			continue;
		}
		if (!trigger && pms_is_unfinished(record)) {
			length += copy_unfinished(stream, stream->bounce + length);
			if (stream->held.waits)
				break;
			continue;
		}
		if (!trigger) {
			length += copy_other(stream, stream->bounce + length);
			continue;
		}
		samples = count_samples(stream, trigger,
					length ? batch - length : min_t(size_t, wanted, MAX_DIRECT_SIZE));
		if (!length && samples >= DIRECT_SIZE) {
			stream->next = record;
			stream->left = samples;
			stream->borrowed = samples;
			return;
		}
		memcpy(stream->bounce + length, record, samples);
		pms_merge_consume(stream->merge, samples);
		length += samples;
	}
	stream->next = stream->bounce;
	stream->left = length;
}

static void announce_room(struct pms_run *run)
{
	if (wq_has_sleeper(&run->rings.room_wait))
		wake_up_all(&run->rings.room_wait);
}

/* While a stream is open nothing else moves its merge, so this needs no lock. */
static void return_borrowed(struct pms_stream *stream)
{
	if (!stream->borrowed)
		return;
	pms_merge_consume(stream->merge, stream->borrowed);
	stream->borrowed = 0;
	announce_room(stream->run);
}

static bool round_is_due(const struct pms_stream *stream)
{
	return READ_ONCE(stream->run->rings.ready) || pms_rings_stopped(&stream->run->rings) ||
	       stream->end != U64_MAX;
}

/* Get the next events, or the ending, or -EAGAIN. Context: under the rings' lock. */
static int produce_events(struct pms_stream *stream, size_t wanted, bool eager)
{
	struct pms_run *run = stream->run;

	gather(stream, wanted);
	if (!stream->left && !stream->held.waits && !stream->dump && (eager || round_is_due(stream))) {
		WRITE_ONCE(run->rings.ready, false);
		pms_names_begin_round(&run->names);
		gather(stream, wanted);
	}
	if (stream->left) {
		announce_room(run);
		return 0;
	}
	if (stream->held.waits)
		return -EAGAIN;
	if (stream->dump || stream->merge->horizon >= stream->end)
		return pms_ending_write(stream);

	/* A rotation is waiting for a writer to finish, which wakes nobody. So have the reader retry. */
	if (stream->end != U64_MAX)
		pms_rings_wake_reader(&run->rings);
	return -EAGAIN;
}

/* Begin a stream where the last left off. Context: under the rings' lock. */
static int produce_preamble(struct pms_stream *stream)
{
	struct pms_run *run = stream->run;
	void *end;

	if (run->rings.flight.enabled)
		return pms_dump_begin(stream);

	stream->begin = run->rings.stream_begin;
	stream->time = stream->begin;
	end = pms_preamble_write(stream, run->streams ? PMUSAMPLE_HEADER_CONTINUED : 0, 0);
	if (!end)
		return -ENOMEM;
	pms_stream_serve_block(stream, end);
	memcpy(stream->earlier, run->books.reported,
	       pms_sites_length(&run->sites) * sizeof(*stream->earlier));
	if (run->streams++ && run->unwinder && READ_ONCE(run->unwinder->codes))
		memset(stream->sent_codes, 0, PMS_SENT_CODES * sizeof(*stream->sent_codes));
	return 0;
}

static int produce(struct pms_stream *stream, size_t wanted, bool eager)
{
	struct pms_run *run = stream->run;
	bool preamble = stream->phase == PMS_STREAM_PREAMBLE;
	int err;

	if (run) {
		mutex_lock(&run->rings.lock);
		err = preamble ? produce_preamble(stream) : produce_events(stream, wanted, eager);
		mutex_unlock(&run->rings.lock);
	} else {
		err = preamble ? pms_preamble_write_bare(stream) : pms_ending_write(stream);
	}
	if (preamble && !err)
		stream->phase = PMS_STREAM_EVENTS;
	return err;
}

/**
 * pms_stream_peek() - look at the next bytes, without waiting for any
 * @stream: the stream
 * @wanted: how many the reader has room for
 * @eager: look in the rings even if no batch is due
 * @bytes: set to them; they stay until pms_stream_advance()
 *
 * Return: how many, up to @wanted; 0 at the end; -EAGAIN; or another error,
 * after which the call can be repeated with nothing lost.
 */
ssize_t pms_stream_peek(struct pms_stream *stream, size_t wanted, bool eager, const void **bytes)
{
	if (!stream->left && stream->phase != PMS_STREAM_ENDED) {
		int err = produce(stream, wanted, eager);

		if (err)
			return err;
	}
	*bytes = stream->next;
	return min(wanted, stream->left);
}

/* The reader has taken @count bytes. With 0 it has seen the end, and a rotated stream goes on. */
void pms_stream_advance(struct pms_stream *stream, size_t count)
{
	stream->next += count;
	stream->left -= count;
	if (stream->left)
		return;
	return_borrowed(stream);
	pms_free(stream->block);
	stream->block = NULL;

	if (!count && stream->goes_on) {
		stream->goes_on = false;
		stream->phase = PMS_STREAM_PREAMBLE;
		stream->end = U64_MAX;
	}
}

/* Whether a reader that is waiting should look again. */
bool pms_stream_ready(const struct pms_stream *stream)
{
	if (stream->held.waits && !stream->left)
		return pms_finish_may_go_on(stream);
	return stream->left || stream->phase != PMS_STREAM_EVENTS || !stream->run || stream->dump ||
	       stream->merge->active || round_is_due(stream);
}

/* End the stream at this moment, and have another follow it. */
int pms_stream_rotate(struct pms_stream *stream)
{
	struct pms_run *run = stream->run;

	if (!run || run->rings.flight.enabled || stream->phase == PMS_STREAM_PREAMBLE)
		return -EINVAL;
	if (stream->phase == PMS_STREAM_ENDED || stream->end != U64_MAX || pms_rings_stopped(&run->rings))
		return 0;

	/* A wall trigger that still sees the old value has stamped its record already. */
	WRITE_ONCE(run->rings.stream_begin, U64_MAX);
	smp_mb(); /* pairs with pms_lane_enter() */
	stream->end = max(pms_now(), stream->time);
	WRITE_ONCE(run->rings.stream_begin, stream->end);
	pms_rings_wake_reader(&run->rings);
	return 0;
}

static void stream_free(struct pms_stream *stream)
{
	cancel_delayed_work_sync(&stream->held.alarm);
	pms_dump_free(stream->dump);
	pms_free(stream->block);
	pms_free(stream->bounce);
	pms_free(stream->sent_codes);
	pms_free(stream->earlier);
	pms_free(stream);
}

/* A new stream of @run, or NULL. Only a flight recorder may have several at once. */
struct pms_stream *pms_stream_open(struct pms_run *run)
{
	struct pms_stream *stream = pms_alloc_for_reader(sizeof(*stream));

	if (!stream)
		return NULL;
	stream->end = U64_MAX;
	pms_finish_init(stream);
	if (!run)
		return stream;

	stream->earlier = pms_alloc_for_reader(pms_sites_length(&run->sites) * sizeof(*stream->earlier));
	stream->bounce = pms_alloc_for_reader(BATCH_SIZE + max_t(size_t, run->rings.max_record,
								 run->unwinder ? PMS_MAX_CODE_RECORD : 0));
	if (run->unwinder)
		stream->sent_codes = pms_alloc_for_reader(PMS_SENT_CODES * sizeof(*stream->sent_codes));
	if (!stream->earlier || !stream->bounce || (run->unwinder && !stream->sent_codes)) {
		stream_free(stream);
		return NULL;
	}
	stream->run = pms_run_get(run);
	if (!run->rings.flight.enabled) {
		stream->merge = &run->rings.merge;
		stream->reported = run->books.reported;
		mutex_lock(&run->rings.lock);
		WRITE_ONCE(run->rings.reading, true);
		mutex_unlock(&run->rings.lock);
	}
	return stream;
}

void pms_stream_close(struct pms_stream *stream)
{
	struct pms_run *run = stream->run;

	return_borrowed(stream);
	if (run && !run->rings.flight.enabled) {
		mutex_lock(&run->rings.lock);
		WRITE_ONCE(run->rings.reading, false);
		if (stream->phase != PMS_STREAM_PREAMBLE)
			WRITE_ONCE(run->rings.stream_begin, stream->time);
		mutex_unlock(&run->rings.lock);
	}
	stream_free(stream);
	pms_run_put(run);
}
