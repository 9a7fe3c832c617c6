/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts about a task that can be had without a lock. Context: any. */
#ifndef PMS_TASK_H
#define PMS_TASK_H

#include <linux/pid.h>
#include <linux/sched/coredump.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#if PMS_HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

#include "uapi/pmusample.h"

/* PMUSAMPLE_THREAD_IS_KERNEL and PMUSAMPLE_THREAD_IS_IDLE */
static inline u8 pms_task_kind(const struct task_struct *task)
{
	return (task->flags & PF_KTHREAD ? PMUSAMPLE_THREAD_IS_KERNEL : 0) |
	       (task->pid ? 0 : PMUSAMPLE_THREAD_IS_IDLE);
}

/* Its ids in its own namespace, or zeros once it is reaped. Under RCU. */
static inline bool pms_task_ns_ids(const struct task_struct *task, u32 *pid, u32 *tid)
{
	const struct pid *process = READ_ONCE(task->signal->pids[PIDTYPE_TGID]);
	const struct pid *thread = READ_ONCE(task->thread_pid);

	if (unlikely(!process || !thread)) {
		*pid = 0;
		*tid = 0;
		return false;
	}
	*pid = process->numbers[process->level].nr;
	*tid = thread->numbers[thread->level].nr;
	return true;
}

/* For a task that is not running, from its __state. */
static inline enum pmusample_thread_state pms_task_state(unsigned int state)
{
	if (state == TASK_RUNNING || state & TASK_WAKING)
		return PMUSAMPLE_THREAD_RUNNABLE;
	if (state & (__TASK_STOPPED | __TASK_TRACED | TASK_FROZEN))
		return PMUSAMPLE_THREAD_STOPPED;
	if (state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) && !(state & TASK_NOLOAD))
		return PMUSAMPLE_THREAD_UNINTERRUPTIBLE;
	return PMUSAMPLE_THREAD_SLEEPING;
}

/* Whether its owner may trace a task. Its memory must be loaded, and preemption off. */
static inline bool pms_task_is_dumpable(const struct task_struct *task)
{
#if PMS_HAVE_EXEC_STATE
	return READ_ONCE(rcu_dereference_sched(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
#else
	return get_dumpable(current->mm) == SUID_DUMP_USER;
#endif
}

/* Whether a runnable task must wait because its cgroup has used up its quota. Under RCU. */
static inline bool pms_task_is_throttled(const struct task_struct *task)
{
#if defined(CONFIG_CFS_BANDWIDTH) && PMS_HAVE_TASK_THROTTLED
	return READ_ONCE(task->throttled);
#elif defined(CONFIG_CFS_BANDWIDTH)
	const struct sched_entity *group;

	/* The task stays in its group's queue, and the group is taken out of its parent's. */
	for (group = READ_ONCE(task->se.parent); group; group = READ_ONCE(group->parent))
		if (!READ_ONCE(group->on_rq))
			return READ_ONCE(task->se.on_rq);
#endif
	return false;
}

/* Whether it ever runs user code. The kernel's workers in a process do not. */
static inline bool pms_task_has_user_side(const struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

/*
 * References to a thread of the process that still has its memory, and to that memory. The
 * leader may have exited. Context: a task, since unlike the rest this takes task_lock().
 */
static inline struct task_struct *pms_get_live_thread(struct task_struct *leader,
						      struct mm_struct **mm)
{
	struct task_struct *thread, *found = NULL;

	rcu_read_lock();
	for_each_thread(leader, thread) {
		*mm = get_task_mm(thread);
		if (*mm) {
			found = get_task_struct(thread);
			break;
		}
	}
	rcu_read_unlock();
	return found;
}

#endif /* PMS_TASK_H */
