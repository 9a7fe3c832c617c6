// SPDX-License-Identifier: GPL-2.0-only
/* Merges lanes by time: each record costs the logarithm of their number. */

#include "ring/merge.h"

/* <linux/min_heap.h> has had a new interface in most releases since 6.1. */
static void sift_down(struct pms_merge *merge, unsigned int at)
{
	struct pms_merge_entry *heap = merge->heap;
	struct pms_merge_entry entry = heap[at];
	unsigned int child;

	while ((child = 2 * at + 1) < merge->active) {
		if (child + 1 < merge->active && heap[child + 1].key < heap[child].key)
			child++;
		if (entry.key <= heap[child].key)
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = entry;
}

/* Key the entry by its lane's first record. False if none is left in this round. */
static bool rekey(const struct pms_merge *merge, struct pms_merge_entry *entry)
{
	const struct pms_lane *lane = entry->lane;
	u64 time;

	if (lane->tail == entry->end)
		return false;
	time = pms_lane_at(lane, lane->tail)->time;
	entry->key = 2 * time + (entry->key & 1);
	return time < merge->horizon;
}

/**
 * pms_merge_begin() - begin a round, which takes over what is left of the last
 * @merge: the merge
 * @horizon: from pms_lanes_seal(), or U64_MAX once no writer is left
 */
void pms_merge_begin(struct pms_merge *merge, u64 horizon)
{
	unsigned int i;

	merge->horizon = max(merge->horizon, horizon);
	merge->active = 0;
	for (i = 0; i < merge->count; i++) {
		struct pms_merge_entry *entry = &merge->heap[merge->active];

		entry->lane = merge->lanes[i];
		entry->end = pms_lane_published(entry->lane);
		entry->key = i >= merge->leaders;
		if (rekey(merge, entry))
			merge->active++;
	}
	for (i = merge->active / 2; i-- > 0;)
		sift_down(merge, i);
}

/**
 * pms_merge_consume() - give records back to their writer
 * @merge: with a record to peek at
 * @length: of that record, or of it and more that pms_merge_span() allows
 */
void pms_merge_consume(struct pms_merge *merge, unsigned long length)
{
	struct pms_merge_entry *first = merge->heap;

	pms_lane_consume(first->lane, length);
	if (!rekey(merge, first))
		*first = merge->heap[--merge->active];
	sift_down(merge, 0);
}
