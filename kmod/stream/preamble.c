// SPDX-License-Identifier: GPL-2.0-only
/* Writes a stream's first records. Context: may sleep. */

#include "base/clock.h"
#include "run/header.h"
#include "stream/preamble.h"

/* The most that a preamble takes, without the census. */
#define MAX_FIXED (sizeof(struct pmusample_header_record) +				\
		   PMUSAMPLE_MAX_ACTIONS * sizeof(struct pmusample_action_record) +	\
		   PMUSAMPLE_MAX_TRIGGERS * sizeof(struct pmusample_trigger_record) +	\
		   PMUSAMPLE_MAX_COUNTERS * sizeof(struct pmusample_counter_record) +	\
		   sizeof(struct pmusample_lifecycle_lost_record) +			\
		   sizeof(struct pmusample_thread_record))

static void *put(void *at, const void *record, u64 time)
{
	struct pmusample_record *copy = at;

	memcpy(at, record, ((const struct pmusample_record *)record)->length);
	copy->time = time;
	return at + copy->length;
}

static void *put_configuration(void *at, const struct pms_run *run, u64 time)
{
	const struct pms_trigger *trigger;
	unsigned int i;

	for (i = 0; i < PMUSAMPLE_MAX_ACTIONS; i++)
		if (run->config.actions[i])
			at = put(at, &run->config.actions[i]->record, time);
	pms_for_each_trigger(trigger, i, &run->config)
		at = put(at, &trigger->record, time);
	for (i = 0; i < pms_counting_count(run->counting); i++) {
		const struct pms_event *event = pms_counting_event(run->counting, i);
		struct pmusample_counter_record counter = {
			.record = { sizeof(counter), PMUSAMPLE_RECORD_COUNTER, event->flags },
			.index = i,
			.unit = pms_event_unit(event),
		};

		memcpy(counter.name, event->name, sizeof(counter.name));
		at = put(at, &counter, time);
	}
	return at;
}

static void *put_census(void *at, struct pms_stream *stream)
{
	static const struct pmusample_thread_record idle = {
		.record = { sizeof(idle), PMUSAMPLE_RECORD_THREAD,
			    PMUSAMPLE_THREAD_IS_KERNEL | PMUSAMPLE_THREAD_IS_IDLE },
		.comm = "swapper",
	};
	struct pms_run *run = stream->run;
	struct pmusample_lifecycle_lost_record missing = {
		.record = { sizeof(missing), PMUSAMPLE_RECORD_LIFECYCLE_LOST,
			    PMUSAMPLE_LIFECYCLE_CENSUS },
		.count = run->names.census.missing,
	};

	if (stream->begin < READ_ONCE(run->names.unsent_until))
		missing.count += run->names.unsent;
	if (missing.count)
		at = put(at, &missing, stream->begin);
	stream->lifecycle_lost = missing.count;
	return pms_census_write(&run->names.census, put(at, &idle, stream->begin), stream->begin);
}

/**
 * pms_preamble_write() - write a stream's preamble into a new block
 * @stream: whose begin is set
 * @flags: to add to the header's
 * @extra: bytes to leave after it
 *
 * Context: under the rings' lock.
 * Return: its end, or NULL.
 */
void *pms_preamble_write(struct pms_stream *stream, u16 flags, size_t extra)
{
	const struct pms_run *run = stream->run;
	struct pmusample_header_record *header;

	header = pms_stream_alloc_block(stream, MAX_FIXED + run->names.census.size + extra);
	if (!header)
		return NULL;
	*header = run->header;
	header->record.flags |= flags;
	return put_census(put_configuration(header + 1, run, stream->begin), stream);
}

/* The preamble of a stream that has no run. */
int pms_preamble_write_bare(struct pms_stream *stream)
{
	struct pmusample_header_record *header = pms_stream_alloc_block(stream, sizeof(*header));

	if (!header)
		return -ENOMEM;
	stream->begin = pms_now();
	stream->time = stream->begin;
	pms_header_fill(header, stream->begin);
	pms_stream_serve_block(stream, header + 1);
	return 0;
}
