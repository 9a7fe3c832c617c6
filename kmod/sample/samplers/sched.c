// SPDX-License-Identifier: GPL-2.0-only
/* The sched sampler. */

#include "sample/samplers/list.h"

static void *sample_sched(void *at, const struct pms_sample *sample)
{
	const struct task_struct *task = sample->task;
	struct pmusample_sched_section *sched = at;

	*sched = (struct pmusample_sched_section) {
		.section = PMS_SECTION(SCHED, sizeof(*sched),
				       PMUSAMPLE_SCHED_HAS_POLICY | PMUSAMPLE_SCHED_HAS_TIMES |
				       PMUSAMPLE_SCHED_HAS_RUN_TIME | PMUSAMPLE_SCHED_HAS_SWITCHES),
		.policy = READ_ONCE(task->policy),
		.nice = PRIO_TO_NICE(READ_ONCE(task->static_prio)),
		.rt_priority = READ_ONCE(task->rt_priority),
		.priority = READ_ONCE(task->prio) - MAX_RT_PRIO,
		.user_time = READ_ONCE(task->utime),
		.system_time = READ_ONCE(task->stime),
		.run_time = READ_ONCE(task->se.sum_exec_runtime),
		.voluntary_switches = READ_ONCE(task->nvcsw),
		.involuntary_switches = READ_ONCE(task->nivcsw),
	};
#ifdef CONFIG_SCHED_INFO
	sched->queue_time = READ_ONCE(task->sched_info.run_delay);
	sched->section.valid |= PMUSAMPLE_SCHED_HAS_QUEUE_TIME;
#endif
	return sched + 1;
}

const struct pms_sampler pms_sched_sampler = {
	.name = "sched",
	.sample = sample_sched,
	.size = sizeof(struct pmusample_sched_section),
};
