/* SPDX-License-Identifier: GPL-2.0-only */
/* A stream: a run's records as one sequence of bytes. Context: may sleep. */
#ifndef PMS_STREAM_H
#define PMS_STREAM_H

#include "run/run.h"

enum pms_stream_phase {
	PMS_STREAM_PREAMBLE,
	PMS_STREAM_EVENTS,
	PMS_STREAM_ENDED,
};

/**
 * struct pms_stream - one stream, with one user at a time
 * @run: or NULL for the empty stream of a session that was reset before it ran
 * @dump: what it reads in place of a flight recorder's rings, or NULL
 * @merge: the run's or the dump's
 * @reported: likewise: what has been reported of each site's books
 * @earlier: a copy of @reported from when it began
 * @phase: what comes after the pending bytes
 * @begin: the time from which it covers the run
 * @end: the time at which it is rotated, or U64_MAX
 * @time: of its last record
 * @lifecycle_lost: the lost lifecycle records that it has reported
 * @goes_on: it has ended by rotation
 * @next: the pending bytes: in @bounce, in @block, or still in their lane
 * @left: how many
 * @borrowed: bytes of that lane to give back once they are read, or 0
 * @bounce: for events
 * @block: the preamble or the ending
 * @sent_codes: if the run walks by tables, the ids of the CODE records that it has sent
 * @held: about the last unfinished sample; see finish.c
 * @held.waits: it is the next record, and waits for a table
 * @held.until: the time at which it gives up
 * @held.copy: the position of its stack
 * @held.next_repeat: the time from which offers may be repeated again
 * @held.loads: the count of tables when it last tried
 * @held.alarm: wakes the reader meanwhile
 */
struct pms_stream {
	struct pms_run *run;
	struct pms_dump *dump;
	struct pms_merge *merge;
	struct pms_reported *reported;
	struct pms_reported *earlier;
	enum pms_stream_phase phase;
	u64 begin;
	u64 end;
	u64 time;
	u64 lifecycle_lost;
	bool goes_on;
	const void *next;
	size_t left;
	size_t borrowed;
	void *bounce;
	void *block;
	u32 *sent_codes;
	struct {
		bool waits;
		u64 until, copy, next_repeat;
		unsigned long loads;
		struct delayed_work alarm;
	} held;
};

struct pms_stream *pms_stream_open(struct pms_run *run);
void pms_stream_close(struct pms_stream *stream);
ssize_t pms_stream_peek(struct pms_stream *stream, size_t wanted, bool eager, const void **bytes);
void pms_stream_advance(struct pms_stream *stream, size_t count);
bool pms_stream_ready(const struct pms_stream *stream);
int pms_stream_rotate(struct pms_stream *stream);

/* For the files that write a stream's first and last records. */
static inline void *pms_stream_alloc_block(struct pms_stream *stream, size_t size)
{
	pms_free(stream->block);
	stream->block = pms_alloc_for_reader(size);
	return stream->block;
}

/* Make the block, up to @end, the next bytes. */
static inline void pms_stream_serve_block(struct pms_stream *stream, const void *end)
{
	stream->next = stream->block;
	stream->left = end - stream->block;
}

#endif /* PMS_STREAM_H */
