// SPDX-License-Identifier: GPL-2.0-only
/* Probes on the life of threads. Context: a task that may hold spinlocks. */

#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "base/probe.h"
#include "base/task.h"
#include "count/counting.h"
#include "names/lifecycle.h"
#include "names/scan.h"
#include "names/threads.h"

struct pms_threads {
	struct pms_probe newtask, rename, exec, exit;
};

static void write_thread(struct pms_run *run, u16 type, struct task_struct *task, const char *comm)
{
	struct pmusample_thread_record *record;
	u64 time;

	record = pms_lifecycle_open(run, sizeof(*record), &time);
	if (!record)
		return;
	*record = (struct pmusample_thread_record) {
		.record = { sizeof(*record), type, pms_task_kind(task), time },
		.start_time = task->start_time,
		.pid = task->tgid,
		.tid = task->pid,
	};
	memcpy(record->comm, comm, strnlen(comm, sizeof(record->comm) - 1));

	rcu_read_lock();
	pms_task_ns_ids(task, &record->ns_pid, &record->ns_tid);
	if (type == PMUSAMPLE_RECORD_FORK) {
		record->parent_pid = current->tgid;
		record->parent_tid = current->pid;
	} else if (pid_alive(task)) {
		record->parent_pid = rcu_dereference(task->real_parent)->tgid;
	}
	rcu_read_unlock();

	/* Read after the time: if the flag is clear, the EXIT record comes later. */
	if (type == PMUSAMPLE_RECORD_THREAD && READ_ONCE(task->flags) & PF_EXITING)
		record->record.flags |= PMUSAMPLE_THREAD_IS_EXITED;
	pms_lifecycle_close(run, sizeof(*record));
}

/*
 * Write the THREAD record of any task, or return -EBUSY if an exec is about to
 * rename it: since Linux 6.14 that does not take task_lock(), and the old name
 * could come after the EXEC record. Context: may take its task_lock().
 */
int pms_threads_describe(struct pms_run *run, struct task_struct *task)
{
	if (!down_read_trylock(&task->signal->exec_update_lock))
		return -EBUSY;
	task_lock(task);
	write_thread(run, PMUSAMPLE_RECORD_THREAD, task, task->comm);
	task_unlock(task);
	up_read(&task->signal->exec_update_lock);
	return 0;
}

static void probe_newtask(void *data, PMS_NEWTASK_PROBE_ARGS)
{
	struct pms_run *run = data;
	unsigned int i;
	bool unsent;

	for (i = 0; i < run->nr_filters; i++)
		pms_filter_fork(&run->filters[i], task);
	if (!pms_lifecycle_follows(run, task))
		return;

	/* A child inherits what is known of its parent, which may not be all yet. */
	unsent = pms_scan_pending(run, current->tgid);
	write_thread(run, PMUSAMPLE_RECORD_FORK, task, task->comm);
	if (unsent && task->pid == task->tgid)
		pms_scan_add(run, task->pid);
}

/* The record comes before any filter opens, since it names the samples that then pass. */
static void begin_image(struct pms_run *run, const char *comm)
{
	bool follows = pms_lifecycle_follows(run, current);
	u64 noted = smp_load_acquire(&run->lifecycle_noted); /* before the record takes its time */
	unsigned int i;

	for (i = 0; run->nr_sites && i < run->nr_filters; i++)
		follows |= pms_filter_awaits_exec(&run->filters[i]);
	if (follows)
		write_thread(run, PMUSAMPLE_RECORD_EXEC, current, comm);
	pms_counting_settle(run->counting);
	for (i = 0; i < run->nr_filters; i++)
		pms_filter_exec(&run->filters[i]);

	/* A loss may have ended meanwhile, with a resend that the filters kept this one out of. */
	smp_mb(); /* pairs with pms_scan_request() */
	if (follows && atomic64_read(&run->lifecycle_lost) != noted)
		pms_scan_add(run, current->pid);
}

/* An exec renames its thread between the old image and the new one's first map. */
static void probe_rename(void *data, struct task_struct *task, const char *comm)
{
	struct pms_run *run = data;

	/* An io_uring worker that is started during an exec inherits the flag. */
	if (task == current && task->in_execve && pms_task_has_user_side(task))
		begin_image(run, comm);
	else if (pms_lifecycle_follows(run, task))
		write_thread(run, PMUSAMPLE_RECORD_RENAME, task, comm);
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_tid,
		       struct linux_binprm *bprm)
{
	struct pms_run *run = data;
	unsigned int i;

	for (i = 0; old_tid != task->pid && i < run->nr_filters; i++)
		pms_filter_renumber(&run->filters[i], old_tid);
	/* If the worker met this exec's lock, the program may end before its next look. */
	if (pms_scan_pending(run, task->pid))
		pms_scan_add(run, task->pid);
}

static void probe_exit(void *data, PMS_EXIT_PROBE_ARGS)
{
	struct pms_run *run = data;

	if (pms_lifecycle_follows(run, task))
		write_thread(run, PMUSAMPLE_RECORD_EXIT, task, task->comm);
}

/* Stop even after a failure. */
int pms_threads_start(struct pms_run *run)
{
	struct pms_threads *threads = pms_alloc(&run->memory, sizeof(*threads));

	if (!threads)
		return -ENOMEM;
	run->threads = threads;
	/* Exits first, so that no thread is seen to begin and never to end. */
	return pms_probe_register(&threads->exit, sched_process_exit, probe_exit, run) ?:
	       pms_probe_register(&threads->exec, sched_process_exec, probe_exec, run) ?:
	       pms_probe_register(&threads->rename, task_rename, probe_rename, run) ?:
	       pms_probe_register(&threads->newtask, task_newtask, probe_newtask, run);
}

void pms_threads_stop(struct pms_run *run)
{
	if (!run->threads)
		return;
	pms_probe_unregister(&run->threads->newtask);
	pms_probe_unregister(&run->threads->rename);
	pms_probe_unregister(&run->threads->exec);
	pms_probe_unregister(&run->threads->exit);
	pms_free(run->threads);
	run->threads = NULL;
}
