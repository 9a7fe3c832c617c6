/* SPDX-License-Identifier: GPL-2.0-only */
/* x86-64: see arch.h. */
#ifndef PMS_ARCH_X86_H
#define PMS_ARCH_X86_H

#include <asm/processor.h>
#include <linux/mm_types.h>
#include <linux/pgtable.h>
#include <linux/sched/task_stack.h>

#define PMS_ARCH_REGS		(PMUSAMPLE_X86_SS + 1)
#define PMS_ARCH_ALL_REGS	PMS_ARCH_REGS
#define PMS_ARCH_IP		PMUSAMPLE_X86_IP
#define PMS_ARCH_SP		PMUSAMPLE_X86_SP
#define PMS_ARCH_SLEEPER_SKIP	0

static __always_inline unsigned long pms_arch_sampled_ip(struct pt_regs *regs)
{
	return regs->ip;
}

static __always_inline enum pmusample_mode pms_arch_sampled_mode(struct pt_regs *regs,
								 unsigned long ip)
{
	return user_mode(regs) ? PMUSAMPLE_MODE_USER : PMUSAMPLE_MODE_KERNEL;
}

/*
 * An NMI can come before an entry has saved the user's registers, or after an exit
 * has restored them. The stack pointer then is the user's, or a scratch copy of CR3
 * (whose top bit may be set), or on the entry stack, or among those registers.
 */
static __always_inline bool pms_arch_in_entry(struct pt_regs *regs)
{
	return in_nmi() && (regs->sp < PAGE_OFFSET || regs->sp - CPU_ENTRY_AREA_BASE < P4D_SIZE ||
			    (unsigned long)(task_pt_regs(current) + 1) - regs->sp < sizeof(*regs));
}

/* What nmi_uaccess_okay(), which is not exported, stands for. */
static __always_inline bool pms_arch_foreign_mm(struct pt_regs *regs)
{
	return __va(read_cr3_pa()) != current->mm->pgd;
}

static __always_inline bool pms_arch_is_32bit(struct pt_regs *regs)
{
	return !user_64bit_mode(regs);
}

static inline unsigned long pms_arch_first_argument(struct pt_regs *regs)
{
	return regs->di;
}

static __always_inline bool pms_arch_walk_kernel_inline(struct pms_walk *walk, struct pt_regs *regs,
							bool partial)
{
	return false;
}

/*
 * Load a word of user memory, or -EFAULT. No valid frame holds that value, so a
 * walk needs no test for faults besides those that it makes of each value anyway.
 * Context: between __uaccess_begin() and __uaccess_end(), with page faults disabled.
 */
static __always_inline u64 pms_x86_load_user(unsigned long address)
{
	u64 value;

	asm volatile("1: movq %1, %0\n2:\n"
		     _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_EFAULT_REG, %0)
		     : "=r" (value) : "m" (*(const u64 *)address));
	return value;
}

/* Small enough to be returned in registers. */
struct pms_x86_walked {
	u64 *next;
	enum pmusample_stack_end end;
};

struct pms_x86_walked pms_x86_walk_user_32(u64 *next, u64 *limit, struct pt_regs *regs);

/* A frame is the caller's frame pointer and then the return address. Frames rise. */
static __always_inline void pms_arch_walk_user(struct pms_walk *walk, struct pt_regs *regs)
{
	unsigned long fp = regs->bp, lowest = regs->sp, top = TASK_SIZE_MAX, address;
	/* The bits that the address of a frame can have. */
	unsigned long allowed = top | (PAGE_SIZE - sizeof(u64));
	u64 *next = walk->next;

	*next++ = regs->ip;
	if (unlikely(pms_arch_is_32bit(regs))) {
		struct pms_x86_walked walked = pms_x86_walk_user_32(next, walk->limit, regs);

		walk->next = walked.next;
		walk->end = walked.end;
		return;
	}

	__uaccess_begin();
	for (;;) {
		if (unlikely(fp & ~allowed || fp < lowest)) {
			address = fp;
			break;
		}
		/* The test above does not hold for loads that are speculated past it. */
		OPTIMIZER_HIDE_VAR(fp);
		fp &= allowed;
		address = pms_x86_load_user(fp + sizeof(u64));
		if (unlikely(address - 1 >= top || next == walk->limit))
			break;
		*next++ = address;
		lowest = fp + 2 * sizeof(u64);
		fp = pms_x86_load_user(fp);
	}
	__uaccess_end();

	walk->next = next;
	if (!address)
		walk->end = PMUSAMPLE_STACK_END;
	else if (address == -EFAULT)
		walk->end = PMUSAMPLE_STACK_FAULT;
	else if (address > top || fp & ~allowed || fp < lowest)
		walk->end = PMUSAMPLE_STACK_BAD_FRAME;
	else
		walk->end = PMUSAMPLE_STACK_DEPTH;
}

#endif /* PMS_ARCH_X86_H */
