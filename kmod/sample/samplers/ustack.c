// SPDX-License-Identifier: GPL-2.0-only
/* The ustack sampler. */

#include "sample/samplers/stack.h"
#include "sample/site.h"

static void *sample_ustack(void *at, const struct pms_sample *sample)
{
	struct pms_walk walk = pms_stack_begin(at, sample->site->action->record.ustack_depth);
	struct pt_regs *regs = pms_sample_user_regs(sample);
	u16 valid = PMUSAMPLE_STACK_HAS_FRAMES;

	if (unlikely(!regs)) {
		if (pms_task_has_user_side(sample->task))
			valid = 0;
	} else if (unlikely(pms_sample_in_switch(sample))) {
		*walk.next++ = instruction_pointer(regs);
		walk.end = PMUSAMPLE_STACK_FAULT;
	} else {
		pagefault_disable();
		pms_arch_walk_user(&walk, regs);
		pagefault_enable();
	}
	return pms_stack_end(at, PMUSAMPLE_SECTION_USTACK, &walk, valid);
}

static u32 ustack_room(const struct pms_action *action, unsigned int nr_counters)
{
	return (action->record.ustack_depth + PMS_USTACK_SCRATCH) * sizeof(u64);
}

const struct pms_sampler pms_ustack_sampler = {
	.name = "ustack",
	.sample = sample_ustack,
	.size = sizeof(struct pmusample_stack_section),
	.room = ustack_room,
};
