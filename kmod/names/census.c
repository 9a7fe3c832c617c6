// SPDX-License-Identifier: GPL-2.0-only
/* When the census has no room, it drops enough that a name is unknown, and never out of date. */

#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "base/clock.h"
#include "names/census.h"
#include "names/space.h"

#define MAX_SIZE		SZ_64M
#define CROWDED_SIZE		SZ_4M	/* above this, ended threads are dropped early */
#define EXITED_GRACE		NSEC_PER_SEC

/* A process or a thread in its tree. */
struct census_node {
	struct rb_node node;
	u32 id;
};

/* It lives as long as it has a thread. */
struct census_process {
	struct census_node key;
	struct pms_space *space;
	struct list_head threads;
};

/* Exited threads are polled. @polled_at is the last poll; @gone means that the task had ended. */
struct census_thread {
	struct census_node key;
	struct pmusample_thread_record record;
	struct census_process *process;
	struct list_head sibling;
	struct list_head exited;
	u64 polled_at;
	bool gone;
};

static int compare_id(const void *id, const struct rb_node *node)
{
	return *(const u32 *)id - rb_entry(node, struct census_node, node)->id;
}

static bool comes_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_id(&rb_entry(node, struct census_node, node)->id, other) < 0;
}

static void insert(struct rb_root *tree, struct census_node *key, u32 id)
{
	key->id = id;
	rb_add(&key->node, tree, comes_before);
}

static struct census_process *as_process(struct rb_node *node)
{
	return rb_entry_safe(node, struct census_process, key.node);
}

static struct census_thread *as_thread(struct rb_node *node)
{
	return rb_entry_safe(node, struct census_thread, key.node);
}

static struct census_process *find_process(const struct pms_census *census, u32 pid)
{
	return as_process(rb_find(&pid, &census->processes, compare_id));
}

/* The map that holds @address in a process, or NULL. */
const struct pmusample_map_record *pms_census_find_map(const struct pms_census *census, u32 pid,
						       u64 address)
{
	const struct census_process *process = find_process(census, pid);

	return process ? pms_space_find(process->space, address) : NULL;
}

static void clear_maps(struct pms_census *census, struct census_process *process)
{
	census->size -= pms_space_size(process->space);
	pms_space_put(process->space);
	process->space = NULL;
}

/*
 * Account for a change to a process's maps, which took @before bytes. If the change
 * failed or does not fit, some of them could be out of date, so drop them all.
 */
static void settle_maps(struct pms_census *census, struct census_process *process, size_t before,
			bool changed)
{
	census->size += pms_space_size(process->space) - before;
	if (changed && census->size <= MAX_SIZE)
		return;
	census->missing += (process->space ? process->space->count : 0) + !changed;
	clear_maps(census, process);
}

static void add_map(struct pms_census *census, const struct pmusample_map_record *record)
{
	struct census_process *process = find_process(census, record->pid);
	size_t before = process ? pms_space_size(process->space) : 0;

	if (process)
		settle_maps(census, process, before,
			    pms_space_map(&process->space, census->memory, record));
}

static void remove_maps(struct pms_census *census, const struct pmusample_unmap_record *record)
{
	struct census_process *process = find_process(census, record->pid);
	size_t before = process ? pms_space_size(process->space) : 0;

	if (process)
		settle_maps(census, process, before,
			    pms_space_unmap(&process->space, census->memory, record->start, record->size));
}

static void inherit_maps(struct pms_census *census, struct census_process *child, u32 parent_pid)
{
	const struct census_process *parent = find_process(census, parent_pid);

	if (!parent || parent == child)
		return;
	child->space = pms_space_get(parent->space);
	settle_maps(census, child, 0, true);
}

static void drop_if_empty(struct pms_census *census, struct census_process *process)
{
	if (!list_empty(&process->threads))
		return;
	clear_maps(census, process);
	rb_erase(&process->key.node, &census->processes);
	pms_free(process);
}

static void free_thread(struct pms_census *census, struct census_thread *thread)
{
	rb_erase(&thread->key.node, &census->threads);
	list_del(&thread->sibling);
	list_del(&thread->exited);
	census->size -= sizeof(thread->record);
	pms_free(thread);
}

static void drop_thread(struct pms_census *census, struct census_thread *thread)
{
	struct census_process *process = thread->process;

	free_thread(census, thread);
	drop_if_empty(census, process);
}

static void drop_process(struct pms_census *census, struct census_process *process)
{
	struct census_thread *thread, *next;

	if (!process)
		return;
	list_for_each_entry_safe(thread, next, &process->threads, sibling)
		free_thread(census, thread);
	drop_if_empty(census, process);
}

static struct census_process *find_or_add_process(struct pms_census *census, u32 pid)
{
	struct census_process *process = find_process(census, pid);

	if (process)
		return process;
	process = pms_alloc(census->memory, sizeof(*process));
	if (!process)
		return NULL;
	insert(&census->processes, &process->key, pid);
	INIT_LIST_HEAD(&process->threads);
	return process;
}

static struct census_thread *add_thread(struct pms_census *census, u32 pid, u32 tid)
{
	struct census_process *process = find_or_add_process(census, pid);
	struct census_thread *thread = NULL;

