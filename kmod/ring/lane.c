// SPDX-License-Identifier: GPL-2.0-only
/* The parts of a lane that are off the path of a sample. lane.h has the protocol. */

#include <linux/string.h>

#include "ring/lane.h"

/**
 * pms_lane_evict() - give up a flight recorder's oldest record
 * @lane: not empty, and entered by the caller
 *
 * Context: the writer's.
 * Return: the record, which stays intact until the caller writes the next.
 */
const struct pmusample_record *pms_lane_evict(struct pms_lane *lane)
{
	const struct pmusample_record *oldest = pms_lane_at(lane, lane->tail);

	WRITE_ONCE(lane->tail, lane->tail + oldest->length);
	smp_wmb(); /* J, pairs with K */
	return oldest;
}

/**
 * pms_lanes_seal() - find a horizon, without waiting for any writer
 * @lanes: all that are to be merged
 * @count: how many
 * @now: a reading of the clock
 *
 * Return: a time such that every record older than it has been published.
 */
u64 pms_lanes_seal(struct pms_lane *const *lanes, unsigned int count, u64 now)
{
	u64 horizon = now;
	unsigned int i;

	for (i = 0; i < count; i++)
		if (now > lanes[i]->floor)
			WRITE_ONCE(lanes[i]->floor, now);

	smp_mb(); /* B, pairs with A */

	for (i = 0; i < count; i++) {
		u64 time;

		if (!smp_load_acquire(&lanes[i]->busy)) /* D, pairs with C */
			continue;
		time = smp_load_acquire(&lanes[i]->time); /* I, pairs with A */
		horizon = min(horizon, time);
	}
	return horizon;
}

/**
 * pms_lane_copy() - copy a lane whose writer may be overwriting it
 * @copy: a private lane of the same size and slack
 * @lane: the original, left as it is
 */
void pms_lane_copy(struct pms_lane *copy, const struct pms_lane *lane)
{
	copy->head = pms_lane_published(lane);
	/* What races with the writer lies outside the indices that are kept. */
	data_race(memcpy(copy->data, lane->data, lane->size + lane->slack));
	pms_lane_trim(copy, lane);
}

/* Take out of a copy what its original has evicted by now. True if its tail moves. */
bool pms_lane_trim(struct pms_lane *copy, const struct pms_lane *lane)
{
	unsigned long before = copy->tail, tail;

	smp_rmb(); /* K, pairs with J */
	tail = READ_ONCE(lane->tail);
	copy->tail = (long)(copy->head - tail) < 0 ? copy->head : tail;
	return copy->tail != before;
}
