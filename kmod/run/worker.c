// SPDX-License-Identifier: GPL-2.0-only
/* See worker.h. */

#include "base/queues.h"
#include "run/worker.h"

#define TICK		msecs_to_jiffies(200)
#define ROOM_RETRY	msecs_to_jiffies(20)

static void work(struct work_struct *item)
{
	struct pms_worker *worker = container_of(item, struct pms_worker, work.work);
	struct pms_rings *rings = worker->rings;
	bool waits_for_room;
	u64 frozen_at;

	if (!READ_ONCE(rings->active))
		return;
	smp_store_mb(rings->worker_kicked, false); /* so that any later need kicks again */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && READ_ONCE(rings->ready))
		pms_rings_wake_reader(rings);

	waits_for_room = pms_names_maintain(worker->names);
	pms_arming_check(worker->arming);

	frozen_at = pms_flight_frozen(&rings->flight);
	if (frozen_at && frozen_at != worker->announced_freeze)
		worker->frozen(worker->frozen_data);
	worker->announced_freeze = frozen_at;
	if (!READ_ONCE(rings->ready) && pms_rings_have_records(rings))
		pms_rings_wake_reader(rings);
	queue_delayed_work(pms_workqueue, &worker->work, waits_for_room ? ROOM_RETRY : TICK);
}

/* Set up a zeroed worker. The caller must then set @frozen and @frozen_data. */
void pms_worker_init(struct pms_worker *worker, struct pms_rings *rings, struct pms_names *names,
		     struct pms_arming *arming)
{
	INIT_DELAYED_WORK(&worker->work, work);
	worker->rings = rings;
	worker->names = names;
	worker->arming = arming;
	rings->worker = &worker->work;
}

void pms_worker_start(struct pms_worker *worker)
{
	queue_delayed_work(pms_workqueue, &worker->work,
			   READ_ONCE(worker->rings->worker_kicked) ? 0 : TICK);
}

/* The rings are no longer active, and no writer but the worker is left. */
void pms_worker_stop(struct pms_worker *worker)
{
	/* No kick queues the worker after this... */
	pms_rings_sync_kicks(worker->rings);
	cancel_delayed_work_sync(&worker->work);
	/* ...but the worker's own records may have kicked once more. */
	pms_rings_sync_kicks(worker->rings);
	/* On PREEMPT_RT the kernel still touches an irq_work for a moment after it is idle. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		synchronize_rcu_expedited();
}
