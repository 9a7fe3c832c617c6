/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports executable maps. */
#ifndef PMS_MAPS_H
#define PMS_MAPS_H

#include <linux/mm_types.h>

#include "names/names.h"

int pms_maps_start(struct pms_names *names);
void pms_maps_stop(struct pms_names *names);
void pms_maps_free(struct pms_names *names);
void pms_maps_describe(struct pms_names *names, struct task_struct *task,
		       struct vm_area_struct *vma);
void pms_maps_resolve(struct pms_names *names);

#endif /* PMS_MAPS_H */
