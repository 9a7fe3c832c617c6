// SPDX-License-Identifier: GPL-2.0-only
/*
 * POWER: see arch.h.
 *
 * A frame starts with the address of its caller's. A function saves its return
 * address in that caller's frame, once it needs to: so the first one that a walk
 * meets can be stale, and the link register may be the only true one.
 */

#include <asm/irq_regs.h>
#include <asm/ppc-opcode.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>

#include "arch/arch.h"

#define CHAIN		0
#define SAVED_LINK	2
#define FRAME_START	((SAVED_LINK + 1) * sizeof(long))

/* An interrupt's stack, a soft interrupt's and the task's. */
#define MAX_STACKS	3

/* An event-based branch delivers overflows to user code, and takes the whole PMU. */
#define EVENT_EBB	BIT_ULL(63)

void pms_arch_walk_user(struct pms_walk *walk, struct pt_regs *regs, bool is_32bit)
{
	const unsigned long top = TASK_SIZE_MAX - FRAME_START;
	unsigned long sp = regs->gpr[1], below = 0, caller_sp, address;

	*walk->next++ = regs->nip;
	walk->end = PMUSAMPLE_STACK_BAD_FRAME;
	if (is_32bit)
		return;
	walk->link = regs->link;

	if (!user_read_access_begin((const void __user *)0, TASK_SIZE_MAX))
		return;
	for (unsigned int level = 0; sp > below && sp < top && !(sp & 15); level++) {
		const unsigned long __user *frame = (const void __user *)array_index_nospec(sp, top);

		unsafe_get_user(caller_sp, &frame[CHAIN], fault);
		unsafe_get_user(address, &frame[SAVED_LINK], fault);
		if (!level)
			walk->saved_link = address;
		/* What cannot be code was never saved. */
		if (level == 1 && (!address || address >= top || address & 3))
			address = regs->link;
		if (level && (!address || address >= top)) {
			sp = address;
			break;
		}
		if (level && !pms_walk_push(walk, address))
			break;
		below = sp;
		sp = caller_sp;
	}
	user_read_access_end();
	if (!sp)
		walk->end = PMUSAMPLE_STACK_END;
	return;

fault:
	user_read_access_end();
	walk->end = PMUSAMPLE_STACK_FAULT;
}

static bool same_stack(unsigned long a, unsigned long b)
{
	return (a ^ b) < THREAD_SIZE;
}

/* Whether the kernel frame at @sp can be read, coming from the one at @below. */
static bool valid_frame(unsigned long sp, unsigned long below, unsigned int *stacks)
{
	unsigned long unused;

	if (sp & 15 || !same_stack(sp, sp + FRAME_START - 1))
		return false;
	if (same_stack(sp, below))
		return sp > below;
	/* Stacks are aligned to their size, and mapped as a whole. */
	return ++*stacks <= MAX_STACKS &&
	       (same_stack(sp, (unsigned long)task_stack_page(current)) ||
		(virt_addr_valid((void *)sp) && !get_kernel_nofault(unused, (unsigned long *)sp)));
}

/* The registers in the frame of an interrupt that came in kernel mode, or NULL. */
static __no_sanitize_address const struct pt_regs *interrupt_frame(const unsigned long *frame)
{
	unsigned long sp = (unsigned long)frame;

	if (frame[CHAIN] != sp + STACK_INT_FRAME_SIZE || !same_stack(sp, frame[CHAIN]) ||
	    frame[STACK_INT_FRAME_MARKER_LONGS] != STACK_FRAME_REGS_MARKER)
		return NULL;
	return (const struct pt_regs *)(sp + STACK_INT_FRAME_REGS);
}

__no_sanitize_address void pms_arch_walk_kernel(struct pms_walk *walk, struct pt_regs *regs,
						bool partial)
{
	const unsigned long *frame = (const unsigned long *)regs->gpr[1];
	unsigned long link = partial ? 0 : regs->link;
	unsigned int stacks = 0;

	*walk->next++ = regs->nip;
	walk->link = link;
	if (!is_kernel_addr(regs->gpr[1]) || !valid_frame(regs->gpr[1], 0, &stacks))
		goto bad_frame;

	/* The chain ends at 0, or goes on into the user's stack. */
	while (is_kernel_addr(frame[CHAIN])) {
		const struct pt_regs *interrupted = interrupt_frame(frame);
		unsigned long address;

		if (!valid_frame(frame[CHAIN], (unsigned long)frame, &stacks))
			goto bad_frame;
		frame = (const unsigned long *)frame[CHAIN];
		address = interrupted ? interrupted->nip : frame[SAVED_LINK];
		if (!is_kernel_addr(address) || address & 3)
			address = link;
		if (address && !pms_walk_push(walk, address))
			return;
		link = interrupted ? interrupted->link : 0;
	}
	return;

bad_frame:
	walk->end = PMUSAMPLE_STACK_BAD_FRAME;
}

