/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's unwind tables, by the file that each is for. No table is shared between runs. */
#ifndef PMS_TABLES_H
#define PMS_TABLES_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/siphash.h>

#include "base/memory.h"
#include "unwind/step.h"

/**
 * struct pms_tables - the tables
 * @memory: who pays
 * @secret: for the keys, so that nobody can make two files share one
 * @loads: counts the tables that have been added
 * @lock: for changes; readers use RCU
 * @size: of all tables
 * @by_key: the tables
 */
struct pms_tables {
	struct pms_memory *memory;
	siphash_key_t secret;
	unsigned long loads;
	struct mutex lock; /* see above */
	size_t size;
	DECLARE_HASHTABLE(by_key, 10);
};

/* Context: any; the last two under RCU. A key is never 0, which stands for generated code. */
u64 pms_tables_key(const struct pms_tables *tables, const struct pmusample_map_record *map);
const struct pmusample_rule *pms_tables_find(struct pms_tables *tables, u64 key, u64 offset);
void pms_tables_keep(struct pms_tables *tables, u64 key);

/* Context: may sleep. */
void pms_tables_init(struct pms_tables *tables, struct pms_memory *memory);
int pms_tables_load(struct pms_tables *tables, const struct pmusample_table *request);
void pms_tables_drop_unused(struct pms_tables *tables, unsigned long since);
void pms_tables_destroy(struct pms_tables *tables);

#endif /* PMS_TABLES_H */
