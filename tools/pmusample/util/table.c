// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "util/table.h"

struct table_slot {
	const void *key;
	void *value;
	uint32_t size;
	uint32_t hash;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static uint32_t hash_bytes(const char *key, size_t size)
{
	/* Seeded with an address, which ASLR varies, so that input cannot be crafted to collide. */
	uint64_t hash = mix((uintptr_t)hash_bytes, size);
	uint64_t word;

	for (; size >= sizeof(word); key += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | (unsigned char)*key++;
	return mix(mix(hash, word), 0) >> 32;
}

void *table_get(const struct table *table, const void *key, size_t size)
{
	uint32_t hash = hash_bytes(key, size);

	if (!table->count)
		return NULL;
	for (size_t i = hash;; i++) {
		const struct table_slot *slot = &table->slots[i & (table->capacity - 1)];

		if (!slot->value ||
		    (slot->hash == hash && slot->size == size && !memcmp(slot->key, key, size)))
			return slot->value;
	}
}

static void place(struct table *table, const struct table_slot *slot)
{
	size_t mask = table->capacity - 1, i = slot->hash & mask;

	while (table->slots[i].value)
		i = (i + 1) & mask;
	table->slots[i] = *slot;
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->capacity = old.capacity ? 2 * old.capacity : 16;
	table->slots = must(calloc(table->capacity, sizeof(*table->slots)));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			place(table, &old.slots[i]);
	free(old.slots);
}

void table_add(struct table *table, const void *key, size_t size, void *value)
{
	if (++table->count > table->capacity / 4 * 3)
		grow(table);
	place(table, &(struct table_slot){ key, value, size, hash_bytes(key, size) });
}

void *table_obtain(struct table *table, struct pool *pool, const void *key, size_t size,
		   size_t value_size)
{
	void *value = table_get(table, key, size);

	if (!value) {
		value = pool_alloc(pool, value_size);
		table_add(table, pool_copy(pool, key, size), size, value);
	}
	return value;
}

void *table_intern(struct table *table, struct pool *pool, const void *key, size_t size)
{
	void *copy = table_get(table, key, size);

	if (!copy) {
		copy = pool_copy(pool, key, size);
		table_add(table, copy, size, copy);
	}
	return copy;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){};
}
