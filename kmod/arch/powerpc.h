/* SPDX-License-Identifier: GPL-2.0-only */
/* POWER: see arch.h. */
#ifndef PMS_ARCH_POWERPC_H
#define PMS_ARCH_POWERPC_H

#include <asm/interrupt.h>

#define PMS_ARCH_REGS		PMUSAMPLE_POWERPC_MMCR0
#define PMS_ARCH_ALL_REGS	(PMUSAMPLE_POWERPC_PMC1 + 6)
#define PMS_ARCH_IP		PMUSAMPLE_POWERPC_NIP
#define PMS_ARCH_SP		(PMUSAMPLE_POWERPC_R0 + 1)
/* It starts with the word for a return address in _switch()'s frame, which nothing has written. */
#define PMS_ARCH_SLEEPER_SKIP	1

/* A PMI comes some instructions late. The driver says in result if SIAR knows better. */
static __always_inline unsigned long pms_arch_sampled_ip(struct pt_regs *regs)
{
	unsigned long siar;

	if (TRAP(regs) != INTERRUPT_PERFMON || !regs->result)
		return regs->nip;
	/* It leaves MMCRA in dsisr and SIER in dar. A marked event may have sampled nothing. */
	if (regs->dsisr & MMCRA_SAMPLE_ENABLE && !(regs->dar & SIER_SIAR_VALID))
		return regs->nip;
	siar = mfspr(SPRN_SIAR);
	/* An address that is neither the kernel's nor the user's is the hypervisor's. */
	return is_kernel_addr(siar) || (siar && regs->dar & SIER_SIPR) ? siar : regs->nip;
}

static __always_inline enum pmusample_mode pms_arch_sampled_mode(struct pt_regs *regs,
								 unsigned long ip)
{
	bool user = ip == regs->nip ? user_mode(regs) : !is_kernel_addr(ip);

	return user ? PMUSAMPLE_MODE_USER : PMUSAMPLE_MODE_KERNEL;
}

static __always_inline bool pms_arch_in_entry(struct pt_regs *regs)
{
	return false;
}

/*
 * The hash MMU does not tell whose segments it has. They are switched with even PMIs
 * off, and a read from a probe there would leave one of ours to the next process.
 */
static __always_inline bool pms_arch_foreign_mm(struct pt_regs *regs)
{
	if (!radix_enabled())
		return !(regs->msr & MSR_EE) && !in_hardirq();
	return mfspr(SPRN_PID) != current->mm->context.id;
}

static __always_inline bool pms_arch_is_32bit(struct pt_regs *regs)
{
	return !(regs->msr & MSR_SF);
}

static __always_inline bool pms_arch_walk_kernel_inline(struct pms_walk *walk, struct pt_regs *regs,
							bool partial)
{
	return false;
}

#define PMS_ARCH_ABI		PMS_ABI_POWER
#define PMS_ARCH_LINK		PMUSAMPLE_POWERPC_LR
#define PMS_ARCH_CODE_ALIGN	4
#define PMS_ARCH_CODE_MASK	U64_MAX
#define PMS_ARCH_STACK_MASK	(TASK_SIZE_MAX - sizeof(u64))

#define pms_arch_frame_pointer(regs)		((regs)->gpr[31])
#define pms_arch_link(regs)			((regs)->link)
#define pms_arch_user_begin()			user_read_access_begin((const void __user *)0, TASK_SIZE_MAX)
#define pms_arch_user_end()			user_read_access_end()

static __always_inline u64 pms_arch_thread_data(struct task_struct *task, struct pt_regs *regs)
{
	return regs->gpr[13];
}

static __always_inline u64 pms_arch_try_user(unsigned long address, int *error)
{
	u64 value;

	unsafe_get_user(value, (const u64 __user *)address, fault);
	return value;
fault:
	*error = -EFAULT;
	return 0;
}

static __always_inline u64 pms_arch_load_user(unsigned long address)
{
	int error;

	return pms_arch_try_user(address, &error);
}

void pms_arch_walk_user(struct pms_walk *walk, struct pt_regs *regs, bool is_32bit);

#endif /* PMS_ARCH_POWERPC_H */
