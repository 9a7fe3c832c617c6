/* SPDX-License-Identifier: GPL-2.0-only */
/* arm64: see arch.h. */
#ifndef PMS_ARCH_ARM64_H
#define PMS_ARCH_ARM64_H

#include <linux/sched/task_stack.h>

#define PMS_ARCH_REGS		(PMUSAMPLE_ARM64_PSTATE + 1)
#define PMS_ARCH_ALL_REGS	PMS_ARCH_REGS
#define PMS_ARCH_IP		PMUSAMPLE_ARM64_PC
#define PMS_ARCH_SP		PMUSAMPLE_ARM64_SP
#define PMS_ARCH_SLEEPER_SKIP	0

static __always_inline unsigned long pms_arch_sampled_ip(struct pt_regs *regs)
{
	return regs->pc;
}

static __always_inline enum pmusample_mode pms_arch_sampled_mode(struct pt_regs *regs,
								 unsigned long ip)
{
	return user_mode(regs) ? PMUSAMPLE_MODE_USER : PMUSAMPLE_MODE_KERNEL;
}

static __always_inline bool pms_arch_in_entry(struct pt_regs *regs)
{
	return false;
}

/* An ordinary interrupt cannot come then. Emulated PAN loads current's for each access. */
static __always_inline bool pms_arch_foreign_mm(struct pt_regs *regs)
{
	if (likely((preempt_count() & (NMI_MASK | HARDIRQ_MASK)) == HARDIRQ_OFFSET) ||
	    system_uses_ttbr0_pan())
		return false;
	/* Above these bits is the ASID, and below them the flag for sharing. */
	return (read_sysreg(ttbr0_el1) & GENMASK(47, 1)) !=
	       phys_to_ttbr(virt_to_phys(current->mm->pgd));
}

static __always_inline bool pms_arch_is_32bit(struct pt_regs *regs)
{
	return compat_user_mode(regs);
}

/* The bits above those that this CPU translates may hold a pointer authentication code. */
#define PMS_USER_ADDRESS	(~0UL >> (64 - vabits_actual))
#define PMS_USER_RECORD		(PMS_USER_ADDRESS & ~7UL)

#define PMS_ARCH_ABI		PMS_ABI_ARM64
#define PMS_ARCH_LINK		(PMUSAMPLE_ARM64_X0 + 30)
#define PMS_ARCH_CODE_ALIGN	4
#define PMS_ARCH_CODE_MASK	PMS_USER_ADDRESS
#define PMS_ARCH_STACK_MASK	PMS_USER_RECORD

#define pms_arch_frame_pointer(from)		((from)->regs[29])
#define pms_arch_link(from)			((from)->regs[30])
#define pms_arch_user_begin()			({ uaccess_ttbr0_enable(); true; })
#define pms_arch_user_end()			uaccess_ttbr0_disable()

/* A program sets the register itself, and only a context switch saves it. */
static __always_inline u64 pms_arch_thread_data(struct task_struct *task, struct pt_regs *regs)
{
	return task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
}

static __always_inline u64 pms_arch_load_user(unsigned long address)
{
	u64 value;

	asm volatile("1:	ldtr	%[value], [%[address]]\n2:\n"
		     _ASM_EXTABLE_UACCESS_ERR_ZERO(1b, 2b, wzr,
						   %w[value])
		     : [value] "=r" (value) : [address] "r" (address));
	return value;
}

static __always_inline u64 pms_arch_try_user(unsigned long address, int *error)
{
	u64 value;

	asm volatile("1:	ldtr	%[value], [%[address]]\n2:\n"
		     _ASM_EXTABLE_UACCESS_ERR_ZERO(1b, 2b,
						   %w[error],
						   %w[value])
		     : [value] "=r" (value), [error] "+r" (*error) : [address] "r" (address));
	return value;
}

/* Take one record. The flags say "equal" if the walk can go on. */
#define PMS_ARM64_USER_STEP						\
	"1:	ldtr	%[address], [%[fp], #8]\n"			\
	"2:	ldtr	%[caller_fp], [%[fp]]\n"			\
	"	ands	%[address], %[address], %[user]\n"		\
	"	str	%[address], [%[next]], #8\n"			\
	"	ccmp	%[caller_fp], %[fp], #0, ne\n"			\
	"	and	%[fp], %[caller_fp], %[record]\n"		\
	"	ccmp	%[caller_fp], %[fp], #0, hi\n"			\
	_ASM_EXTABLE_UACCESS(1b, 3f)					\
	_ASM_EXTABLE_UACCESS(2b, 3f)

/*
 * Follow frame records from @fp, a valid one, until *@next is at @limit or one
 * past it, or a return address is 0. A record is the caller's frame pointer and
 * the return address; records rise, and lie in user memory. The loads are those
 * of get_user(): unprivileged, and masked against speculation. In C a frame takes
 * twice as many instructions.
 *
 * Returns the frame pointer that ended the walk: 0 at the end of the chain.
 */
