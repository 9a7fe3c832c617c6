// SPDX-License-Identifier: GPL-2.0-only
/* Probes on the life of threads. Context: a task that may hold spinlocks. */

#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "base/probe.h"
#include "base/task.h"
#include "names/scan.h"
#include "names/threads.h"

struct pms_threads {
	struct pms_probe newtask, rename, exec, exit;
};

static void write_thread(struct pms_names *names, u16 type, struct task_struct *task, const char *comm)
{
	struct pmusample_thread_record *record;
	u64 time;

	record = pms_lifecycle_open(&names->lifecycle, sizeof(*record), &time);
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
	pms_lifecycle_close(&names->lifecycle, sizeof(*record));
}

/*
 * Write the THREAD record of any task, or return -EBUSY if an exec is about to
 * rename it: since Linux 6.14 that does not take task_lock(), and the old name
 * could come after the EXEC record. Context: may take its task_lock().
 */
int pms_threads_describe(struct pms_names *names, struct task_struct *task)
{
	if (!down_read_trylock(&task->signal->exec_update_lock))
		return -EBUSY;
	task_lock(task);
	write_thread(names, PMUSAMPLE_RECORD_THREAD, task, task->comm);
	task_unlock(task);
	up_read(&task->signal->exec_update_lock);
	return 0;
}

static void probe_newtask(void *data, PMS_NEWTASK_PROBE_ARGS)
{
	struct pms_names *names = data;
	struct pms_filter *filter;
	bool unsent;

	pms_for_each_filter(filter, names->filters)
		pms_filter_fork(filter, task);
	if (!pms_names_wanted(names, task))
		return;

	/* A child inherits its parent's maps. If those have not been sent yet, it needs a scan too. */
	unsent = pms_scan_pending(names, current->tgid);
	write_thread(names, PMUSAMPLE_RECORD_FORK, task, task->comm);
	if (task->pid != task->tgid)
		return;
	if (unsent)
		pms_scan_add(names, task->pid);
	if (names->unwinder)
		pms_index_fork(&names->unwinder->indexes, task);
	pms_offers_add_child(pms_names_offers(names), task);
}

/* The EXEC record must come before a filter begins to pass the process, since it names the samples. */
static void begin_image(struct pms_names *names, const char *comm)
{
	/* Acquire: this must be read before the record takes its time. */
	u64 lost_before = smp_load_acquire(&names->lifecycle.lost_in_lanes);
	bool wanted = pms_names_wanted(names, current);
	struct pms_filter *filter;

	pms_for_each_filter(filter, names->filters)
		wanted |= names->scope != PMS_NAMES_OF_NONE && pms_filter_awaits_exec(filter);
	if (wanted)
		write_thread(names, PMUSAMPLE_RECORD_EXEC, current, comm);
	if (wanted && names->unwinder)
		pms_index_exec(&names->unwinder->indexes);
	pms_offers_note_exec(pms_names_offers(names));
	if (names->before_exec)
		names->before_exec(names->before_exec_data);
	pms_for_each_filter(filter, names->filters)
		pms_filter_exec(filter);

	/* A loss may have ended meanwhile, and its scan skipped this process as still filtered out. */
	smp_mb(); /* pairs with pms_scan_request() */
	if (wanted && atomic64_read(&names->lifecycle.lost) != lost_before)
		pms_scan_add(names, current->pid);
}

/* An exec renames its thread between the old image and the new one's first map. */
static void probe_rename(void *data, struct task_struct *task, const char *comm)
{
	struct pms_names *names = data;

	/* An io_uring worker that is started during an exec inherits the flag. */
	if (task == current && task->in_execve && pms_task_has_user_side(task))
		begin_image(names, comm);
	else if (pms_names_wanted(names, task))
		write_thread(names, PMUSAMPLE_RECORD_RENAME, task, comm);
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_tid,
		       struct linux_binprm *bprm)
{
	struct pms_names *names = data;
	struct pms_filter *filter;

	if (old_tid != task->pid)
		pms_for_each_filter(filter, names->filters)
			pms_filter_renumber(filter, old_tid);
	/* If this exec's lock held up a scan, kick the worker: the program may be short-lived. */
	if (pms_scan_pending(names, task->pid))
		pms_scan_add(names, task->pid);
}

static void probe_exit(void *data, PMS_EXIT_PROBE_ARGS)
{
	struct pms_names *names = data;

	if (!pms_names_wanted(names, task))
		return;
	write_thread(names, PMUSAMPLE_RECORD_EXIT, task, task->comm);
	if (names->unwinder)
		pms_index_exit(&names->unwinder->indexes);
}

/* The caller must stop the probes even if this fails. */
int pms_threads_start(struct pms_names *names)
{
	struct pms_threads *threads = pms_alloc(names->memory, sizeof(*threads));

	if (!threads)
		return -ENOMEM;
	names->threads = threads;
	/* Exits first, so that no thread is seen to begin and never to end. */
	return pms_probe_register(&threads->exit, sched_process_exit, probe_exit, names) ?:
	       pms_probe_register(&threads->exec, sched_process_exec, probe_exec, names) ?:
	       pms_probe_register(&threads->rename, task_rename, probe_rename, names) ?:
	       pms_probe_register(&threads->newtask, task_newtask, probe_newtask, names);
}

void pms_threads_stop(struct pms_names *names)
{
	if (!names->threads)
		return;
	pms_probe_unregister(&names->threads->newtask);
	pms_probe_unregister(&names->threads->rename);
	pms_probe_unregister(&names->threads->exec);
	pms_probe_unregister(&names->threads->exit);
	pms_free(names->threads);
	names->threads = NULL;
}
