// SPDX-License-Identifier: GPL-2.0-only
/* Allocates a run's rings as CPUs come online, and wakes their reader. */

#include <linux/cpuhotplug.h>
#include <linux/sizes.h>
#include <linux/topology.h>

#include "base/queues.h"
#include "ring/lane_memory.h"
#include "ring/rings.h"

/* The records of some 600 short processes fit, whatever size the user chose for samples. */
#define MIN_LIFECYCLE_LANE SZ_512K

static enum cpuhp_state prepare_state;

void pms_rings_wake_reader(struct pms_rings *rings)
{
	WRITE_ONCE(rings->ready, true);
	wake_up_interruptible_all(&pms_readers_wait);
}

/*
 * Context: a hard interrupt, since a CPU that is going offline has no thread left to
 * run it. On PREEMPT_RT that may not wake a wait queue, so the worker does.
 */
static void kick(struct irq_work *work)
{
	struct pms_rings *rings = container_of(work, struct pms_ring, kick)->rings;
	bool deferred = IS_ENABLED(CONFIG_PREEMPT_RT);

	WRITE_ONCE(rings->ready, true);
	if (!deferred)
		pms_rings_wake_reader(rings);
	if ((deferred || READ_ONCE(rings->worker_kicked)) && READ_ONCE(rings->active))
		mod_delayed_work(pms_workqueue, rings->worker, 0);
}

/* Wait for the wakeups that writers have asked for so far. */
void pms_rings_sync_kicks(struct pms_rings *rings)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&pms_ring_of(rings, cpu)->kick);
}

/* Whether a reader could consume anything. */
bool pms_rings_have_records(const struct pms_rings *rings)
{
	unsigned int i;

	for (i = 0; i < rings->merge.count; i++)
		if (pms_lane_used(rings->merge.lanes[i]))
			return true;
	return false;
}

bool pms_rings_have_samples(const struct pms_rings *rings)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (pms_lane_used(&pms_ring_of(rings, cpu)->lanes[PMS_LANE_IRQ]) ||
		    pms_lane_used(&pms_ring_of(rings, cpu)->lanes[PMS_LANE_NMI]))
			return true;
	return false;
}

/* A CPU gets its lanes before it runs anything that could write to them. */
static int prepare_cpu(unsigned int cpu, struct hlist_node *node)
{
	struct pms_rings *rings = hlist_entry(node, struct pms_rings, hotplug);
	struct pms_lane *lanes = pms_ring_of(rings, cpu)->lanes;
	unsigned int i;
	int err = 0;

	/* PMS_LANE_IRQ comes last, since pms_ring_exists() looks at that one. */
	for (i = PMS_LANES; !err && i-- > 0;)
		if (!lanes[i].data)
			err = pms_lane_alloc(&lanes[i], rings->memory, cpu_to_node(cpu));
	if (err && READ_ONCE(rings->active))
		pr_warn("CPU %u stays offline: a running session has no memory for its ring\n", cpu);
	return err;
}

int pms_rings_register_hotplug(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "pmusample:prepare",
					    prepare_cpu, NULL);

	if (state < 0)
		return state;
	prepare_state = state;
	return 0;
}

void pms_rings_unregister_hotplug(void)
{
	cpuhp_remove_multi_state(prepare_state);
}

/* Set up zeroed rings, with no memory yet. pms_rings_destroy() is safe after this. */
void pms_rings_init(struct pms_rings *rings, struct pms_memory *memory, u32 size, bool flight)
{
	mutex_init(&rings->lock);
	init_waitqueue_head(&rings->room_wait);
	rings->memory = memory;
	rings->size = size;
	rings->flight.enabled = flight;
	/* A flight recorder has no waiting reader. With this set, writers never queue a wakeup. */
	rings->ready = flight;
}

static int alloc_merge(struct pms_rings *rings)
{
	unsigned int cpus = num_possible_cpus(), cpu, lane;
	struct pms_merge *merge = &rings->merge;

	merge->lanes = pms_alloc(rings->memory, cpus * PMS_LANES * sizeof(*merge->lanes));
	merge->heap = pms_alloc(rings->memory, cpus * PMS_LANES * sizeof(*merge->heap));
	if (!merge->lanes || !merge->heap)
		return -ENOMEM;

	/* The lifecycle lanes lead, so that a name comes before a sample of the same time. */
	for (lane = PMS_LANES; lane-- > 0;)
		for_each_possible_cpu(cpu)
			merge->lanes[merge->count++] = &pms_ring_of(rings, cpu)->lanes[lane];
	merge->leaders = cpus;
	if (rings->flight.enabled)
		merge->count = cpus;
	return 0;
}

/**
 * pms_rings_alloc() - give a ring to each CPU that is online, now or later
 * @rings: initialised
 * @max_sample: bytes in the longest record of the lanes for samples
 * @max_lifecycle: the same for the lifecycle lanes
 *
 * Return: 0, after which pms_rings_finish() must be called; or a negative errno.
 */
int pms_rings_alloc(struct pms_rings *rings, u32 max_sample, u32 max_lifecycle)
{
	unsigned int cpu, i;

	rings->max_record = max(max_sample, max_lifecycle);
	rings->cpus = pms_alloc_percpu(rings->memory, sizeof(struct pms_ring));
	if (!rings->cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct pms_ring *ring = pms_ring_of(rings, cpu);

		ring->rings = rings;
		ring->kick = IRQ_WORK_INIT_HARD(kick);
		for (i = 0; i < PMS_LANES; i++) {
			ring->lanes[i].size = rings->size;
			ring->lanes[i].slack = max_sample;
		}
		ring->lanes[PMS_LANE_LIFECYCLE].size = max_t(u32, rings->size, MIN_LIFECYCLE_LANE);
		ring->lanes[PMS_LANE_LIFECYCLE].slack = max_lifecycle;
	}

	/* Check the total first. A flight recorder needs as much again, since a dump is a copy. */
	if (!pms_memory_has_room(rings->memory, (u64)PMS_LANES * rings->size * num_online_cpus() *
						(rings->flight.enabled ? 2 : 1)))
		return -ENOSPC;
	return alloc_merge(rings) ?: cpuhp_state_add_instance(prepare_state, &rings->hotplug);
}

/* No writer is left. The records stay, for a reader. */
void pms_rings_finish(struct pms_rings *rings, u64 stop_time)
{
	cpuhp_state_remove_instance_nocalls(prepare_state, &rings->hotplug);

	mutex_lock(&rings->lock);
	rings->stop_time = stop_time;
	smp_store_release(&rings->stopped, true); /* pairs with pms_rings_stopped() */
	mutex_unlock(&rings->lock);
}

void pms_rings_destroy(struct pms_rings *rings)
{
	unsigned int cpu, i;

	if (rings->cpus)
		for_each_possible_cpu(cpu)
			for (i = 0; i < PMS_LANES; i++)
				pms_lane_free(&pms_ring_of(rings, cpu)->lanes[i]);
	free_percpu(rings->cpus);
	pms_free(rings->merge.lanes);
	pms_free(rings->merge.heap);
}

/* Let frozen rings record again. False if they were not frozen, or have stopped. */
bool pms_rings_thaw(struct pms_rings *rings)
{
	bool thawed;

	/* A dump that is being taken relies on the freeze. */
	mutex_lock(&rings->lock);
	thawed = !rings->stopped && pms_flight_thaw(&rings->flight);
	mutex_unlock(&rings->lock);
	return thawed;
}
