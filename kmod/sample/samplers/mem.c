// SPDX-License-Identifier: GPL-2.0-only
/* The mem sampler. The kernel batches these sizes, so they can lag by some pages. */

#include <linux/mm.h>

#include "sample/samplers/list.h"

static void *sample_mem(void *at, const struct pms_sample *sample)
{
	const struct task_struct *task = sample->task;
	bool has_mm = sample->regs ? !(task->flags & PF_KTHREAD) : !!sample->sleeper_regs;
	struct mm_struct *mm = has_mm ? current->mm : NULL;
	struct pmusample_mem_section *mem = at;

	*mem = (struct pmusample_mem_section) {
		.section = PMS_SECTION(MEM, sizeof(*mem), PMUSAMPLE_MEM_HAS_FAULTS),
		.minor_faults = READ_ONCE(task->min_flt),
		.major_faults = READ_ONCE(task->maj_flt),
	};
	if (mm) {
		mem->section.valid |= PMUSAMPLE_MEM_HAS_SIZES;
		mem->anon = get_mm_counter(mm, MM_ANONPAGES) * PAGE_SIZE;
		mem->file = get_mm_counter(mm, MM_FILEPAGES) * PAGE_SIZE;
		mem->shared = get_mm_counter(mm, MM_SHMEMPAGES) * PAGE_SIZE;
		mem->swap = get_mm_counter(mm, MM_SWAPENTS) * PAGE_SIZE;
		mem->page_tables = mm_pgtables_bytes(mm);
	}
	return mem + 1;
}

const struct pms_sampler pms_mem_sampler = {
	.name = "mem",
	.sample = sample_mem,
	.size = sizeof(struct pmusample_mem_section),
	.traits = PMS_SAMPLER_CHANGES_IN_SLEEP,
};
