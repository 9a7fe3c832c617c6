/* SPDX-License-Identifier: GPL-2.0-only */
/* A stream: a run's records as one sequence of bytes. Context: may sleep. */
#ifndef PMS_STREAM_H
#define PMS_STREAM_H

#include "run/run.h"
#include "sample/books.h"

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
 * @tallies: likewise
 * @earlier: the tallies when it began
 * @phase: what comes after the bytes at hand
 * @begin: the time from which it covers the run
 * @end: the time at which it is rotated, or U64_MAX
 * @time: of its last record
 * @lifecycle_lost: the sum of its records of that
 * @goes_on: it has ended by rotation
 * @next: the bytes at hand: in @bounce, in @block, or still in their lane
 * @left: how many
 * @borrowed: bytes of that lane to give back once they are read, or 0
 * @bounce: for events
 * @block: the preamble or the ending
 */
struct pms_stream {
	struct pms_run *run;
	struct pms_dump *dump;
	struct pms_merge *merge;
	struct pms_tally *tallies;
	struct pms_tally *earlier;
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
};

struct pms_stream *pms_stream_open(struct pms_run *run);
void pms_stream_close(struct pms_stream *stream);
ssize_t pms_stream_peek(struct pms_stream *stream, size_t wanted, bool eager, const void **bytes);
void pms_stream_advance(struct pms_stream *stream, size_t count);
bool pms_stream_ready(const struct pms_stream *stream);
int pms_stream_rotate(struct pms_stream *stream);

/* For the files that write a stream's first and last records. */
void *pms_stream_alloc_block(struct pms_stream *stream, size_t size);
void pms_stream_serve_block(struct pms_stream *stream, const void *end);

#endif /* PMS_STREAM_H */
