/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's rings, one for each CPU, and how their writers wake the reader and the worker. */
#ifndef PMS_RINGS_H
#define PMS_RINGS_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/wait.h>

#include "base/memory.h"
#include "ring/flight.h"
#include "ring/merge.h"

enum pms_lane_id {
	PMS_LANE_IRQ,		/* samples and marks, written with interrupts off */
	PMS_LANE_NMI,		/* samples taken in NMI context */
	PMS_LANE_LIFECYCLE,	/* threads and maps, kept apart so that samples never push them out */
	PMS_LANES,
};

/**
 * struct pms_ring - one CPU's ring
 * @lanes: by &enum pms_lane_id; they have no memory until the CPU first comes online
 * @rings: the set that it belongs to
 * @kick: does the waking that a writer may not do itself
 */
struct pms_ring {
	struct pms_lane lanes[PMS_LANES];
	struct pms_rings *rings;
	struct irq_work kick;
};

/**
 * struct pms_rings - a run's rings
 * @cpus: each CPU's
 * @size: bytes in a lane for samples
 * @max_record: bytes in the longest record of any lane
 * @flight: whether they overwrite old samples, and are frozen
 * @active: the run has been prepared, and no stop has begun
 * @stopped: no writer is left, and @stop_time is set
 * @start_time: of the run
 * @stop_time: likewise
 * @stream_begin: samples up to this time went to an earlier stream than the present one
 * @worker: queued when a writer asks for it
 * @ready: a waiting reader should look for records
 * @worker_kicked: a writer has asked for @worker since it last ran
 * @lock: keeps readers apart. It protects @merge, @reading and the lanes' tails, and
 *	whatever is derived from records as they are consumed
 * @merge: of all lanes; in a flight recorder, only the lifecycle lanes are consumed
 * @reading: a stream that consumes the records is open
 * @room_wait: a writer that may sleep waits here for the reader
 * @memory: who pays for the lanes
 * @hotplug: gives lanes to each CPU that comes online
 */
struct pms_rings {
	struct pms_ring __percpu *cpus;
	u32 size;
	u32 max_record;
	struct pms_flight flight;
	bool active;
	bool stopped;
	u64 start_time;
	u64 stop_time;
	u64 stream_begin;
	struct delayed_work *worker;

	bool ready ____cacheline_aligned;
	bool worker_kicked;

	struct mutex lock ____cacheline_aligned; /* see above */
	struct pms_merge merge;
	bool reading;
	struct wait_queue_head room_wait;
	struct pms_memory *memory;
	struct hlist_node hotplug;
};

static inline struct pms_ring *pms_ring_of(const struct pms_rings *rings, unsigned int cpu)
{
	return per_cpu_ptr(rings->cpus, cpu);
}

/* Whether the CPU has been online during the run, and so has all of its lanes. */
static inline bool pms_ring_exists(const struct pms_ring *ring)
{
	return READ_ONCE(ring->lanes[PMS_LANE_IRQ].data);
}

/* Once true, the rings, the books and stop_time are final. */
static inline bool pms_rings_stopped(const struct pms_rings *rings)
{
	return smp_load_acquire(&rings->stopped); /* pairs with pms_rings_finish() */
}

/* Context: any, on the ring's CPU. */
static inline void pms_ring_wake_reader(struct pms_ring *ring)
{
	if (!READ_ONCE(ring->rings->ready))
		irq_work_queue(&ring->kick);
}

/* Context: any, on the ring's CPU. */
static inline void pms_ring_kick_worker(struct pms_ring *ring)
{
	if (READ_ONCE(ring->rings->worker_kicked))
		return;
	WRITE_ONCE(ring->rings->worker_kicked, true);
	irq_work_queue(&ring->kick);
}

/* Wake the reader if a lane is more than half full. Context: the lane's writer. */
static __always_inline void pms_ring_check_level(struct pms_ring *ring, const struct pms_lane *lane)
{
	if (unlikely(pms_lane_used(lane) > lane->size / 2))
		pms_ring_wake_reader(ring);
}

/* Context: not NMI. */
void pms_rings_wake_reader(struct pms_rings *rings);
bool pms_rings_have_records(const struct pms_rings *rings);
bool pms_rings_have_samples(const struct pms_rings *rings);

/* Context: may sleep. */
int pms_rings_register_hotplug(void);
void pms_rings_unregister_hotplug(void);
void pms_rings_init(struct pms_rings *rings, struct pms_memory *memory, u32 size, bool flight);
int pms_rings_alloc(struct pms_rings *rings, u32 max_sample, u32 max_lifecycle);
void pms_rings_sync_kicks(struct pms_rings *rings);
void pms_rings_finish(struct pms_rings *rings, u64 stop_time);
void pms_rings_destroy(struct pms_rings *rings);
bool pms_rings_thaw(struct pms_rings *rings);

#endif /* PMS_RINGS_H */
