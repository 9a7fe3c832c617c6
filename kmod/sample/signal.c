// SPDX-License-Identifier: GPL-2.0-only
/* Sending a signal takes locks, so a sample hands it to an irq_work. */

#include <asm/syscall.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "sample/signal.h"

/* send_sig_info() checks no permission: this is the only guard. Context: any. */
static bool may_signal(const struct pms_action *action, struct task_struct *task)
{
	return task_tgid(task) == action->signal_process &&
	       READ_ONCE(task->self_exec_id) == action->signal_exec_id &&
	       !(task->flags & PF_EXITING) && !task->in_execve;
}

/*
 * The thread was in user mode at the sample, but may have made a system call
 * since. If that is an exec, the signal would stay pending and hit the new image.
 * On PREEMPT_RT the work runs in a kernel thread, by when the sampled thread may have
 * ended and lost its stack.
 */
static bool entered_syscall(struct task_struct *task)
{
	struct pt_regs regs;

	return copy_from_kernel_nofault(&regs, task_pt_regs(task), sizeof(regs)) ||
	       syscall_get_nr(task, &regs) >= 0 || pms_arch_entering_exec(task, &regs);
}

static void send_signal_work(struct irq_work *work)
{
	struct pms_signal *signal = container_of(work, struct pms_signal, work);
	const struct pms_action *action = signal->action;
	struct task_struct *task = signal->task;
	struct kernel_siginfo info;

	if (may_signal(action, task) && !entered_syscall(task)) {
		clear_siginfo(&info);
		info.si_signo = action->signal;
		info.si_code = SI_QUEUE;
		info.si_ptr = u64_to_user_ptr(action->record.tag);
		send_sig_info(action->signal, &info, task);
	}
	smp_store_release(&signal->task, NULL); /* pairs with pms_signal_queue() */
	put_task_struct(task);
}

void pms_signal_init(struct pms_signal *signal, const struct pms_action *action)
{
	signal->action = action;
	init_irq_work(&signal->work, send_signal_work);
}

/* Signal the current thread, unless one is on its way. Context: as in sample.h. */
void pms_signal_queue(struct pms_signal *signal)
{
	/* On PREEMPT_RT the work needs a thread, which a CPU parks on its way down. */
	if (!cpu_active(smp_processor_id()) || !may_signal(signal->action, current) ||
	    cmpxchg(&signal->task, NULL, current))
		return;
	get_task_struct(current);
	irq_work_queue(&signal->work);
}

/* Wait for a signal that is on its way. Context: may sleep. */
void pms_signal_sync(struct pms_signal *signal)
{
	/* On PREEMPT_RT a sync takes a grace period, even if the work is idle. */
	if (irq_work_is_busy(&signal->work))
		irq_work_sync(&signal->work);
}
