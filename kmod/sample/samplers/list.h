/* SPDX-License-Identifier: GPL-2.0-only */
/* Every sampler, by the number of its section. The numbers run from 1, with no gap. */
#ifndef PMS_LIST_H
#define PMS_LIST_H

#include "sample/samplers/samplers.h"

extern const struct pms_sampler pms_thread_sampler;
extern const struct pms_sampler pms_task_sampler;
extern const struct pms_sampler pms_kstack_sampler;
extern const struct pms_sampler pms_ustack_sampler;
extern const struct pms_sampler pms_sched_sampler;
extern const struct pms_sampler pms_mem_sampler;
extern const struct pms_sampler pms_sysmem_sampler;
extern const struct pms_sampler pms_counters_sampler;
extern const struct pms_sampler pms_thread_counters_sampler;
extern const struct pms_sampler pms_branches_sampler;
extern const struct pms_sampler pms_regs_sampler;
extern const struct pms_sampler pms_stackcopy_sampler;
extern const struct pms_sampler pms_waker_sampler;
extern const struct pms_sampler pms_syscall_sampler;
extern const struct pms_sampler pms_fields_sampler;

static const struct pms_sampler *const pms_samplers[] __maybe_unused = {
	[PMUSAMPLE_SECTION_THREAD] = &pms_thread_sampler,
	[PMUSAMPLE_SECTION_TASK] = &pms_task_sampler,
	[PMUSAMPLE_SECTION_KSTACK] = &pms_kstack_sampler,
	[PMUSAMPLE_SECTION_USTACK] = &pms_ustack_sampler,
	[PMUSAMPLE_SECTION_SCHED] = &pms_sched_sampler,
	[PMUSAMPLE_SECTION_MEM] = &pms_mem_sampler,
	[PMUSAMPLE_SECTION_SYSMEM] = &pms_sysmem_sampler,
	[PMUSAMPLE_SECTION_COUNTERS] = &pms_counters_sampler,
	[PMUSAMPLE_SECTION_THREAD_COUNTERS] = &pms_thread_counters_sampler,
	[PMUSAMPLE_SECTION_BRANCHES] = &pms_branches_sampler,
	[PMUSAMPLE_SECTION_REGS] = &pms_regs_sampler,
	[PMUSAMPLE_SECTION_STACKCOPY] = &pms_stackcopy_sampler,
	[PMUSAMPLE_SECTION_WAKER] = &pms_waker_sampler,
	[PMUSAMPLE_SECTION_SYSCALL] = &pms_syscall_sampler,
	[PMUSAMPLE_SECTION_FIELDS] = &pms_fields_sampler,
};

#define PMS_NR_SAMPLERS (ARRAY_SIZE(pms_samplers) - 1)

#endif /* PMS_LIST_H */
