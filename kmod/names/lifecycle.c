// SPDX-License-Identifier: GPL-2.0-only
/*
 * After a lost exec or map record, later names could be wrong. So any loss makes all
 * names unknown. From the first lost record until there is room again, every CPU drops
 * every lifecycle record, and marks that once in its lane, in room that is reserved
 * for it. Then the worker records how many were lost, and all names are sent again.
 */

#include "base/clock.h"
#include "names/lifecycle.h"

#define MARKER_SIZE sizeof(struct pmusample_lifecycle_lost_record)

/* Context: any. */
bool pms_lifecycle_losing(const struct pms_lifecycle *lifecycle)
{
	return atomic64_read(&lifecycle->lost) != READ_ONCE(lifecycle->lost_in_lanes);
}

static void write_marker(struct pms_lane *lane, u64 count)
{
	struct pmusample_lifecycle_lost_record *marker = pms_lane_next(lane);

	*marker = (struct pmusample_lifecycle_lost_record) {
		.record = { MARKER_SIZE, PMUSAMPLE_RECORD_LIFECYCLE_LOST, 0,
			    pms_lane_stamp(lane, pms_now()) },
		.count = count,
	};
	pms_lane_commit(lane, MARKER_SIZE);
}

static void lose(struct pms_lifecycle *lifecycle, struct pms_ring *ring, struct pms_lane *lane)
{
	u64 episode;

	/* The marker's time comes after this, and so after any record still accepted. */
	atomic64_inc_return(&lifecycle->lost);
	episode = READ_ONCE(lifecycle->lost_in_lanes) + 1;
	if (__this_cpu_read(*lifecycle->marked_episode) == episode ||
	    !pms_lane_has_room(lane, MARKER_SIZE))
		return;
	__this_cpu_write(*lifecycle->marked_episode, episode);
	write_marker(lane, 0);
	pms_ring_kick_worker(ring);
}

/**
 * pms_lifecycle_open() - begin a record in this CPU's lifecycle lane
 * @lifecycle: the run's
 * @room: the most that it can take
 * @time: set to its time
 *
 * Context: a task, whatever locks it holds, or a softirq. Preemption is off until
 * pms_lifecycle_close(), so only a softirq can find the lane busy.
 * Return: where to write it, or NULL if it is lost, and there is nothing to close.
 */
void *pms_lifecycle_open(struct pms_lifecycle *lifecycle, size_t room, u64 *time)
{
	struct pms_ring *ring = get_cpu_ptr(lifecycle->rings->cpus);
	struct pms_lane *lane = &ring->lanes[PMS_LANE_LIFECYCLE];

	if (unlikely(!pms_lane_enter(lane))) {
		WARN_ON_ONCE(!in_serving_softirq());
		atomic64_inc(&lifecycle->lost);
		pms_ring_kick_worker(ring);
		goto out;
	}
	*time = pms_lane_stamp(lane, pms_now());
	if (!pms_lifecycle_losing(lifecycle) && pms_lane_has_room(lane, room + MARKER_SIZE))
		return pms_lane_next(lane);
	lose(lifecycle, ring, lane);
	pms_lane_leave(lane);
out:
	put_cpu_ptr(lifecycle->rings->cpus);
	return NULL;
}

/* Publish the open record; with a @length of 0, take it back. */
void pms_lifecycle_close(struct pms_lifecycle *lifecycle, size_t length)
{
	struct pms_ring *ring = this_cpu_ptr(lifecycle->rings->cpus);
	struct pms_lane *lane = &ring->lanes[PMS_LANE_LIFECYCLE];

	pms_lane_commit(lane, length);
	pms_lane_leave(lane);
	if (pms_lane_used(lane) > lane->size / 2)
		pms_ring_kick_worker(ring);
	else if (pms_lane_used(lane) > lane->size / 4)
		pms_ring_wake_reader(ring);
	put_cpu_ptr(lifecycle->rings->cpus);
}

/*
 * Write a record, and set its time. Returns that time, or 0 if the record is
 * lost. Context: a task.
 */
u64 pms_lifecycle_write(struct pms_lifecycle *lifecycle, const struct pmusample_record *record)
{
	struct pmusample_record *copy;
	u64 time;

	copy = pms_lifecycle_open(lifecycle, record->length, &time);
	if (!copy)
		return 0;
	unsafe_memcpy(copy, record, record->length, "the record goes on after its start");
	copy->time = time;
	pms_lifecycle_close(lifecycle, record->length);
	return time;
}

/* Report that a trigger, or with @trigger 0 a counter, does not count. */
void pms_lifecycle_error(struct pms_lifecycle *lifecycle, unsigned int cpu, u8 trigger, u8 counter,
			 int err)
{
	struct pmusample_error_record record = {
		.record = { sizeof(record), PMUSAMPLE_RECORD_ERROR },
		.error = -err,
		.cpu = cpu,
		.trigger = trigger,
		.counter = counter,
	};

	pms_lifecycle_write(lifecycle, &record.record);
}

/* Whether any lane is fuller than so many eighths of its size. */
bool pms_lifecycle_fuller_than(const struct pms_lifecycle *lifecycle, unsigned int eighths)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct pms_lane *lane = pms_lifecycle_lane(lifecycle, cpu);

		if (pms_lane_used(lane) > lane->size / 8 * eighths)
			return true;
	}
	return false;
}

/* Whether this CPU's lane is half full. A scan then pauses, to leave room for the probes. */
bool pms_lifecycle_crowded(const struct pms_lifecycle *lifecycle)
{
	const struct pms_lane *lane = pms_lifecycle_lane(lifecycle, raw_smp_processor_id());

	return pms_lane_used(lane) > lane->size / 2;
}

/* End a loss if there is room again. True if it did. Context: the worker. */
bool pms_lifecycle_recover(struct pms_lifecycle *lifecycle)
{
	u64 lost = atomic64_read(&lifecycle->lost);
	struct pms_lane *lane;
	bool recovered;

	if (lost == lifecycle->lost_in_lanes || pms_lifecycle_fuller_than(lifecycle, 4))
		return false;

	lane = pms_lifecycle_lane(lifecycle, get_cpu());
	recovered = !WARN_ON_ONCE(!pms_lane_enter(lane));
	if (recovered) {
		write_marker(lane, lost - lifecycle->lost_in_lanes);
		WRITE_ONCE(lifecycle->lost_in_lanes, lost);
		pms_lane_leave(lane);
	}
	put_cpu();
	return recovered;
}
