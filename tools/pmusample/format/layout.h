/* SPDX-License-Identifier: GPL-2.0-only */
/* The shape of each record: that it holds what it claims to, and its byte order. */
#ifndef FORMAT_LAYOUT_H
#define FORMAT_LAYOUT_H

#include <stdbool.h>

#include "pmusample.h"

/* A sample's sections, each NULL if it has none. Heed each one's valid bits. */
struct trace_sections {
	const struct pmusample_thread_section *thread;
	const struct pmusample_task_section *task;
	const struct pmusample_stack_section *kstack;
	const struct pmusample_stack_section *ustack;
	const struct pmusample_sched_section *sched;
	const struct pmusample_mem_section *mem;
	const struct pmusample_sysmem_section *sysmem;
	const struct pmusample_counters_section *counters;
	const struct pmusample_counters_section *thread_counters;
	const struct pmusample_branches_section *branches;
	const struct pmusample_regs_section *regs;
	const struct pmusample_stackcopy_section *stackcopy;
	const struct pmusample_observed_section *observed;
};

/* Whether this version knows the type. */
bool layout_knows(unsigned int type);

/*
 * Returns NULL if all of a record can be read, else what is wrong. With @swap, all
 * after its struct pmusample_record is first brought from the other byte order.
 * A sample's sections are put in @sections.
 */
const char *layout_check(struct pmusample_record *record, bool swap,
			 struct trace_sections *sections);

#endif
