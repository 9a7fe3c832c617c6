// SPDX-License-Identifier: GPL-2.0-only
/*
 * A lost exec or map would make later names wrong, so a loss makes all of them
 * unknown. From the first record lost until there is room again, every CPU drops
 * every lifecycle record, and says so once, in room that is kept for that. Then
 * the worker notes how many were lost, and the state is sent again.
 */

#include "names/lifecycle.h"
#include "names/maps.h"
#include "run/worker.h"

#define MARKER_SIZE sizeof(struct pmusample_lifecycle_lost_record)

static struct pms_lane *lane_of(const struct pms_run *run, unsigned int cpu)
{
	return &run->rings[cpu]->lanes[PMS_LANE_LIFECYCLE];
}

/* Whether a sample of @task's process could come. Context: any. */
bool pms_lifecycle_follows(const struct pms_run *run, struct task_struct *task)
{
	unsigned int i;

	if (run->follows_all)
		return true;
	for (i = 0; run->nr_sites && i < run->nr_filters; i++)
		if (run->filters[i].kind == PMUSAMPLE_FILTER_PROCESS &&
		    pms_filter_passes(&run->filters[i], task))
			return true;
	return false;
}

/* Context: any. */
bool pms_lifecycle_losing(const struct pms_run *run)
{
	return atomic64_read(&run->lifecycle_lost) != READ_ONCE(run->lifecycle_noted);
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

static void lose(struct pms_run *run, struct pms_ring *ring, struct pms_lane *lane)
{
	u64 episode;

	/* The marker's time comes after this, and so after any record still accepted. */
	atomic64_inc_return(&run->lifecycle_lost);
	episode = READ_ONCE(run->lifecycle_noted) + 1;
	if (ring->loss_marked == episode || !pms_lane_has_room(lane, MARKER_SIZE))
		return;
	ring->loss_marked = episode;
	write_marker(lane, 0);
	pms_ring_kick_worker(ring);
}

/**
 * pms_lifecycle_open() - begin a record in this CPU's lifecycle lane
 * @run: the run
 * @room: the most that it can take
 * @time: set to its time
 *
 * Context: a task, whatever locks it holds. Preemption is off until
 * pms_lifecycle_close(), and no interrupt writes here, so the lane is not busy.
 * Return: where to write it, or NULL if it is lost, and there is nothing to close.
 */
void *pms_lifecycle_open(struct pms_run *run, size_t room, u64 *time)
{
	struct pms_ring *ring = run->rings[get_cpu()];
	struct pms_lane *lane = &ring->lanes[PMS_LANE_LIFECYCLE];

	if (WARN_ON_ONCE(!pms_lane_enter(lane)))
		goto out;
	*time = pms_lane_stamp(lane, pms_now());
	if (!pms_lifecycle_losing(run) && pms_lane_has_room(lane, room + MARKER_SIZE))
		return pms_lane_next(lane);
	lose(run, ring, lane);
	pms_lane_leave(lane);
out:
	put_cpu();
	return NULL;
}

/* Publish the open record; with a @length of 0, take it back. */
void pms_lifecycle_close(struct pms_run *run, size_t length)
{
	struct pms_ring *ring = run->rings[smp_processor_id()];
	struct pms_lane *lane = &ring->lanes[PMS_LANE_LIFECYCLE];

	pms_lane_commit(lane, length);
	pms_lane_leave(lane);
	if (pms_lane_used(lane) > lane->size / 2)
		pms_ring_kick_worker(ring);
	else if (pms_lane_used(lane) > lane->size / 4)
		pms_ring_wake_reader(ring);
	put_cpu();
}

/*
 * Write a record that is complete but for its time. Returns that, or 0 if the
 * record is lost. Context: a task.
 */
u64 pms_lifecycle_write(struct pms_run *run, const struct pmusample_record *record)
{
	struct pmusample_record *copy;
	u64 time;

	copy = pms_lifecycle_open(run, record->length, &time);
	if (!copy)
		return 0;
	unsafe_memcpy(copy, record, record->length, "the record goes on after its start");
	copy->time = time;
	pms_lifecycle_close(run, record->length);
	return time;
}

/* Report that a trigger, or with @trigger 0 a counter, does not count. */
void pms_lifecycle_error(struct pms_run *run, unsigned int cpu, u8 trigger, u8 counter, int err)
{
	struct pmusample_error_record record = {
		.record = { sizeof(record), PMUSAMPLE_RECORD_ERROR },
		.error = -err,
		.cpu = cpu,
		.trigger = trigger,
		.counter = counter,
	};

	pms_lifecycle_write(run, &record.record);
}

static bool fuller_than(const struct pms_run *run, unsigned int eighths)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (pms_lane_used(lane_of(run, cpu)) > lane_of(run, cpu)->size / 8 * eighths)
			return true;
	return false;
}

/* Whether what can wait should: the rest of a lane is for what cannot. */
bool pms_lifecycle_crowded(const struct pms_run *run)
{
	const struct pms_lane *lane = lane_of(run, raw_smp_processor_id());

	return pms_lane_used(lane) > lane->size / 2;
}

/* Begin a round of the run's own merge. Context: under the run's lock. */
void pms_lifecycle_begin_round(struct pms_run *run)
{
	struct pms_merge *merge = &run->merge;

	pms_merge_begin(merge, run->stopped ? U64_MAX :
			       pms_lanes_seal(merge->lanes, merge->count, pms_now()));
	pms_maps_resolve(run);
}

/*
 * Move a batch of the oldest records into the census; false if there are no more.
 * A flight recorder gives up whatever is oldest. Otherwise anything but a name
 * stays for a reader.
 */
static bool fold_batch(struct pms_run *run)
{
	const struct pmusample_record *record;
	unsigned int i;

	for (i = 0; i < 256; i++) {
		record = pms_merge_peek(&run->merge);
		if (!record || (!pms_census_apply(&run->census, record) && !run->flight))
			return false;
		run->folded_until = record->time;
		pms_merge_consume(&run->merge, record->length);
	}
	cond_resched();
	return true;
}

/* Before the triggers are armed: fold everything so far. */
void pms_lifecycle_fold_all(struct pms_run *run)
{
	mutex_lock(&run->lock);
	pms_lifecycle_begin_round(run);
	while (fold_batch(run))
		;
	mutex_unlock(&run->lock);
}

/* Do in a reader's place what can be done without one. Context: the worker. */
void pms_lifecycle_make_room(struct pms_run *run)
{
	mutex_lock(&run->lock);
	pms_maps_resolve(run);
	if (!run->reading && !READ_ONCE(run->frozen_at) && fuller_than(run, 4)) {
		pms_lifecycle_begin_round(run);
		while (fuller_than(run, 3) && fold_batch(run))
			;
	}
	mutex_unlock(&run->lock);
}

/* End a loss if there is room again. True if it did. Context: the worker. */
bool pms_lifecycle_recover(struct pms_run *run)
{
	u64 lost = atomic64_read(&run->lifecycle_lost);
	struct pms_lane *lane;
	bool recovered;

	if (lost == run->lifecycle_noted || fuller_than(run, 4))
		return false;

	lane = lane_of(run, get_cpu());
	recovered = !WARN_ON_ONCE(!pms_lane_enter(lane));
	if (recovered) {
		write_marker(lane, lost - run->lifecycle_noted);
		WRITE_ONCE(run->lifecycle_noted, lost);
		pms_lane_leave(lane);
	}
	put_cpu();
	return recovered;
}
