/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory. None of this fails: when there is no more, the program ends. */
#ifndef UTIL_POOL_H
#define UTIL_POOL_H

#include <stddef.h>

/* Return @allocated, or exit if it is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

/* Make room for one more element after @count. The array must never have been resized otherwise. */
void *array_extend(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Objects that are freed together. Start it as all zero. */
struct pool {
	struct pool_chunk *chunks;
	char *next;
	size_t left;
};

/* Zeroed, and aligned to 8. */
void *pool_alloc(struct pool *pool, size_t size) __attribute__((returns_nonnull));
/* A copy, with a NUL after it. */
void *pool_copy(struct pool *pool, const void *data, size_t size) __attribute__((returns_nonnull));
void pool_free(struct pool *pool);

#define pool_new(pool, type)	((type *)pool_alloc(pool, sizeof(type)))

#endif
