/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What differs between architectures. Context: as in samplers.h.
 *
 * Each has a header with what is on the path of every sample:
 *
 * PMS_ARCH_REGS, PMS_ARCH_ALL_REGS	how many registers, without and with the PMU's
 * PMS_ARCH_IP, PMS_ARCH_SP		the numbers of two of them
 * PMS_ARCH_SLEEPER_SKIP		frames to drop from the kernel's trace of a sleeper
 * pms_arch_sampled_ip(regs)		the address that a sample is about
 * pms_arch_sampled_mode(regs, ip)	and its mode
 * pms_arch_walk_user(walk, regs, is_32bit)	with page faults disabled
 * pms_arch_walk_kernel_inline(...)	a quick walk for the usual case; false if it cannot
 * pms_arch_in_entry(regs)		a kernel-mode sample finds the user registers unsaved
 * pms_arch_foreign_mm(regs)		in kernel mode: the loaded address space may not be current's
 * pms_arch_is_32bit(regs)		of user registers
 *
 * and for walks by tables:
 *
 * PMS_ARCH_ABI				&enum pms_abi
 * PMS_ARCH_LINK			the link register's number, or PMUSAMPLE_NO_REG
 * PMS_ARCH_CODE_ALIGN			of an instruction
 * PMS_ARCH_CODE_MASK			the bits of a return address that are no signature
 * PMS_ARCH_STACK_MASK			the bits that the address of a word of user memory can have
 * pms_arch_frame_pointer(regs), pms_arch_link(regs), pms_arch_thread_data(task, regs)
 * pms_arch_user_begin(), pms_arch_user_end()	around loads, with page faults disabled
 * pms_arch_load_user(address)		a word; after a fault, 0 or a negative number
 * pms_arch_try_user(address, &error)	a word; after a fault anything, and the int is set
 */
#ifndef PMS_ARCH_H
#define PMS_ARCH_H

#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "uapi/pmusample.h"

/* A walk may write this many words past its limit. Its link and saved_link go there too. */
#define PMS_KSTACK_SCRATCH 24
#define PMS_USTACK_SCRATCH 4

/**
 * struct pms_walk - a walk up a stack
 * @next: where the next frame goes; there is room for at least one
 * @limit: the end of that room
 * @link: the link register, if it may hold a caller that the frames lack
 * @saved_link: on POWER, where the leaf saves @link before and after it has a frame
 * @end: why the walk ended
 * @sps: if set, a walk by tables puts the low bits of each frame's stack pointer here too
 */
struct pms_walk {
	u64 *next;
	u64 *limit;
	u64 link;
	u64 saved_link;
	enum pmusample_stack_end end;
	u32 *sps;
};

/* False, with the walk ended, if there is no room. */
static __always_inline bool pms_walk_push(struct pms_walk *walk, u64 address)
{
	if (unlikely(walk->next == walk->limit)) {
		walk->end = PMUSAMPLE_STACK_DEPTH;
		return false;
	}
	*walk->next++ = address;
	return true;
}

/* End a walk that has run past its limit, into the scratch room. False if it has not. */
static __always_inline bool pms_walk_cut(struct pms_walk *walk)
{
	if (likely(walk->next <= walk->limit))
		return false;
	walk->next = walk->limit;
	walk->end = PMUSAMPLE_STACK_DEPTH;
	return true;
}

#if defined(CONFIG_X86_64)
#include "arch/x86.h"
#elif defined(CONFIG_ARM64)
#include "arch/arm64.h"
#elif defined(CONFIG_PPC_BOOK3S_64)
#include "arch/powerpc.h"
#else
#error "pmusample runs on x86-64, arm64 and POWER"
#endif

/* Walk the current stack. With @partial, @regs are only those of a tracepoint's caller. */
void pms_arch_walk_kernel(struct pms_walk *walk, struct pt_regs *regs, bool partial);

/* Walk the saved stack of a thread that is not running. It is mapped, but may hold anything. */
void pms_arch_walk_sleeper(struct pms_walk *walk, struct task_struct *task);

/* Fill in the first PMS_ARCH_REGS values. */
void pms_arch_copy_regs(u64 *values, const struct pt_regs *regs);

/* Fill in the rest, up to PMS_ARCH_ALL_REGS. Returns the bits of those that are known. */
u64 pms_arch_copy_pmu_regs(u64 *values);

/* The registers that the IPI being handled has interrupted, or NULL. */
struct pt_regs *pms_arch_irq_regs(void);

/* Whether @task may be entering an exec, although its @regs show no system call yet. */
bool pms_arch_entering_exec(const struct task_struct *task, const struct pt_regs *regs);

/* Have the irq_work just queued run as soon as interrupts are on again. */
void pms_arch_hasten_irq_work(void);

/* Empty a CPU's branch stack, where its driver would not. Context: may sleep. */
void pms_arch_clear_branches(unsigned int cpu);

/* Why a PMU's config must be refused, or NULL. */
const char *pms_arch_config_fault(u64 config);

#endif /* PMS_ARCH_H */
