/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each process's index: where its files' code is mapped right now. The census cannot serve a
 * handler, since it lags behind and is locked; nor can the kernel's tree of VMAs, whose writer
 * an NMI may have interrupted. An index is read under RCU, and a change replaces it. Where that
 * is not possible it is marked as stale, and made anew once a sample needs it.
 */
#ifndef PMS_INDEX_H
#define PMS_INDEX_H

#include <linux/hashtable.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "unwind/tables.h"

#define PMS_INDEX_REQUESTS 64

/* A map of a file's code. An address plus @bias is an offset in the file with the table's @key. */
struct pms_code {
	u64 start, end, bias, key;
};

/**
 * struct pms_index - one process's
 * @node: among the run's
 * @pid: the process
 * @stale: it has missed a change
 * @mm: that it describes, only for comparing
 * @salt: stands for its contents in the cache of rules
 * @interpreter: the count of interpreters when it was last searched for one; and below that,
 *	one more than the number of the map that has one, or 0
 * @count: of @maps
 * @size: of its allocation
 * @rcu: frees it
 * @maps: by address
 */
struct pms_index {
	struct hlist_node node;
	pid_t pid;
	bool stale;
	const struct mm_struct *mm;
	u64 salt;
	u64 interpreter;
	unsigned int count;
	size_t size;
	struct rcu_head rcu;
	struct pms_code maps[];
};

/**
 * struct pms_indexes - a run's
 * @tables: for their secret, and who pays
 * @made: counts the salts
 * @requests: by a hash of its pid, a process that lacks an index
 * @lock: for changes to @by_pid
 * @by_pid: the indexes
 */
struct pms_indexes {
	struct pms_tables *tables;
	atomic64_t made;
	pid_t requests[PMS_INDEX_REQUESTS];
	raw_spinlock_t lock; /* see above */
	DECLARE_HASHTABLE(by_pid, 12);
};

/* Context: under RCU. */
static __always_inline struct pms_index *pms_index_of(struct pms_indexes *indexes, pid_t pid)
{
	struct pms_index *index;

	hlist_for_each_entry_rcu(index, &indexes->by_pid[(u32)pid % HASH_SIZE(indexes->by_pid)], node, true)
		if (index->pid == pid)
			return index;
	return NULL;
}

/* The task's index if it is up to date, or NULL. Context: under RCU. */
static __always_inline struct pms_index *pms_index_for(struct pms_indexes *indexes,
						       const struct task_struct *task)
{
	struct pms_index *index = pms_index_of(indexes, task->tgid);

	return index && !READ_ONCE(index->stale) && index->mm == READ_ONCE(task->mm) ? index : NULL;
}

/* The run's worker makes the index when it is next woken. */
static inline void pms_index_request(struct pms_indexes *indexes, pid_t pid)
{
	WRITE_ONCE(indexes->requests[pid % PMS_INDEX_REQUESTS], pid);
}

struct pms_index *pms_index_nearest(struct pms_indexes *indexes, struct task_struct *task);
const struct pms_code *pms_index_find(const struct pms_index *index, u64 address);

/* Changes to the current process. Context: a probe. */
void pms_index_map(struct pms_indexes *indexes, const struct pms_code *code);
void pms_index_invalidate(struct pms_indexes *indexes);
void pms_index_fork(struct pms_indexes *indexes, struct task_struct *child);
void pms_index_exec(struct pms_indexes *indexes);
void pms_index_exit(struct pms_indexes *indexes);

/* Context: may sleep. */
void pms_indexes_init(struct pms_indexes *indexes, struct pms_tables *tables);
struct pms_index *pms_index_alloc(struct pms_indexes *indexes, unsigned int room);
void pms_index_publish(struct pms_indexes *indexes, struct pms_index *index, pid_t pid,
		       const struct mm_struct *mm);
void pms_indexes_keep_tables(struct pms_indexes *indexes);
void pms_indexes_destroy(struct pms_indexes *indexes);

#endif /* PMS_INDEX_H */
