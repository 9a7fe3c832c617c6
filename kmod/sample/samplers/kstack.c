// SPDX-License-Identifier: GPL-2.0-only
/* The kstack sampler. */

#include <linux/stacktrace.h>

#include "sample/samplers/stack.h"
#include "sample/site.h"

/* Walk the stack of a thread that is not running. False if that gives no frame. */
bool pms_walk_sleeper(struct pms_walk *walk, struct task_struct *task)
{
	const u64 *first = walk->next;
#if PMS_EXPORTED_stack_trace_save_tsk
	/* One frame too many tells a stack that is cut from one that just fits. */
	unsigned int depth = walk->limit - walk->next;
	unsigned int count = stack_trace_save_tsk(task, (unsigned long *)walk->next, depth + 1,
						  PMS_ARCH_SLEEPER_SKIP);

	walk->next += min(count, depth);
	walk->end = count > depth ? PMUSAMPLE_STACK_DEPTH : PMUSAMPLE_STACK_END;
#else
	/* Nothing exported can pin the stack. But RCU frees it, and interrupts are off. */
	if (refcount_read(&task->stack_refcount))
		pms_arch_walk_sleeper(walk, task);
#endif
	return walk->next != first;
}

static noinline void *sample_slowly(struct pmusample_stack_section *stack,
				    const struct pms_sample *sample)
{
	struct pms_walk walk = pms_stack_begin(stack, sample->site->action->record.kstack_depth);
	u16 valid = PMUSAMPLE_STACK_HAS_FRAMES;

	if (sample->regs)
		pms_arch_walk_kernel(&walk, sample->regs, sample->site->partial_regs);
	else if (!pms_walk_sleeper(&walk, sample->task))
		valid = 0;
	return pms_stack_end(stack, PMUSAMPLE_SECTION_KSTACK, &walk, valid);
}

void *pms_sample_kstack(void *at, const struct pms_sample *sample)
{
	struct pmusample_stack_section *stack = at;
	struct pt_regs *regs = sample->regs;
	struct pms_walk walk = pms_stack_begin(stack, sample->site->action->record.kstack_depth);

	if (regs && user_mode(regs)) {
		stack->section = (struct pmusample_section)PMS_SECTION(KSTACK, sizeof(*stack),
								       PMUSAMPLE_STACK_HAS_FRAMES);
		return stack->frames;
	}
	if (regs && pms_arch_walk_kernel_inline(&walk, regs, sample->site->partial_regs))
		return pms_stack_end(stack, PMUSAMPLE_SECTION_KSTACK, &walk, PMUSAMPLE_STACK_HAS_FRAMES);
	return sample_slowly(stack, sample);
}

static u32 kstack_room(const struct pms_action *action, unsigned int nr_counters)
{
	return (action->record.kstack_depth + PMS_KSTACK_SCRATCH) * sizeof(u64);
}

const struct pms_sampler pms_kstack_sampler = {
	.name = "kstack",
	.sample = pms_sample_kstack,
	.size = sizeof(struct pmusample_stack_section),
	.room = kstack_room,
};
