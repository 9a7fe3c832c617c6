// SPDX-License-Identifier: GPL-2.0-only
/* See index.h. */

#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "unwind/index.h"

/* A probe copies at most this many maps: many changes to more would take quadratic time. */
#define MAX_COPIED 256

/* How many maps end at or below @address. */
static unsigned int count_below(const struct pms_index *index, u64 address)
{
	unsigned int low = 0, high = index->count;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (index->maps[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The map that holds @address, or NULL. */
const struct pms_code *pms_index_find(const struct pms_index *index, u64 address)
{
	unsigned int at = count_below(index, address);

	return at < index->count && index->maps[at].start <= address ? &index->maps[at] : NULL;
}

/*
 * For a task with no index that is up to date: its stale one, or its parent's if it has just been
 * forked; or NULL. That still tells where an interpreter is. Context: under RCU.
 */
struct pms_index *pms_index_nearest(struct pms_indexes *indexes, struct task_struct *task)
{
	struct pms_index *index = pms_index_of(indexes, task->tgid);

	if (!index && thread_group_leader(task) && READ_ONCE(task->flags) & PF_FORKNOEXEC &&
	    pid_alive(task)) {
		u64 forked_from = task->parent_exec_id;

		task = rcu_dereference_sched(task->real_parent);
		if (READ_ONCE(task->self_exec_id) == forked_from)
			index = pms_index_of(indexes, task->tgid);
	}
	return index && index->mm == READ_ONCE(task->mm) ? index : NULL;
}

static struct pms_index *alloc(struct pms_indexes *indexes, unsigned int room, gfp_t flags)
{
	struct pms_index *index;
	size_t size = struct_size(index, maps, room);

	index = pms_alloc_bare(indexes->tables->memory, size, flags);
	if (index)
		*index = (struct pms_index) {
			.size = size,
			.salt = siphash_1u64(atomic64_inc_return(&indexes->made), &indexes->tables->secret),
		};
	return index;
}

/* An empty index with room for so many maps, or NULL. */
struct pms_index *pms_index_alloc(struct pms_indexes *indexes, unsigned int room)
{
	return alloc(indexes, room, GFP_KERNEL | __GFP_RETRY_MAYFAIL);
}

/* On x86 a kprobe that is an int3 counts as an NMI. */
static struct pms_index *alloc_in_probe(struct pms_indexes *indexes, unsigned int room)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || in_nmi() || room > MAX_COPIED)
		return NULL;
	return alloc(indexes, room, GFP_NOWAIT);
}

/* Put @new, or nothing, in place of the process's index. @new was made from @base, if any. */
static void replace(struct pms_indexes *indexes, pid_t pid, struct pms_index *new,
		    const struct pms_index *base)
{
	struct pms_index *old;
	unsigned long flags;

	raw_spin_lock_irqsave(&indexes->lock, flags);
	old = pms_index_of(indexes, pid);
	if (new) {
		new->pid = pid;
		new->stale = base && (old != base || READ_ONCE(base->stale));
	}
	if (old && new)
		hlist_replace_rcu(&old->node, &new->node);
	else if (new)
		hlist_add_head_rcu(&new->node, &indexes->by_pid[(u32)pid % HASH_SIZE(indexes->by_pid)]);
	else if (old)
		hlist_del_rcu(&old->node);
	raw_spin_unlock_irqrestore(&indexes->lock, flags);
	if (old) {
		pms_forget_bare(old->size);
		kvfree_rcu(old, rcu);
	}
}

/* Context: under the mmap lock of @mm, which the index describes. */
void pms_index_publish(struct pms_indexes *indexes, struct pms_index *index, pid_t pid,
		       const struct mm_struct *mm)
{
	index->mm = mm;
	replace(indexes, pid, index, NULL);
}

void pms_index_invalidate(struct pms_indexes *indexes)
{
	struct pms_index *index;

	rcu_read_lock();
	index = pms_index_of(indexes, current->tgid);
	if (index)
		WRITE_ONCE(index->stale, true);
	rcu_read_unlock();
}

/* Fill @new with the maps of @old, and @code in place of whatever it covers. */
static void merge(struct pms_index *new, const struct pms_index *old, const struct pms_code *code)
{
	const struct pms_code *map, *end = old->maps + old->count;

	for (map = old->maps; map < end && map->start < code->start; map++) {
		new->maps[new->count] = *map;
		new->maps[new->count++].end = min(map->end, code->start);
	}
	if (code->key)
		new->maps[new->count++] = *code;
	for (map = old->maps + count_below(old, code->end); map < end; map++) {
		new->maps[new->count] = *map;
		new->maps[new->count++].start = max(map->start, code->end);
	}
}

/* With a key of 0, the range no longer holds a file's code. */
void pms_index_map(struct pms_indexes *indexes, const struct pms_code *code)
{
	struct pms_index *old, *new;
	unsigned int at;

	rcu_read_lock();
	old = pms_index_for(indexes, current);
	if (!old)
		goto out;
	at = count_below(old, code->start);
	if (!code->key && (at == old->count || old->maps[at].start >= code->end))
		goto out;
	new = alloc_in_probe(indexes, old->count + 2);
	if (!new) {
		WRITE_ONCE(old->stale, true);
		goto out;
	}
	merge(new, old, code);
	new->mm = old->mm;
	replace(indexes, current->tgid, new, old);
out:
	rcu_read_unlock();
}

/* The child keeps the salt, and with it the rules that are cached for its parent. */
void pms_index_fork(struct pms_indexes *indexes, struct task_struct *child)
{
	struct pms_index *parent, *new;

	rcu_read_lock();
	parent = pms_index_for(indexes, current);
	new = parent && child->mm ? alloc_in_probe(indexes, parent->count) : NULL;
	if (new) {
		memcpy(new->maps, parent->maps, parent->count * sizeof(*new->maps));
		new->count = parent->count;
		new->salt = parent->salt;
		new->mm = child->mm;
	}
	replace(indexes, child->tgid, new, NULL);
	rcu_read_unlock();
}

/* The new address space has no code yet. */
void pms_index_exec(struct pms_indexes *indexes)
{
	struct pms_index *new = alloc_in_probe(indexes, 0);

	if (new)
		new->mm = current->mm;
	replace(indexes, current->tgid, new, NULL);
}

void pms_index_exit(struct pms_indexes *indexes)
{
	if (!atomic_read(&current->signal->live))
		replace(indexes, current->tgid, NULL, NULL);
}

/* Keep the table of each file that is mapped. Drop an index that was made as its process ended. */
void pms_indexes_keep_tables(struct pms_indexes *indexes)
{
	struct pms_index *index;
	unsigned int bucket, i;

	for (bucket = 0; bucket < HASH_SIZE(indexes->by_pid); bucket++) {
		rcu_read_lock();
		hlist_for_each_entry_rcu(index, &indexes->by_pid[bucket], node) {
			for (i = 0; i < index->count; i++)
				pms_tables_keep(indexes->tables, index->maps[i].key);
			if (!find_pid_ns(index->pid, &init_pid_ns))
				replace(indexes, index->pid, NULL, NULL);
		}
		rcu_read_unlock();
		cond_resched();
	}
}

void pms_indexes_init(struct pms_indexes *indexes, struct pms_tables *tables)
{
	indexes->tables = tables;
	raw_spin_lock_init(&indexes->lock);
}

/* No reader or probe is left. */
void pms_indexes_destroy(struct pms_indexes *indexes)
{
	struct pms_index *index;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(indexes->by_pid, bucket, next, index, node) {
		pms_forget_bare(index->size);
		kvfree(index);
	}
}