static __always_inline unsigned long pms_arm64_follow_user(unsigned long fp, u64 **next, u64 *limit,
							   unsigned long *faulted)
{
	unsigned long caller_fp, address;

	asm volatile("0:\n"
		     PMS_ARM64_USER_STEP
		     "	b.ne	6f\n"
		     PMS_ARM64_USER_STEP
		     "	ccmp	%[next], %[limit], #2, eq\n"
		     "	b.lo	0b\n"
		     "6:\n"
		     "	cbnz	%[address], 5f\n"
		     "	sub	%[next], %[next], #8\n"
		     "	b	4f\n"
		     "3:	mov	%[faulted], #1\n"
		     "4:	mov	%[caller_fp], xzr\n"
		     "5:\n"
		     : [fp] "+&r" (fp), [next] "+&r" (*next), [faulted] "+&r" (*faulted),
		       [caller_fp] "=&r" (caller_fp), [address] "=&r" (address)
		     : [limit] "r" (limit), [user] "rL" (PMS_USER_ADDRESS),
		       [record] "rL" (PMS_USER_RECORD)
		     : "cc", "memory");
	return caller_fp;
}

static __always_inline void pms_arch_walk_user(struct pms_walk *walk, struct pt_regs *regs,
					       bool is_32bit)
{
	unsigned long fp = regs->regs[29], faulted = 0;

	*walk->next++ = regs->pc;
	walk->end = PMUSAMPLE_STACK_BAD_FRAME;
	/* AArch32 has no one layout of frames. */
	if (is_32bit)
		return;
	walk->link = regs->regs[30] & PMS_USER_ADDRESS;

	/* Go keeps its record one word below the stack pointer. */
	if (likely(!(fp & ~PMS_USER_RECORD) && fp >= regs->sp - 8)) {
		uaccess_ttbr0_enable();
		fp = pms_arm64_follow_user(fp & PMS_USER_RECORD, &walk->next, walk->limit + 1, &faulted);
		uaccess_ttbr0_disable();
	}
	if (!pms_walk_cut(walk) && !fp)
		walk->end = faulted ? PMUSAMPLE_STACK_FAULT : PMUSAMPLE_STACK_END;
}

static __always_inline u64 pms_arm64_kernel_link(const struct pt_regs *regs, bool partial)
{
	return partial ? 0 : regs->regs[30] | ~PMS_USER_ADDRESS;
}

/* A kretprobe or the graph tracer has put its trampoline in place of a return address. */
static __always_inline bool pms_arm64_returns_are_hooked(void)
{
#ifdef CONFIG_KRETPROBES
	if (current->kretprobe_instances.first)
		return true;
#endif
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (current->ret_stack && current->curr_ret_depth >= 0)
		return true;
#endif
	return false;
}

/* Follow the kernel's records until *@next is at @limit, while they lie below @last. */
static __always_inline unsigned long pms_arm64_follow_kernel(unsigned long fp, unsigned long last,
							     u64 **next, u64 *limit)
{
	unsigned long below, address;

	asm volatile("1:	mov	%[below], %[fp]\n"
		     "	ldp	%[fp], %[address], [%[below]]\n"
		     "	orr	%[address], %[address], %[kernel]\n"
		     "	str	%[address], [%[next]], #8\n"
		     "	tst	%[fp], #7\n"
		     "	ccmp	%[fp], %[below], #0, eq\n"
		     "	ccmp	%[last], %[fp], #0, hi\n"
		     "	ccmp	%[next], %[limit], #4, hi\n"
		     "	b.ne	1b\n"
		     : [fp] "+&r" (fp), [next] "+&r" (*next), [below] "=&r" (below),
		       [address] "=&r" (address)
		     : [limit] "r" (limit), [last] "r" (last), [kernel] "rL" (~PMS_USER_ADDRESS)
		     : "cc", "memory");
	return fp;
}

/* The usual case: the records stay in the task's stack, and end at the one in its registers. */
static __always_inline bool pms_arch_walk_kernel_inline(struct pms_walk *walk, struct pt_regs *regs,
							bool partial)
{
	const unsigned long last = (unsigned long)&task_pt_regs(current)->stackframe;
	unsigned long below = (unsigned long)task_stack_page(current), fp = regs->regs[29];

	/* A tracepoint's pc is the return address in its own frame record. */
	if (unlikely(partial) && fp > below && fp < last && !(fp & 7)) {
		below = fp;
		fp = READ_ONCE_NOCHECK(*(const unsigned long *)fp);
	}
	if (unlikely(fp <= below || fp >= last || fp & 7 || pms_arm64_returns_are_hooked()))
		return false;

	walk->link = pms_arm64_kernel_link(regs, partial);
	*walk->next++ = regs->pc;
	fp = pms_arm64_follow_kernel(fp, last, &walk->next, walk->limit + 1);
	return pms_walk_cut(walk) || fp == last;
}

#endif /* PMS_ARCH_ARM64_H */
