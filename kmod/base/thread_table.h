/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A few words for each thread, for use inside the scheduler, where nothing can
 * be allocated. A thread's entry is touched only by the CPU that is running it
 * or switching to it, or that wakes it, so the only race is for a free slot.
 */
#ifndef PMS_THREAD_TABLE_H
#define PMS_THREAD_TABLE_H

#include <linux/hash.h>
#include <linux/sched.h>

#include "base/memory.h"

#define PMS_THREAD_SET_BITS	12
#define PMS_THREAD_WAYS		16
#define PMS_THREAD_SLOTS	(PMS_THREAD_WAYS << PMS_THREAD_SET_BITS)

struct pms_thread_table {
	const struct task_struct *keys[PMS_THREAD_SLOTS];
	unsigned int words;
	u64 values[];
};

struct pms_thread_table *pms_thread_table_alloc(struct pms_memory *memory, unsigned int words);
void pms_thread_table_free(struct pms_thread_table *table);

/* Context: any, from here on. */
static inline unsigned int pms_thread_first_slot(const struct task_struct *task)
{
	return hash_ptr(task, PMS_THREAD_SET_BITS) * PMS_THREAD_WAYS;
}

static __always_inline u64 *pms_thread_table_find(struct pms_thread_table *table,
						  const struct task_struct *task)
{
	unsigned int slot, first = pms_thread_first_slot(task);

	for (slot = first; slot < first + PMS_THREAD_WAYS; slot++)
		if (READ_ONCE(table->keys[slot]) == task)
			return &table->values[slot * table->words];
	return NULL;
}

u64 *pms_thread_table_add(struct pms_thread_table *table, const struct task_struct *task);
void pms_thread_table_remove(struct pms_thread_table *table, const u64 *entry);

#endif /* PMS_THREAD_TABLE_H */
