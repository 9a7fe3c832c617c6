/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A few words for each thread, for use inside the scheduler, where nothing can
 * be allocated. A thread's entry is touched only by the CPU that is running it
 * or switching to it, or that wakes it, so the only race is for a free slot.
 */
#ifndef PMS_THREAD_TABLE_H
#define PMS_THREAD_TABLE_H

#include <linux/sched.h>

#include "base/memory.h"

struct pms_thread_table;

struct pms_thread_table *pms_thread_table_alloc(struct pms_memory *memory, unsigned int words);
void pms_thread_table_free(struct pms_thread_table *table);

/* Context: any. */
u64 *pms_thread_table_find(struct pms_thread_table *table, const struct task_struct *task);
u64 *pms_thread_table_add(struct pms_thread_table *table, const struct task_struct *task);
void pms_thread_table_remove(struct pms_thread_table *table, const u64 *entry);

#endif /* PMS_THREAD_TABLE_H */
