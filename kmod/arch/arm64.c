// SPDX-License-Identifier: GPL-2.0-only
/* arm64: see arch.h. */

#include <asm/irq_regs.h>
#include <asm/unistd.h>
#include <linux/stacktrace.h>

#include "arch/arch.h"

/* The numbers for 32-bit programs, which older kernels give no names of their own. */
#define COMPAT_EXECVE	11
#define COMPAT_EXECVEAT	387

/*
 * The kernel's own unwinder knows its other stacks and its trampolines, but can
 * only start from here. Cut its trace at the interrupted instruction.
 */
void pms_arch_walk_kernel(struct pms_walk *walk, struct pt_regs *regs, bool partial)
{
	unsigned long *frames = (unsigned long *)walk->next;
	unsigned int depth = walk->limit - walk->next;
	unsigned int count = stack_trace_save(frames, depth + PMS_KSTACK_SCRATCH, 0);
	bool cut = count == depth + PMS_KSTACK_SCRATCH;
	unsigned int first = 0;

	walk->link = pms_arm64_kernel_link(regs, partial);
	while (first < count && frames[first] != regs->pc)
		first++;
	if (first == count) {
		*walk->next++ = regs->pc;
		walk->end = PMUSAMPLE_STACK_BAD_FRAME;
		return;
	}
	count -= first;
	memmove(frames, frames + first, min(count, depth) * sizeof(*frames));
	walk->next += min(count, depth);
	walk->end = cut || count > depth ? PMUSAMPLE_STACK_DEPTH : PMUSAMPLE_STACK_END;
}

void pms_arch_walk_sleeper(struct pms_walk *walk, struct task_struct *task)
{
	unsigned long below = (unsigned long)task_stack_page(task), fp = thread_saved_fp(task);
	const unsigned long last = below + THREAD_SIZE - sizeof(struct pt_regs) +
				   offsetof(struct pt_regs, stackframe);

	*walk->next++ = thread_saved_pc(task) | ~PMS_USER_ADDRESS;
	while (below && fp > below && fp < last && !(fp & 7)) {
		const unsigned long *record = (const void *)fp;

		if (!pms_walk_push(walk, READ_ONCE_NOCHECK(record[1]) | ~PMS_USER_ADDRESS))
			return;
		below = fp;
		fp = READ_ONCE_NOCHECK(record[0]);
	}
	if (fp != last)
		walk->end = PMUSAMPLE_STACK_BAD_FRAME;
}

void pms_arch_copy_regs(u64 *values, const struct pt_regs *regs)
{
	BUILD_BUG_ON(sizeof(regs->user_regs) != PMS_ARCH_REGS * sizeof(u64));
	memcpy(values, &regs->user_regs, sizeof(regs->user_regs));
}

u64 pms_arch_copy_pmu_regs(u64 *values)
{
	return 0;
}

struct pt_regs *pms_arch_irq_regs(void)
{
	return in_hardirq() ? get_irq_regs() : NULL;
}

/* A call's number is stored only once interrupts are on again. Until then it is in a register. */
bool pms_arch_entering_exec(const struct task_struct *task, const struct pt_regs *regs)
{
	const struct pt_regs *interrupted = pms_arch_irq_regs();
	int number = regs->regs[compat_user_mode(regs) ? 7 : 8];

	if (task == current && interrupted && user_mode(interrupted))
		return false;
	return compat_user_mode(regs) ? number == COMPAT_EXECVE || number == COMPAT_EXECVEAT :
					number == __NR_execve || number == __NR_execveat;
}

void pms_arch_hasten_irq_work(void)
{
}

void pms_arch_clear_branches(unsigned int cpu)
{
}

const char *pms_arch_config_fault(u64 config)
{
	return NULL;
}
