// SPDX-License-Identifier: GPL-2.0-only
/* See tables.h. */

#include <linux/cred.h>
#include <linux/jiffies.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "unwind/tables.h"

/* A run's tables may take this fraction of the module's memory. */
#define SHARE		2
/* This bounds a lookup. An archive has a table for each library in it, all with one key. */
#define MAX_CHAIN	256

/* It is for the offsets from @start to @end of its file, and was last mapped at @used_at. */
struct table {
	struct hlist_node node;
	struct table *next_dead;
	u64 key, start, end;
	unsigned long used_at;
	size_t size;
	struct pms_rows rows;
	struct pms_interpreter interpreter;
	u64 data[];
};

#define for_each_table(table, tables, wanted)							\
	hlist_for_each_entry_rcu(table,								\
				 &(tables)->by_key[(wanted) % HASH_SIZE((tables)->by_key)], node, true)

/* Subvolumes share a device and inode numbers. Of the rest, only the ctime is not a user's to set. */
static u64 key_of(const struct pms_tables *tables, u64 device, u64 inode, u64 size, s64 mtime, s64 ctime)
{
	const u64 words[] = { device, inode, size, mtime, ctime };

	return siphash(words, sizeof(words), &tables->secret) | BIT_ULL(63);
}

/* The key of the table that a map needs, or 0 if it holds generated code. */
u64 pms_tables_key(const struct pms_tables *tables, const struct pmusample_map_record *map)
{
	if (map->record.flags & PMUSAMPLE_MAP_GENERATED ||
	    (!(map->record.flags & PMUSAMPLE_MAP_FILE) && strcmp((const char *)(map + 1), "[vdso]")))
		return 0;
	return key_of(tables, map->device, map->inode, map->file_size, map->mtime, map->ctime);
}

/* The rule at an offset in a file, or NULL if its table has not been loaded. */
const struct pmusample_rule *pms_tables_find(struct pms_tables *tables, u64 key, u64 offset)
{
	struct table *table;

	for_each_table(table, tables, key)
		if (table->key == key && table->start <= offset && offset < table->end)
			return pms_rows_find(&table->rows, offset);
	return NULL;
}

/* The file's interpreter, or NULL. */
const struct pms_interpreter *pms_tables_interpreter(struct pms_tables *tables, u64 key)
{
	struct table *table;

	for_each_table(table, tables, key)
		if (table->key == key && table->interpreter.layout.language)
			return &table->interpreter;
	return NULL;
}

/* Note that the file is still mapped. */
void pms_tables_keep(struct pms_tables *tables, u64 key)
{
	struct table *table;

	for_each_table(table, tables, key)
		if (table->key == key)
			WRITE_ONCE(table->used_at, jiffies);
}

void pms_tables_init(struct pms_tables *tables, struct pms_memory *memory)
{
	tables->memory = memory;
	get_random_bytes(&tables->secret, sizeof(tables->secret));
	mutex_init(&tables->lock);
}

/* Handlers cache rules, so a table is never replaced. */
static int insert(struct pms_tables *tables, struct table *new)
{
	unsigned int count = 0;
	struct table *table;

	for_each_table(table, tables, new->key) {
		if (table->key == new->key && table->start <= new->start && new->end <= table->end)
			return -EEXIST;
		if (++count == MAX_CHAIN)
			return -ENOSPC;
	}
	if (tables->size + new->size > pms_memory_limit() / SHARE + (new->rows.count ? 0 : SZ_1M))
		return -ENOSPC;
	tables->size += new->size;
	hlist_add_tail_rcu(&new->node, &tables->by_key[new->key % HASH_SIZE(tables->by_key)]);
	WRITE_ONCE(tables->loads, tables->loads + 1);
	if (new->interpreter.layout.language) /* pairs with __pms_interpreter_of() */
		smp_store_release(&tables->interpreters, tables->interpreters + 1);
	return 0;
}

static void table_free(struct table *table)
{
	put_cred(table->interpreter.loader);
	pms_free(table);
}

/* Copy a table from the caller's memory, check it and add it. @interpreter may be all zero. */
int pms_tables_load(struct pms_tables *tables, const struct pmusample_table *request,
		    const struct pms_interpreter *interpreter)
{
	size_t size = PMUSAMPLE_TABLE_SIZE(request->rule_count, request->row_count);
	struct table *table;
	int err;

	if (request->start >= request->end || request->rule_count > PMUSAMPLE_MAX_RULES ||
	    request->row_count > PMUSAMPLE_MAX_ROWS)
		return -EINVAL;
	table = pms_alloc(tables->memory, sizeof(*table) + size);
	if (!table)
		return -ENOSPC;
	*table = (struct table) {
		.key = key_of(tables, request->device, request->inode, request->file_size, request->mtime,
			      request->ctime),
		.start = request->start,
		.end = request->end,
		.used_at = jiffies,
		.size = sizeof(*table) + size,
		.rows = { .rule_count = request->rule_count, .count = request->row_count },
		.interpreter = { interpreter->layout, get_cred(interpreter->loader) },
	};
	err = copy_from_user(table->data, u64_to_user_ptr(request->data), size) ? -EFAULT : 0;
	if (!err && !pms_rows_init(&table->rows, table->data))
		err = -EINVAL;
	if (!err) {
		mutex_lock(&tables->lock);
		err = insert(tables, table);
		mutex_unlock(&tables->lock);
	}
	if (err)
		table_free(table);
	return err;
}

/* Free the tables that nothing has kept @since that time, in jiffies. */
void pms_tables_drop_unused(struct pms_tables *tables, unsigned long since)
{
	struct table *table, *dead = NULL;
	struct hlist_node *next;
	unsigned int bucket;

	mutex_lock(&tables->lock);
	hash_for_each_safe(tables->by_key, bucket, next, table, node) {
		if (time_before(READ_ONCE(table->used_at), since)) {
			hlist_del_rcu(&table->node);
			tables->size -= table->size;
			table->next_dead = dead;
			dead = table;
		}
	}
	mutex_unlock(&tables->lock);
	if (dead)
		synchronize_rcu();
	while ((table = dead)) {
		dead = table->next_dead;
		table_free(table);
	}
}

/* No reader is left. */
void pms_tables_destroy(struct pms_tables *tables)
{
	struct hlist_node *next;
	struct table *table;
	unsigned int bucket;

	hash_for_each_safe(tables->by_key, bucket, next, table, node)
		table_free(table);
}
