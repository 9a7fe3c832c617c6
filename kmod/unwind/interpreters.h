/* SPDX-License-Identifier: GPL-2.0-only */
/* The frames of interpreters, whose layouts come with their files' tables. Context: as in samplers.h. */
#ifndef PMS_INTERPRETERS_H
#define PMS_INTERPRETERS_H

#include "unwind/unwinder.h"

const struct pms_interpreter *__pms_interpreter_of(struct pms_tables *tables, struct pms_index *index,
						   struct task_struct *task, u64 *anchor);

/* The interpreter of the task's process, if it has one that may be read; and where its anchor is. */
static __always_inline const struct pms_interpreter *
pms_interpreter_of(struct pms_tables *tables, struct pms_index *index, struct task_struct *task,
		   u64 *anchor)
{
	if (!index || likely(READ_ONCE(index->interpreter) == (u64)READ_ONCE(tables->interpreters) << 32))
		return NULL;
	return __pms_interpreter_of(tables, index, task, anchor);
}

/* Write a section with up to @depth + 1 entries, and return its end. With nothing to say, write none. */
void *pms_interpreter_walk(struct pms_unwinder *unwinder, const struct pms_interpreter *interpreter,
			   u64 anchor, struct task_struct *task, struct pt_regs *regs, bool in_switch,
			   struct pmusample_interpreted_section *section, unsigned int depth);

/* Tie each run to its native frame, by the stack pointers of those. */
void pms_interpreted_place(struct pmusample_interpreted_section *section, const u32 *sps,
			   unsigned int count);

/* Copy an interpreter from the caller's memory, and check it. Context: may sleep. */
int pms_interpreter_load(struct pms_unwinder *unwinder, u64 from, struct pms_interpreter *interpreter);

#endif /* PMS_INTERPRETERS_H */
