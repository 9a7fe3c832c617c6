/* SPDX-License-Identifier: GPL-2.0-only */
/* Every sampler. A row is the name of its PMUSAMPLE_SECTION_*, and its &struct pms_sampler. */
#ifndef PMS_LIST_H
#define PMS_LIST_H

#define PMS_SAMPLERS(ROW)				\
	ROW(THREAD, pms_thread_sampler)			\
	ROW(TASK, pms_task_sampler)			\
	ROW(KSTACK, pms_kstack_sampler)			\
	ROW(USTACK, pms_ustack_sampler)			\
	ROW(SCHED, pms_sched_sampler)			\
	ROW(MEM, pms_mem_sampler)			\
	ROW(SYSMEM, pms_sysmem_sampler)			\
	ROW(COUNTERS, pms_counters_sampler)		\
	ROW(THREAD_COUNTERS, pms_thread_counters_sampler)\
	ROW(BRANCHES, pms_branches_sampler)		\
	ROW(REGS, pms_regs_sampler)			\
	ROW(STACKCOPY, pms_stackcopy_sampler)

#endif /* PMS_LIST_H */
