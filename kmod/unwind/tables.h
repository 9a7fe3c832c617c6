/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's unwind tables, by the file that each is for. No table is shared between runs. */
#ifndef PMS_TABLES_H
#define PMS_TABLES_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/siphash.h>

#include "base/memory.h"
#include "unwind/step.h"

/* It applies only to processes that @loader may trace, or with NULL to all. */
struct pms_interpreter {
	struct pmusample_interpreter layout;
	const struct cred *loader;
};

/**
 * struct pms_tables - the tables
 * @memory: who pays
 * @secret: for the keys, so that nobody can make two files share one
 * @loads: counts the tables that have been added
 * @interpreters: likewise, those that have an interpreter
 * @lock: for changes; readers use RCU
 * @size: of all tables
 * @by_key: the tables
 */
struct pms_tables {
	struct pms_memory *memory;
	siphash_key_t secret;
	unsigned long loads;
	u32 interpreters;
	struct mutex lock; /* see above */
	size_t size;
	DECLARE_HASHTABLE(by_key, 10);
};

/* Context: any; all but the first under RCU. A key is never 0, which stands for generated code. */
u64 pms_tables_key(const struct pms_tables *tables, const struct pmusample_map_record *map);
const struct pmusample_rule *pms_tables_find(struct pms_tables *tables, u64 key, u64 offset);
const struct pms_interpreter *pms_tables_interpreter(struct pms_tables *tables, u64 key);
void pms_tables_keep(struct pms_tables *tables, u64 key);

/* Context: may sleep. */
void pms_tables_init(struct pms_tables *tables, struct pms_memory *memory);
int pms_tables_load(struct pms_tables *tables, const struct pmusample_table *request,
		    const struct pms_interpreter *interpreter);
void pms_tables_drop_unused(struct pms_tables *tables, unsigned long since);
void pms_tables_destroy(struct pms_tables *tables);

#endif /* PMS_TABLES_H */
