// SPDX-License-Identifier: GPL-2.0-only
/* The task sampler: a snapshot of the process. */

#include <linux/cgroup.h>

#include "sample/samplers/list.h"

static u8 task_flags(const struct task_struct *task)
{
	unsigned int policy = READ_ONCE(task->policy);
	unsigned int group = READ_ONCE(task->signal->flags);
	unsigned int flags = 0;

	if (likely(policy == SCHED_NORMAL))
		flags = 0;
	else if (policy == SCHED_BATCH || policy == SCHED_IDLE)
		flags |= PMUSAMPLE_TASK_BACKGROUND;
	else if (policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE)
		flags |= PMUSAMPLE_TASK_REALTIME;
	if (READ_ONCE(task->prio) < READ_ONCE(task->normal_prio))
		flags |= PMUSAMPLE_TASK_BOOSTED;
	if (task->flags & PF_EXITING || group & SIGNAL_GROUP_EXIT)
		flags |= PMUSAMPLE_TASK_EXITING;
	if (group & SIGNAL_STOP_STOPPED)
		flags |= PMUSAMPLE_TASK_STOPPED;
	if (READ_ONCE(task->ptrace))
		flags |= PMUSAMPLE_TASK_TRACED;
	/* task->frozen is set in a stop too, which counts as frozen for a cgroup. */
	if (READ_ONCE(task->jobctl) & JOBCTL_TRAP_FREEZE || READ_ONCE(task->__state) & TASK_FROZEN)
		flags |= PMUSAMPLE_TASK_FROZEN;
	return flags;
}

static void *sample_task(void *at, const struct pms_sample *sample)
{
	const struct task_struct *task = sample->task;
	const struct signal_struct *signal = task->signal;
	struct pmusample_task_section *section = at;
	/* With interrupts off, no grace period can end. */
	const struct css_set *set = rcu_dereference_sched(task->cgroups);

	/* Field by field: for an initialiser this long, the compiler calls memset(). */
	section->section = (struct pmusample_section)
		PMS_SECTION(TASK, sizeof(*section),
			    PMUSAMPLE_TASK_HAS_THREADS | PMUSAMPLE_TASK_HAS_OOM_SCORE |
			    PMUSAMPLE_TASK_HAS_PAGEINS | PMUSAMPLE_TASK_HAS_TIMES |
			    PMUSAMPLE_TASK_HAS_CGROUP);
	section->threads = READ_ONCE(signal->nr_threads);
	section->oom_score_adj = READ_ONCE(signal->oom_score_adj);
	section->ended_pageins = READ_ONCE(signal->maj_flt);
	section->thread_pageins = READ_ONCE(task->maj_flt);
	section->ended_user_time = READ_ONCE(signal->utime);
	section->ended_system_time = READ_ONCE(signal->stime);
	section->cgroup_id = cgroup_id(set->dfl_cgrp);
	section->section.info = task_flags(task);
	return section + 1;
}

const struct pms_sampler pms_task_sampler = {
	.name = "task",
	.sample = sample_task,
	.size = sizeof(struct pmusample_task_section),
};
