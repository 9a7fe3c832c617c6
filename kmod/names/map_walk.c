// SPDX-License-Identifier: GPL-2.0-only
/* See map_walk.h. */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>

#include "base/task.h"
#include "names/map_walk.h"

/* How many milliseconds a walk waits for one process's mmap lock, and for all of them. */
#define LOCK_WAIT	20
#define WALK_WAIT	200

/* A process can hold the lock for as long as a file system hangs, so the wait has a limit. */
static bool lock_maps(struct pms_map_walk *walk, struct mm_struct *mm)
{
	unsigned int waited = 0;

	while (!mmap_read_trylock(mm)) {
		if (waited++ == LOCK_WAIT || !walk->patience)
			return false;
		walk->patience--;
		fsleep(USEC_PER_MSEC);
	}
	return true;
}

/* Go on with one process. True if it has no more maps, or stays locked. */
static bool walk_process(struct pms_map_walk *walk, struct task_struct *leader)
{
	struct vm_area_struct *vma = NULL;
	struct task_struct *thread;
	struct vma_iterator maps;
	struct mm_struct *mm;

	thread = walk->wants(walk, leader) ? pms_get_live_thread(leader, &mm) : NULL;
	if (!thread)
		return true;
	if (lock_maps(walk, mm)) {
		vma_iter_init(&maps, mm, walk->address);
		for_each_vma(maps, vma) {
			walk->address = vma->vm_end;
			if (vma->vm_flags & VM_EXEC && walk->visit(walk, vma, leader->tgid))
				break;
		}
		mmap_read_unlock(mm);
	}
	mmput_async(mm);
	put_task_struct(thread);
	return !vma;
}

void pms_map_walk_begin(struct pms_map_walk *walk)
{
	walk->pid = 1;
	walk->address = 0;
	walk->patience = WALK_WAIT;
}

/* Go on to the end of a process, or to a visit that ends the step. */
void pms_map_walk_step(struct pms_map_walk *walk)
{
	struct task_struct *leader;
	struct pid *pid;

	rcu_read_lock();
	pid = find_ge_pid(walk->pid, &init_pid_ns);
	if (pid_nr(pid) != walk->pid)
		walk->address = 0;
	walk->pid = pid_nr(pid);
	leader = get_pid_task(pid, PIDTYPE_TGID);
	rcu_read_unlock();

	if (walk->pid && (!leader || walk_process(walk, leader))) {
		walk->pid++;
		walk->address = 0;
	}
	if (leader)
		put_task_struct(leader);
}
