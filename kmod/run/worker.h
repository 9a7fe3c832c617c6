/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's housekeeping: five times a second, or when a writer asks. Context: may sleep. */
#ifndef PMS_WORKER_H
#define PMS_WORKER_H

#include "names/names.h"
#include "run/arming.h"

/**
 * struct pms_worker - a run's worker
 * @work: does the housekeeping
 * @rings: whose reader it wakes
 * @names: which it folds, and sends again after a loss
 * @arming: whose counters it checks
 * @frozen: called when it finds that the rings have frozen
 * @frozen_data: its argument
 * @announced_freeze: the time of the last freeze for which it has called that
 */
struct pms_worker {
	struct delayed_work work;
	struct pms_rings *rings;
	struct pms_names *names;
	struct pms_arming *arming;
	void (*frozen)(void *data);
	void *frozen_data;
	u64 announced_freeze;
};

void pms_worker_init(struct pms_worker *worker, struct pms_rings *rings, struct pms_names *names,
		     struct pms_arming *arming);
void pms_worker_start(struct pms_worker *worker);
void pms_worker_stop(struct pms_worker *worker);

#endif /* PMS_WORKER_H */