	if (!process)
		return NULL;
	if (census->size + sizeof(thread->record) <= MAX_SIZE)
		thread = pms_alloc(census->memory, sizeof(*thread));
	if (!thread) {
		drop_if_empty(census, process);
		return NULL;
	}
	insert(&census->threads, &thread->key, tid);
	thread->process = process;
	list_add(&thread->sibling, &process->threads);
	INIT_LIST_HEAD(&thread->exited);
	census->size += sizeof(thread->record);
	return thread;
}

/*
 * A thread can be sampled for any length of time after its EXIT record, and the census
 * can lag the present by any time. So a thread that is found to have ended stays in the
 * census until the census has caught up with the time of that poll.
 */
static void poll_exited(struct pms_census *census, struct census_thread *thread)
{
	const struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(thread->record.tid, &init_pid_ns), PIDTYPE_PID);
	thread->gone = !task || task->start_time != thread->record.start_time ||
		       READ_ONCE(task->exit_state);
	rcu_read_unlock();
	thread->polled_at = pms_now();
	list_move_tail(&thread->exited, &census->exited);
}

static void apply_thread(struct pms_census *census, const struct pmusample_thread_record *record)
{
	u16 type = record->record.type;
	bool new_process = type == PMUSAMPLE_RECORD_FORK && record->tid == record->pid;
	struct census_thread *thread;

	if (new_process || type == PMUSAMPLE_RECORD_EXEC)
		drop_process(census, find_process(census, record->pid));
	thread = as_thread(rb_find(&record->tid, &census->threads, compare_id));
	if (thread && (type == PMUSAMPLE_RECORD_FORK || thread->record.pid != record->pid)) {
		drop_thread(census, thread);
		thread = NULL;
	}
	thread = thread ?: add_thread(census, record->pid, record->tid);
	if (!thread) {
		census->missing++;
		return;
	}

	thread->record = *record;
	if (type == PMUSAMPLE_RECORD_EXIT || record->record.flags & PMUSAMPLE_THREAD_IS_EXITED ||
	    !list_empty(&thread->exited)) {
		thread->record.record.flags |= PMUSAMPLE_THREAD_IS_EXITED;
		poll_exited(census, thread);
	}
	if (new_process)
		inherit_maps(census, thread->process, record->parent_pid);
}

static void reap(struct pms_census *census, u64 now)
{
	struct census_thread *thread, *next;

	list_for_each_entry_safe(thread, next, &census->exited, exited) {
		bool due = thread->polled_at + EXITED_GRACE <= now;

		/* In a census that lags far behind, ended threads must not crowd out live ones. */
		if (!due && (census->size <= CROWDED_SIZE ||
			     thread->record.record.time + EXITED_GRACE > now))
			break;
		if (thread->gone)
			drop_thread(census, thread);
		else if (due)
			poll_exited(census, thread);
	}
}

static void forget_all(struct pms_census *census)
{
	while (!RB_EMPTY_ROOT(&census->processes)) {
		drop_process(census, as_process(census->processes.rb_node));
		cond_resched();
	}
	census->missing = 0;
}

/* Update the census with the next record. False if that is not about names. */
bool pms_census_apply(struct pms_census *census, const struct pmusample_record *record)
{
	switch (record->type) {
	case PMUSAMPLE_RECORD_THREAD:
	case PMUSAMPLE_RECORD_FORK:
	case PMUSAMPLE_RECORD_EXEC:
	case PMUSAMPLE_RECORD_RENAME:
	case PMUSAMPLE_RECORD_EXIT:
		reap(census, record->time);
		apply_thread(census, (const void *)record);
		return true;
	case PMUSAMPLE_RECORD_MAP:
		add_map(census, (const void *)record);
		return true;
	case PMUSAMPLE_RECORD_UNMAP:
		remove_maps(census, (const void *)record);
		return true;
	case PMUSAMPLE_RECORD_SYMBOL:
		return true;
	case PMUSAMPLE_RECORD_LIFECYCLE_LOST:
		forget_all(census);
		return true;
	default:
		return false;
	}
}

/* Write the census as records of @time. @at has room for census->size bytes. Returns the end. */
void *pms_census_write(struct pms_census *census, void *at, u64 time)
{
	struct rb_node *node;

	for (node = rb_first(&census->threads); node; node = rb_next(node)) {
		struct pmusample_thread_record *record = at;

		*record = as_thread(node)->record;
		record->record.type = PMUSAMPLE_RECORD_THREAD;
		record->record.time = time;
		record->parent_tid = 0;
		at += sizeof(*record);
	}
	for (node = rb_first(&census->processes); node; node = rb_next(node)) {
		at = pms_space_write(as_process(node)->space, at, as_process(node)->key.id, time);
		cond_resched();
	}
	return at;
}

void pms_census_init(struct pms_census *census, struct pms_memory *memory)
{
	*census = (struct pms_census) { .memory = memory };
	INIT_LIST_HEAD(&census->exited);
}

void pms_census_destroy(struct pms_census *census)
{
	forget_all(census);
}
