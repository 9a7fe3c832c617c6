/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lane: a buffer of records with one writer, which never waits, and one
 * reader. A CPU's ring is three of them.
 *
 * head and tail count bytes and never wrap into the buffer. A record starts at
 * (index % size) and is contiguous: one that crosses the end runs on into the
 * slack behind it, and the bytes that it stands for at the front stay unused.
 *
 *	writer				reader
 *
 *	busy = 1			floor = now
 *	smp_mb()		(A)	smp_mb()			(B)
 *	time = max(now, time, floor)	if (acquire(busy))		(D)
 *						horizon = acquire(time)	(I)
 *	if (acquire(tail) has room) (G)	acquire(head)			(F)
 *		write the record	read the records below the horizon
 *		release(head)	(E)	release(tail)			(H)
 *	release(busy = 0)	(C)
 *
 * A and B: either the writer sees the new floor, or the reader sees it busy. So
 * no record can later appear below the horizon, however long the writer stalls
 * and whatever the clock does. C and D: an idle lane has published everything.
 * A and I: so has a busy one, up to the time that it shows. E and F: a record is
 * whole when it is seen. G and H: it has been read before it is overwritten.
 *
 * In a flight recorder the writer owns the tail too, and the reader only copies:
 *
 *	tail += oldest record		acquire(head)			(F)
 *	smp_wmb()		(J)	copy the buffer
 *	write the record		smp_rmb()			(K)
 *					keep what lies above tail
 *
 * J and K: if the copy saw any overwriting, it also sees the tail that disowns it.
 *
 * lane.c and merge.c compile unchanged into the host-side tests.
 */
#ifndef PMS_LANE_H
#define PMS_LANE_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/minmax.h>
#include <linux/types.h>

#include "uapi/pmusample.h"

/**
 * struct pms_lane - one writer's records
 * @data: @size bytes and @slack more
 * @size: a power of two
 * @head: the end of the published records
 * @time: of the latest record, published or not
 * @busy: the writer is between pms_lane_enter() and pms_lane_leave()
 * @slack: the length of the longest record
 * @tail: the start of the unread records
 * @floor: no new record may be older
 */
struct pms_lane {
	void *data;
	unsigned long size;
	unsigned long head;
	u64 time;
	unsigned int busy;
	unsigned int slack;

	unsigned long tail ____cacheline_aligned;
	u64 floor;
};

static inline struct pmusample_record *pms_lane_at(const struct pms_lane *lane,
						   unsigned long index)
{
	return lane->data + (index & (lane->size - 1));
}

/* Bytes in use. Exact only for the writer, or the reader of an idle lane. */
static inline unsigned long pms_lane_used(const struct pms_lane *lane)
{
	unsigned long tail = READ_ONCE(lane->tail);

	return READ_ONCE(lane->head) - tail;
}

/*
 * The writer's side. Context: any, on the lane's own CPU, where only something
 * that runs to completion can interrupt it. That finds the lane busy.
 */

static __always_inline bool pms_lane_enter(struct pms_lane *lane)
{
	if (unlikely(READ_ONCE(lane->busy)))
		return false;
	WRITE_ONCE(lane->busy, 1);
	smp_mb(); /* A, pairs with B and I */
	return true;
}

/* Turn a reading of the clock into the time of the next record. */
static __always_inline u64 pms_lane_stamp(struct pms_lane *lane, u64 now)
{
	u64 floor = READ_ONCE(lane->floor);

	now = max(now, lane->time);
	now = max(now, floor);
	WRITE_ONCE(lane->time, now);
	return now;
}

static __always_inline bool pms_lane_has_room(const struct pms_lane *lane, unsigned long length)
{
	/* G, pairs with H */
	return lane->head + length - smp_load_acquire(&lane->tail) <= lane->size;
}

/* Where the next record goes, once pms_lane_has_room() has agreed. */
static __always_inline void *pms_lane_next(const struct pms_lane *lane)
{
	return pms_lane_at(lane, lane->head);
}

static __always_inline void pms_lane_commit(struct pms_lane *lane, unsigned long length)
{
	smp_store_release(&lane->head, lane->head + length); /* E, pairs with F */
}

static __always_inline void pms_lane_leave(struct pms_lane *lane)
{
	smp_store_release(&lane->busy, 0); /* C, pairs with D */
}

const struct pmusample_record *pms_lane_evict(struct pms_lane *lane);

/* The reader's side. Context: any; the caller keeps other readers out. */

static inline unsigned long pms_lane_published(const struct pms_lane *lane)
{
	return smp_load_acquire(&lane->head); /* F, pairs with E */
}

static inline void pms_lane_consume(struct pms_lane *lane, unsigned long length)
{
	smp_store_release(&lane->tail, lane->tail + length); /* H, pairs with G */
}

u64 pms_lanes_seal(struct pms_lane *const *lanes, unsigned int count, u64 now);
void pms_lane_copy(struct pms_lane *copy, const struct pms_lane *lane);
bool pms_lane_trim(struct pms_lane *copy, const struct pms_lane *lane);

#endif /* PMS_LANE_H */
