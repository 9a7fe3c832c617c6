/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from bytes to a pointer, with no removal. The thin build cannot use GLib's. */
#ifndef UTIL_TABLE_H
#define UTIL_TABLE_H

#include <stdint.h>

#include "util/pool.h"

/* Start it as all zero. */
struct table {
	struct table_slot *slots;
	size_t capacity;
	size_t count;
};

/* NULL if there is none. A key that is a structure must have no padding. */
void *table_get(const struct table *table, const void *key, size_t size);
/* @key must be new, and stay where it is. @value must not be NULL. */
void table_add(struct table *table, const void *key, size_t size, void *value);
/* The value of @key. If the key is new, that is @value_size zeroed bytes from @pool. */
void *table_obtain(struct table *table, struct pool *pool, const void *key, size_t size,
		   size_t value_size) __attribute__((returns_nonnull));
/* Intern these bytes: return their one copy, which has a NUL after it. */
void *table_intern(struct table *table, struct pool *pool, const void *key, size_t size)
	__attribute__((returns_nonnull));
void table_free(struct table *table);

#endif
