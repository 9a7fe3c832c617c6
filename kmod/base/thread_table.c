// SPDX-License-Identifier: GPL-2.0-only
/* A set-associative hash table: a key has 16 possible slots, so removal needs no tombstones. */

#include "base/thread_table.h"

/* A table with @words for each thread, or NULL. */
struct pms_thread_table *pms_thread_table_alloc(struct pms_memory *memory, unsigned int words)
{
	struct pms_thread_table *table =
		pms_alloc(memory, struct_size(table, values, PMS_THREAD_SLOTS * words));

	if (table)
		table->words = words;
	return table;
}

void pms_thread_table_free(struct pms_thread_table *table)
{
	pms_free(table);
}

/* An entry, with any contents, for a thread that has none, or NULL if all of its slots are taken. */
u64 *pms_thread_table_add(struct pms_thread_table *table, const struct task_struct *task)
{
	unsigned int slot, first = pms_thread_first_slot(task);

	for (slot = first; slot < first + PMS_THREAD_WAYS; slot++)
		if (!READ_ONCE(table->keys[slot]) && !cmpxchg(&table->keys[slot], NULL, task))
			return &table->values[slot * table->words];
	return NULL;
}

void pms_thread_table_remove(struct pms_thread_table *table, const u64 *entry)
{
	/* Pairs with the cmpxchg() of the slot's next owner. */
	smp_store_release(&table->keys[(entry - table->values) / table->words], NULL);
}
