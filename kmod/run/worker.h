/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's housekeeping, and how a writer asks for it. */
#ifndef PMS_WORKER_H
#define PMS_WORKER_H

#include "run/run.h"

/* Context: any, on the ring's CPU. */
static inline void pms_ring_wake_reader(struct pms_ring *ring)
{
	if (!READ_ONCE(ring->run->ready))
		irq_work_queue(&ring->kick);
}

/* Context: any, on the ring's CPU. */
static inline void pms_ring_kick_worker(struct pms_ring *ring)
{
	if (READ_ONCE(ring->run->worker_kicked))
		return;
	WRITE_ONCE(ring->run->worker_kicked, true);
	irq_work_queue(&ring->kick);
}

void pms_worker_init(struct pms_run *run);
void pms_worker_init_ring(struct pms_ring *ring);
void pms_worker_start(struct pms_run *run);
void pms_worker_stop(struct pms_run *run);
void pms_worker_wake_reader(struct pms_run *run);

#endif /* PMS_WORKER_H */
