/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports executable maps. */
#ifndef PMS_MAPS_H
#define PMS_MAPS_H

#include <linux/limits.h>
#include <linux/mm_types.h>

#include "run/run.h"

#define PMS_MAX_MAP_RECORD (sizeof(struct pmusample_map_record) + PATH_MAX)

int pms_maps_start(struct pms_run *run);
void pms_maps_stop(struct pms_run *run);
void pms_maps_describe(struct pms_run *run, struct task_struct *task, struct vm_area_struct *vma);
void pms_maps_resolve(struct pms_run *run);

#endif /* PMS_MAPS_H */
