// SPDX-License-Identifier: GPL-2.0-only
/* x86-64: see arch.h. */

#include <asm/unwind.h>

#include "arch/arch.h"

/* As pms_arch_walk_user(), for a 32-bit program. One load takes both halves of a frame. */
void pms_x86_walk_user_32(struct pms_walk *walk, struct pt_regs *regs)
{
	enum pmusample_stack_end end = PMUSAMPLE_STACK_BAD_FRAME;
	u64 lowest = (u32)regs->sp, frame;
	u32 fp;

	__uaccess_begin();
	for (fp = regs->bp; fp >= lowest && IS_ALIGNED(fp, sizeof(fp)); fp = lower_32_bits(frame)) {
		frame = pms_x86_load_user(fp);
		if (frame == -EFAULT || !upper_32_bits(frame) || walk->next == walk->limit) {
			end = frame == -EFAULT ? PMUSAMPLE_STACK_FAULT :
			      upper_32_bits(frame) ? PMUSAMPLE_STACK_DEPTH : PMUSAMPLE_STACK_END;
			break;
		}
		*walk->next++ = upper_32_bits(frame);
		lowest = fp + sizeof(frame);
	}
	__uaccess_end();
	walk->end = fp ? end : PMUSAMPLE_STACK_END;
}

/* Stop at the user's pt_regs: no kernel frame lies above them, and this saves two steps. */
static bool is_outermost(const struct unwind_state *state)
{
#ifdef CONFIG_UNWINDER_ORC
	return state->sp == (unsigned long)task_pt_regs(current);
#else
	return false;
#endif
}

void pms_arch_walk_kernel(struct pms_walk *walk, struct pt_regs *regs, bool partial)
{
	struct unwind_state state;

	*walk->next++ = regs->ip;
	if (partial)
		unwind_start(&state, current, NULL, (unsigned long *)regs->sp);
	else
		unwind_start(&state, current, regs, NULL);

	for (; !unwind_done(&state); unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		/* The frame of the entry from user mode has no address. */
		if (!address)
			break;
		/* A tracepoint's ip is the return address of its own frame. */
		if (!(partial && address == regs->ip) && !pms_walk_push(walk, address))
			return;
		if (is_outermost(&state))
			return;
		partial = false;
	}
	if (unwind_error(&state))
		walk->end = PMUSAMPLE_STACK_BAD_FRAME;
}

void pms_arch_walk_sleeper(struct pms_walk *walk, struct task_struct *task)
{
	struct unwind_state state;

	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state); unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address || !pms_walk_push(walk, address))
			return;
	}
	if (unwind_error(&state))
		walk->end = PMUSAMPLE_STACK_BAD_FRAME;
}

void pms_arch_copy_regs(u64 *values, const struct pt_regs *regs)
{
	const u64 all[PMS_ARCH_REGS] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp, regs->sp,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14, regs->r15,
		regs->ip, regs->flags, (u16)regs->cs, (u16)regs->ss,
	};

	memcpy(values, all, sizeof(all));
}

u64 pms_arch_copy_pmu_regs(u64 *values)
{
	return 0;
}

/* An IPI does not set_irq_regs(), so unwind to its entry. */
struct pt_regs *pms_arch_irq_regs(void)
{
	struct unwind_state state;

	if (!in_hardirq())
		return NULL;
	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		bool partial = false;
		struct pt_regs *regs = unwind_get_entry_regs(&state, &partial);

		if (regs)
			return partial ? NULL : regs;
	}
	return NULL;
}

void pms_arch_hasten_irq_work(void)
{
}

bool pms_arch_entering_exec(const struct task_struct *task, const struct pt_regs *regs)
{
	return false;
}

void pms_arch_clear_branches(unsigned int cpu)
{
}

const char *pms_arch_config_fault(u64 config)
{
	return NULL;
}
