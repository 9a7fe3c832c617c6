// SPDX-License-Identifier: GPL-2.0-only
/* What a run does besides sampling, five times a second or when a writer asks. */

#include "base/shared.h"
#include "names/lifecycle.h"
#include "names/scan.h"
#include "run/arming.h"
#include "run/worker.h"

#define TICK		msecs_to_jiffies(200)
#define ROOM_RETRY	msecs_to_jiffies(20)

/* Context: not NMI. */
void pms_worker_wake_reader(struct pms_run *run)
{
	WRITE_ONCE(run->ready, true);
	wake_up_interruptible_all(&pms_readers_wait);
}

/*
 * Context: a hard interrupt, since a CPU that is going down has no thread left to
 * run it. On PREEMPT_RT that cannot wake a queue, so the worker does.
 */
static void kick(struct irq_work *work)
{
	struct pms_run *run = container_of(work, struct pms_ring, kick)->run;
	bool deferred = IS_ENABLED(CONFIG_PREEMPT_RT);

	WRITE_ONCE(run->ready, true);
	if (!deferred)
		pms_worker_wake_reader(run);
	if ((deferred || READ_ONCE(run->worker_kicked)) && READ_ONCE(run->active))
		mod_delayed_work(pms_workqueue, &run->worker, 0);
}

static bool has_records(const struct pms_run *run)
{
	unsigned int i;

	for (i = 0; i < run->merge.count; i++)
		if (pms_lane_used(run->merge.lanes[i]))
			return true;
	return false;
}

static void work(struct work_struct *item)
{
	struct pms_run *run = container_of(item, struct pms_run, worker.work);
	u64 frozen_at;
	int err;

	if (!READ_ONCE(run->active))
		return;
	smp_store_mb(run->worker_kicked, false); /* a later reason to come kicks again */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && READ_ONCE(run->ready))
		pms_worker_wake_reader(run);

	pms_lifecycle_make_room(run);
	if (pms_lifecycle_recover(run))
		pms_scan_request(run);
	err = pms_scan_continue(run);
	pms_hotplug_check(run);

	frozen_at = READ_ONCE(run->frozen_at);
	if (frozen_at && frozen_at != run->told_frozen)
		pms_netlink_notify(run->session);
	run->told_frozen = frozen_at;
	if (!READ_ONCE(run->ready) && has_records(run))
		pms_worker_wake_reader(run);
	queue_delayed_work(pms_workqueue, &run->worker, err == -ENOSPC ? ROOM_RETRY : TICK);
}

void pms_worker_init(struct pms_run *run)
{
	INIT_DELAYED_WORK(&run->worker, work);
}

void pms_worker_init_ring(struct pms_ring *ring)
{
	ring->kick = IRQ_WORK_INIT_HARD(kick);
}

void pms_worker_start(struct pms_run *run)
{
	queue_delayed_work(pms_workqueue, &run->worker, READ_ONCE(run->worker_kicked) ? 0 : TICK);
}

static void sync_irq_works(struct pms_run *run)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(&run->rings[cpu]->kick);
		/* On PREEMPT_RT this takes a grace period, even if the work is idle. */
		if (irq_work_is_busy(&run->rings[cpu]->signal_work))
			irq_work_sync(&run->rings[cpu]->signal_work);
	}
}

/* The run is no longer active, and no writer but the worker is left. */
void pms_worker_stop(struct pms_run *run)
{
	/* No kick queues the worker after this... */
	sync_irq_works(run);
	cancel_delayed_work_sync(&run->worker);
	/* ...but the worker's own records may have kicked once more. */
	sync_irq_works(run);
	/* There the kernel looks at a work again after it has become idle. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		synchronize_rcu_expedited();
}