void pms_arch_walk_sleeper(struct pms_walk *walk, struct task_struct *task)
{
	unsigned long below = (unsigned long)task_stack_page(task), sp = READ_ONCE(task->thread.ksp);

	for (unsigned int level = 0; is_kernel_addr(sp); level++) {
		const unsigned long *frame = (const void *)sp;

		if (sp & 15 || sp <= below || !same_stack(below, sp + FRAME_START - 1)) {
			walk->end = PMUSAMPLE_STACK_BAD_FRAME;
			return;
		}
		if (level >= PMS_ARCH_SLEEPER_SKIP &&
		    is_kernel_addr(READ_ONCE_NOCHECK(frame[SAVED_LINK])) &&
		    !pms_walk_push(walk, READ_ONCE_NOCHECK(frame[SAVED_LINK])))
			return;
		below = sp;
		sp = READ_ONCE_NOCHECK(frame[CHAIN]);
	}
}

void pms_arch_copy_regs(u64 *values, const struct pt_regs *regs)
{
	memcpy(&values[PMUSAMPLE_POWERPC_R0], regs->gpr, sizeof(regs->gpr));
	values[PMUSAMPLE_POWERPC_NIP] = regs->nip;
	values[PMUSAMPLE_POWERPC_MSR] = regs->msr;
	values[PMUSAMPLE_POWERPC_CTR] = regs->ctr;
	values[PMUSAMPLE_POWERPC_LR] = regs->link;
	values[PMUSAMPLE_POWERPC_XER] = regs->xer;
	values[PMUSAMPLE_POWERPC_CR] = regs->ccr;
}

/* They are only read: the driver owns them. */
u64 pms_arch_copy_pmu_regs(u64 *values)
{
	u64 present = GENMASK_ULL(PMS_ARCH_ALL_REGS - 1, PMS_ARCH_REGS);
	bool power8 = cpu_has_feature(CPU_FTR_ARCH_207S);
	u64 *counters = &values[PMUSAMPLE_POWERPC_PMC1];

	values[PMUSAMPLE_POWERPC_MMCR0] = mfspr(SPRN_MMCR0);
	values[PMUSAMPLE_POWERPC_MMCR1] = mfspr(SPRN_MMCR1);
	values[PMUSAMPLE_POWERPC_MMCR2] = power8 ? mfspr(SPRN_MMCR2) : 0;
	values[PMUSAMPLE_POWERPC_MMCRA] = mfspr(SPRN_MMCRA);
	values[PMUSAMPLE_POWERPC_SIAR] = mfspr(SPRN_SIAR);
	values[PMUSAMPLE_POWERPC_SDAR] = mfspr(SPRN_SDAR);
	values[PMUSAMPLE_POWERPC_SIER] = power8 ? mfspr(SPRN_SIER) : 0;
	counters[0] = mfspr(SPRN_PMC1);
	counters[1] = mfspr(SPRN_PMC2);
	counters[2] = mfspr(SPRN_PMC3);
	counters[3] = mfspr(SPRN_PMC4);
	counters[4] = mfspr(SPRN_PMC5);
	counters[5] = mfspr(SPRN_PMC6);
	if (!power8)
		present &= ~(BIT_ULL(PMUSAMPLE_POWERPC_MMCR2) | BIT_ULL(PMUSAMPLE_POWERPC_SIER));
	return present;
}

struct pt_regs *pms_arch_irq_regs(void)
{
	return in_hardirq() ? get_irq_regs() : NULL;
}

bool pms_arch_entering_exec(const struct task_struct *task, const struct pt_regs *regs)
{
	return false;
}

/*
 * Here an irq_work is no IPI: it sets the decrementer, which an emulator or a
 * hypervisor may serve late. So note that interrupt as one that has been masked.
 */
void pms_arch_hasten_irq_work(void)
{
	hard_irq_disable();
	local_paca->irq_happened |= PACA_IRQ_DEC;
}

static void clear_bhrb(void *unused)
{
	asm volatile(PPC_CLRBHRB);
}

/* For a whole CPU's counter the driver clears it only at the next context switch. */
void pms_arch_clear_branches(unsigned int cpu)
{
	smp_call_function_single(cpu, clear_bhrb, NULL, true);
}

const char *pms_arch_config_fault(u64 config)
{
	return config & EVENT_EBB ? "EBB (bit 63) is not supported" : NULL;
}
