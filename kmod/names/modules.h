/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports kernel modules as they load. Context: may sleep. */
#ifndef PMS_MODULES_H
#define PMS_MODULES_H

#include <linux/notifier.h>

#include "names/lifecycle.h"

/* The most that pms_modules_put_late() writes. */
#define PMS_LATE_MODULES_SIZE (sizeof(struct pmusample_map_record) + 8)

/* This many loads are remembered. Older ones are merged into one range. */
#define PMS_MODULE_LOADS 16

/**
 * struct pms_module_load - the load of a module, or of several
 * @start: the first address of its text
 * @end: just past the last; 0 if there is none
 * @time: of the last
 * @unrecorded: the rings have no record of it, or of one of them
 */
struct pms_module_load {
	u64 start;
	u64 end;
	u64 time;
	bool unrecorded;
};

/**
 * struct pms_modules - what a run knows of modules, under the rings' lock
 * @notifier: registered until the run is freed
 * @lifecycle: where loads are recorded
 * @recording: the run has not stopped
 * @count: of @loads
 * @loads: since the start, oldest first
 */
struct pms_modules {
	struct notifier_block notifier;
	struct pms_lifecycle *lifecycle;
	bool recording;
	unsigned int count;
	struct pms_module_load loads[PMS_MODULE_LOADS];
};

void pms_modules_start(struct pms_modules *modules, struct pms_lifecycle *lifecycle);
void pms_modules_stop(struct pms_modules *modules);
void pms_modules_free(struct pms_modules *modules);
void *pms_modules_put_late(const struct pms_modules *modules, void *at, u64 begin, u64 last, u64 time);

#endif /* PMS_MODULES_H */
