// SPDX-License-Identifier: GPL-2.0-only
/*
 * The state goes through the lifecycle lanes like any change to it, so that the
 * two are ordered by time. The scan never waits for a process or for room: what
 * it cannot send now keeps its bit, for the worker's next round.
 */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "names/lifecycle.h"
#include "names/maps.h"
#include "names/scan.h"
#include "names/threads.h"
#include "run/worker.h"

/* At the start, how often to come back for a process that was locked. */
#define INITIAL_RETRIES 20

/**
 * struct pms_scan - what has yet to be sent
 * @work_left: some bit of @todo may be set
 * @resume_pid: a process that ran out of room, or 0
 * @resume_address: where its maps go on
 * @todo: a bit for each thread; a leader's stands for the maps as well
 */
struct pms_scan {
	int work_left;
	pid_t resume_pid;
	unsigned long resume_address;
	DECLARE_BITMAP(todo, PID_MAX_LIMIT);
};

int pms_scan_init(struct pms_run *run)
{
	run->scan = pms_alloc(&run->memory, sizeof(*run->scan));
	return run->scan ? 0 : -ENOMEM;
}

void pms_scan_free(struct pms_run *run)
{
	pms_free(run->scan);
	run->scan = NULL;
}

/* Context: any. */
bool pms_scan_pending(const struct pms_run *run, pid_t tid)
{
	return test_bit_acquire(tid, run->scan->todo);
}

/* Context: a task. */
void pms_scan_add(struct pms_run *run, pid_t tid)
{
	set_bit(tid, run->scan->todo);
	smp_store_release(&run->scan->work_left, true); /* pairs with pms_scan_continue() */
	pms_ring_kick_worker(run->rings[get_cpu()]);
	put_cpu();
}

/* Have every thread that the run follows sent. Context: the start, or the worker. */
void pms_scan_request(struct pms_run *run)
{
	struct task_struct *process, *thread;
	struct pms_scan *scan = run->scan;

	scan->resume_pid = 0;
	smp_mb(); /* either this sees a filter that begin_image() opens, or that sees the loss */
	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (pms_lifecycle_follows(run, thread)) {
			set_bit(thread->pid, scan->todo);
			WRITE_ONCE(scan->work_left, true);
		}
	}
	rcu_read_unlock();
}

/* Find a thread of the process that still has its memory; the leader may not. */
static struct task_struct *get_live_thread(struct task_struct *leader, struct mm_struct **mm)
{
	struct task_struct *thread, *found = NULL;

	rcu_read_lock();
	for_each_thread(leader, thread) {
		*mm = get_task_mm(thread);
		if (*mm) {
			found = get_task_struct(thread);
			break;
		}
	}
	rcu_read_unlock();
	return found;
}

static int send_locked_maps(struct pms_run *run, struct task_struct *thread, struct mm_struct *mm)
{
	struct pms_scan *scan = run->scan;
	struct vm_area_struct *vma;
	struct vma_iterator maps;

	vma_iter_init(&maps, mm, scan->resume_pid == thread->tgid ? scan->resume_address : 0);
	for_each_vma(maps, vma) {
		if (!(vma->vm_flags & VM_EXEC))
			continue;
		if (pms_lifecycle_crowded(run)) {
			scan->resume_pid = thread->tgid;
			scan->resume_address = vma->vm_start;
			return -ENOSPC;
		}
		pms_maps_describe(run, thread, vma);
	}
	if (scan->resume_pid == thread->tgid)
		scan->resume_pid = 0;
	/* If this thread has exited meanwhile, its maps were not sent. */
	return READ_ONCE(thread->mm) == mm ? 0 : -EBUSY;
}

static int send_maps(struct pms_run *run, struct task_struct *leader)
{
	struct task_struct *thread;
	struct mm_struct *mm;
	int err = -EBUSY;

	thread = get_live_thread(leader, &mm);
	if (!thread)
		return 0;
	if (mmap_read_trylock(mm)) {
		err = send_locked_maps(run, thread, mm);
		mmap_read_unlock(mm);
	}
	mmput_async(mm);
	put_task_struct(thread);
	return err;
}

static int send_thread(struct pms_run *run, pid_t tid)
{
	struct task_struct *task;
	int err = 0;

	if (pms_lifecycle_crowded(run))
		return -ENOSPC;

	rcu_read_lock();
	task = get_pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return 0;
	if (pms_lifecycle_follows(run, task)) {
		err = pms_threads_describe(run, task);
		if (!err && task->tgid == tid)
			err = send_maps(run, task);
	}
	put_task_struct(task);
	return err;
}

/**
 * pms_scan_continue() - send what can be sent now
 * @run: the run
 *
 * Context: the start, or the worker.
 * Return: 0 if that was all, -ENOSPC if room ran out, or else -EBUSY.
 */
int pms_scan_continue(struct pms_run *run)
{
	struct pms_scan *scan = run->scan;
	unsigned long tid;
	int left = 0;

	if (pms_lifecycle_losing(run))
		return -EBUSY;
	if (!xchg(&scan->work_left, false))
		return 0;

	for_each_set_bit(tid, scan->todo, PID_MAX_LIMIT) {
		int err = send_thread(run, tid);

		if (!err)
			clear_bit_unlock(tid, scan->todo);
		left = err ?: left;
		if (err == -ENOSPC)
			break;
		cond_resched();
	}
	if (left)
		WRITE_ONCE(scan->work_left, true);
	else if (run->unsent_until == U64_MAX && !READ_ONCE(scan->work_left))
		WRITE_ONCE(run->unsent_until, pms_now());
	return left;
}

/*
 * Fill the census. No trigger is armed yet, so there is always a way to make room.
 * What stays locked is left to the worker, and streams say that they lack it.
 */
int pms_scan_initial(struct pms_run *run)
{
	unsigned int retries = INITIAL_RETRIES;
	int err;

	pms_scan_request(run);
	do {
		if (fatal_signal_pending(current))
			return -EINTR;
		err = pms_scan_continue(run);
		if (err == -EBUSY)
			fsleep(USEC_PER_MSEC);
		pms_lifecycle_fold_all(run);
	} while (err == -ENOSPC || ((err || READ_ONCE(run->scan->work_left)) && retries--));

	if (READ_ONCE(run->scan->work_left)) {
		run->unsent = max(bitmap_weight(run->scan->todo, PID_MAX_LIMIT), 1U);
		run->unsent_until = U64_MAX;
	}
	return 0;
}
