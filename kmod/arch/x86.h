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

/* Stands in for nmi_uaccess_okay(), which is not exported: true if CR3 is not current's. */
static __always_inline bool pms_arch_foreign_mm(struct pt_regs *regs)
{
	return __va(read_cr3_pa()) != current->mm->pgd;
}

static __always_inline bool pms_arch_is_32bit(struct pt_regs *regs)
{
	return !user_64bit_mode(regs);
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

	asm volatile("1: movq %[from], %[value]\n2:\n"
		     _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_EFAULT_REG,
					   %[value])
		     : [value] "=r" (value) : [from] "m" (*(const u64 *)address));
	return value;
}

static __always_inline u64 pms_arch_try_user(unsigned long address, int *error)
{
	u64 value;

	asm volatile("1: movq %[from], %[value]\n2:\n"
		     _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_EFAULT_REG,
					   %[error])
		     : [value] "=r" (value), [error] "+r" (*error) : [from] "m" (*(const u64 *)address));
	return value;
}

#define PMS_ARCH_ABI		PMS_ABI_X86
#define PMS_ARCH_LINK		PMUSAMPLE_NO_REG
#define PMS_ARCH_CODE_ALIGN	1
#define PMS_ARCH_CODE_MASK	U64_MAX
#define PMS_ARCH_STACK_MASK	(TASK_SIZE_MAX | (PAGE_SIZE - sizeof(u64)))

#define pms_arch_frame_pointer(regs)		((regs)->bp)
#define pms_arch_user_begin()			({ __uaccess_begin(); true; })
#define pms_arch_user_end()			__uaccess_end()
#define pms_arch_load_user			pms_x86_load_user

static __always_inline u64 pms_arch_link(struct pt_regs *regs)
{
	return 0;
}

static __always_inline u64 pms_arch_thread_data(struct task_struct *task, struct pt_regs *regs)
{
	return task->thread.fsbase;
}

/* The limit is tested only after this many frames, so a walk may write as many past it. */
#define PMS_X86_FRAMES_A_TURN 4
static_assert(PMS_X86_FRAMES_A_TURN <= PMS_USTACK_SCRATCH);

/*
 * Follow frames from @fp until *@next is past @limit. A frame is the caller's frame
 * pointer and then the return address. Frames rise, and lie in user memory.
 *
 * Returns the word that ended the walk: 0 at the end of the chain, -EFAULT after a fault.
 */
static __always_inline u64 pms_x86_follow_user(unsigned long fp, unsigned long top, u64 **next,
					       const u64 *limit)
{
	/* The bits that the address of a frame can have. */
	const unsigned long allowed = top | (PAGE_SIZE - sizeof(u64));
	unsigned int i;
	u64 word;

	if (unlikely(fp & ~allowed))
		return fp;
	do {
#pragma GCC unroll 4
		for (i = 0; i < PMS_X86_FRAMES_A_TURN; i++) {
			/* Mask fp, so that a speculated load cannot reach kernel memory. */
			OPTIMIZER_HIDE_VAR(fp);
			fp &= allowed;
			word = pms_x86_load_user(fp + sizeof(u64));
			if (unlikely(word - 1 >= top)) {
				*next += i;
				return word;
			}
			(*next)[i] = word;
			word = pms_x86_load_user(fp);
			if (unlikely(word & ~allowed || word <= fp + sizeof(u64))) {
				*next += i + 1;
				return word;
			}
			fp = word;
		}
		*next += PMS_X86_FRAMES_A_TURN;
	} while (*next <= limit);
	return fp;
}

void pms_x86_walk_user_32(struct pms_walk *walk, struct pt_regs *regs);

static __always_inline void pms_arch_walk_user(struct pms_walk *walk, struct pt_regs *regs,
					       bool is_32bit)
{
	u64 last = regs->bp;

	*walk->next++ = regs->ip;
	if (is_32bit) {
		pms_x86_walk_user_32(walk, regs);
		return;
	}
	if (likely(last >= regs->sp)) {
		__uaccess_begin();
		last = pms_x86_follow_user(last, TASK_SIZE_MAX, &walk->next, walk->limit);
		__uaccess_end();
	}
	if (!pms_walk_cut(walk) && last)
		walk->end = last == -EFAULT ? PMUSAMPLE_STACK_FAULT : PMUSAMPLE_STACK_BAD_FRAME;
}

#endif /* PMS_ARCH_X86_H */
