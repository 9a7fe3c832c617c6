/* SPDX-License-Identifier: GPL-2.0-only */
/* A walk over the executable maps of all processes, in steps. Context: may sleep. */
#ifndef PMS_MAP_WALK_H
#define PMS_MAP_WALK_H

#include <linux/mm_types.h>
#include <linux/sched.h>

/**
 * struct pms_map_walk - a walk
 * @wants: whether to look at a process
 * @visit: gets each map, under the mmap lock; true ends the step
 * @pid: where the walk goes on, or 0 if none is under way
 * @address: likewise, in that process
 * @patience: how many more milliseconds it may wait for locks
 */
struct pms_map_walk {
	bool (*wants)(struct pms_map_walk *walk, struct task_struct *leader);
	bool (*visit)(struct pms_map_walk *walk, struct vm_area_struct *vma, pid_t pid);
	pid_t pid;
	unsigned long address;
	unsigned int patience;
};

void pms_map_walk_begin(struct pms_map_walk *walk);
void pms_map_walk_step(struct pms_map_walk *walk);

#endif /* PMS_MAP_WALK_H */
