/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A circular buffer that all CPUs write to, with no lock. A new piece overwrites the oldest, so
 * a reader checks afterwards that what it has read was intact. Context: any.
 */
#ifndef PMS_ARENA_H
#define PMS_ARENA_H

#include "base/memory.h"

/**
 * struct pms_arena - the buffer. A piece's position is the number of bytes that came before it
 * @buffer: @size bytes, or NULL
 * @size: a power of two
 * @head: the next position
 * @spoiled_below: a stalled writer may have overwritten any piece below this position
 */
struct pms_arena {
	void *buffer;
	size_t size;
	atomic64_t head;
	atomic64_t spoiled_below;
};

static inline void *pms_arena_at(const struct pms_arena *arena, u64 position)
{
	return arena->buffer + (position & (arena->size - 1));
}

/* The bytes from a position to the end of the buffer. No piece goes past that. */
static inline size_t pms_arena_reach(const struct pms_arena *arena, u64 position)
{
	return arena->size - (position & (arena->size - 1));
}

void *pms_arena_reserve(struct pms_arena *arena, size_t size, u64 *position);
void pms_arena_commit(struct pms_arena *arena, u64 position);
s64 pms_arena_margin(const struct pms_arena *arena, u64 position);

/* Context: may sleep. */
int pms_arena_alloc(struct pms_arena *arena, struct pms_memory *memory, size_t size);
void pms_arena_free(struct pms_arena *arena);

#endif /* PMS_ARENA_H */
