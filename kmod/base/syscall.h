/* SPDX-License-Identifier: GPL-2.0-only */
/* What a thread's user registers tell of the system call that it is in. Context: any. */
#ifndef PMS_SYSCALL_H
#define PMS_SYSCALL_H

#include <linux/futex.h>
#include <linux/sched.h>
#include <linux/unistd.h>

#include <asm/syscall.h>

#define PMS_SYSCALL_ARGS 6

/* Whether a call to futex() with this operation waits. */
static inline bool pms_futex_waits(u32 operation)
{
	u32 command = operation & FUTEX_CMD_MASK;

	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
}

/* The address of the futex that a 64-bit thread waits on, or 0. */
static inline u64 pms_awaited_futex(struct task_struct *task, struct pt_regs *regs)
{
	unsigned long args[PMS_SYSCALL_ARGS];

	if (syscall_get_nr(task, regs) != __NR_futex)
		return 0;
	syscall_get_arguments(task, regs, args);
	return pms_futex_waits(args[1]) ? args[0] : 0;
}

#endif /* PMS_SYSCALL_H */
