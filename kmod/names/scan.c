// SPDX-License-Identifier: GPL-2.0-only
/*
 * Existing threads and maps go through the lifecycle lanes just as changes to them do,
 * so that the two are ordered by time. The scan never waits for a process or for room:
 * a thread that it cannot send now stays on the list for the worker's next round.
 */

#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "base/clock.h"
#include "base/task.h"
#include "names/code.h"
#include "names/maps.h"
#include "names/scan.h"
#include "names/threads.h"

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

int pms_scan_init(struct pms_names *names)
{
	names->scan = pms_alloc(names->memory, sizeof(*names->scan));
	return names->scan ? 0 : -ENOMEM;
}

void pms_scan_free(struct pms_names *names)
{
	pms_free(names->scan);
	names->scan = NULL;
}

/* Context: any. */
bool pms_scan_pending(const struct pms_names *names, pid_t tid)
{
	return test_bit_acquire(tid, names->scan->todo);
}

/* Context: a task. */
void pms_scan_add(struct pms_names *names, pid_t tid)
{
	set_bit(tid, names->scan->todo);
	smp_store_release(&names->scan->work_left, true); /* pairs with pms_scan_continue() */
	pms_ring_kick_worker(pms_ring_of(names->lifecycle.rings, get_cpu()));
	put_cpu();
}

/* Have every thread that the run follows sent. Context: the start, or the worker. */
void pms_scan_request(struct pms_names *names)
{
	struct task_struct *process, *thread;
	struct pms_scan *scan = names->scan;

	scan->resume_pid = 0;
	smp_mb(); /* either this sees a filter that begin_image() opens, or that sees the loss */
	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (pms_names_wanted(names, thread)) {
			set_bit(thread->pid, scan->todo);
			WRITE_ONCE(scan->work_left, true);
		}
	}
	rcu_read_unlock();
}

static int send_locked_maps(struct pms_names *names, struct task_struct *thread,
			    struct mm_struct *mm)
{
	struct pms_scan *scan = names->scan;
	struct vm_area_struct *vma;
	struct vma_iterator maps;

	if (names->unwinder && scan->resume_pid != thread->tgid)
		pms_code_index(names->unwinder, thread->tgid, mm);
	vma_iter_init(&maps, mm, scan->resume_pid == thread->tgid ? scan->resume_address : 0);
	for_each_vma(maps, vma) {
		if (!(vma->vm_flags & VM_EXEC))
			continue;
		if (pms_lifecycle_crowded(&names->lifecycle)) {
			scan->resume_pid = thread->tgid;
			scan->resume_address = vma->vm_start;
			return -ENOSPC;
		}
		pms_maps_describe(names, thread, vma);
	}
	if (scan->resume_pid == thread->tgid)
		scan->resume_pid = 0;
	/* If this thread has exited meanwhile, its maps were not sent. */
	return READ_ONCE(thread->mm) == mm ? 0 : -EBUSY;
}

static int send_maps(struct pms_names *names, struct task_struct *leader)
{
	struct task_struct *thread;
	struct mm_struct *mm;
	int err = -EBUSY;

	thread = pms_get_live_thread(leader, &mm);
	if (!thread)
		return 0;
	if (mmap_read_trylock(mm)) {
		err = send_locked_maps(names, thread, mm);
		mmap_read_unlock(mm);
	}
	mmput_async(mm);
	put_task_struct(thread);
	return err;
}

static int send_thread(struct pms_names *names, pid_t tid)
{
	struct task_struct *task;
	int err = 0;

	if (pms_lifecycle_crowded(&names->lifecycle))
		return -ENOSPC;

	rcu_read_lock();
	task = get_pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return 0;
	if (pms_names_wanted(names, task)) {
		err = pms_threads_describe(names, task);
		if (!err && task->tgid == tid)
			err = send_maps(names, task);
	}
	put_task_struct(task);
	return err;
}

/**
 * pms_scan_continue() - send what can be sent now
 * @names: the run's
 *
 * Context: the start, or the worker.
 * Return: 0 if that was all, -ENOSPC if room ran out, or else -EBUSY.
 */
int pms_scan_continue(struct pms_names *names)
{
	struct pms_scan *scan = names->scan;
	unsigned long tid;
	int left = 0;

	if (pms_lifecycle_losing(&names->lifecycle))
		return -EBUSY;
	if (!xchg(&scan->work_left, false))
		return 0;

	for_each_set_bit(tid, scan->todo, PID_MAX_LIMIT) {
		int err = send_thread(names, tid);

		if (!err)
			clear_bit_unlock(tid, scan->todo);
		left = err ?: left;
		if (err == -ENOSPC)
			break;
		cond_resched();
	}
	if (left)
		WRITE_ONCE(scan->work_left, true);
	else if (names->unsent_until == U64_MAX && !READ_ONCE(scan->work_left))
		WRITE_ONCE(names->unsent_until, pms_now());
	return left;
}

/* How many threads have yet to be sent. Context: the start, or the worker. */
unsigned int pms_scan_remaining(const struct pms_names *names)
{
	if (!READ_ONCE(names->scan->work_left))
		return 0;
	return max(bitmap_weight(names->scan->todo, PID_MAX_LIMIT), 1U);
}
