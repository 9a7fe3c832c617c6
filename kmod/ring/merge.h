/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Merges lanes by time, in rounds. A round takes what lies below one horizon.
 * Context: any; the caller keeps other readers out.
 */
#ifndef PMS_MERGE_H
#define PMS_MERGE_H

#include "ring/lane.h"

/**
 * struct pms_merge_entry - a lane that has records left in this round
 * @key: twice the time of its first record, plus one unless it is a leader
 * @lane: the lane
 * @end: its head when the round began
 */
struct pms_merge_entry {
	u64 key;
	struct pms_lane *lane;
	unsigned long end;
};

/**
 * struct pms_merge - the reader of a set of lanes
 * @lanes: the set
 * @heap: room for an entry for each; a binary heap, least key first
 * @count: of @lanes
 * @leaders: the first @leaders lanes win a tie in time
 * @active: entries in @heap
 * @horizon: of this round; it never goes back
 */
struct pms_merge {
	struct pms_lane **lanes;
	struct pms_merge_entry *heap;
	unsigned int count;
	unsigned int leaders;
	unsigned int active;
	u64 horizon;
};

void pms_merge_begin(struct pms_merge *merge, u64 horizon);
void pms_merge_consume(struct pms_merge *merge, unsigned long length);

/* The oldest record of this round, or NULL at its end. */
static inline const struct pmusample_record *pms_merge_peek(const struct pms_merge *merge)
{
	if (!merge->active)
		return NULL;
	return pms_lane_at(merge->heap[0].lane, merge->heap[0].lane->tail);
}

/**
 * pms_merge_span() - how far the oldest record's lane can be read in one go
 * @merge: with a record to peek at
 * @before: set to a time: the lane's records older than it need no merging
 *
 * Return: a number of bytes. The records that start within that distance of the
 * oldest one are contiguous in memory.
 */
static inline unsigned long pms_merge_span(const struct pms_merge *merge, u64 *before)
{
	const struct pms_merge_entry *heap = merge->heap;
	const struct pms_lane *lane = heap[0].lane;
	unsigned long offset = lane->tail & (lane->size - 1);

	if (merge->active == 1)
		*before = merge->horizon;
	else if (merge->active == 2)
		*before = heap[1].key / 2;
	else
		*before = min(heap[1].key, heap[2].key) / 2;
	return min(heap[0].end - lane->tail, lane->size - offset);
}

#endif /* PMS_MERGE_H */
