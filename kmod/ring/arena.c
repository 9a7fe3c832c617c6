// SPDX-License-Identifier: GPL-2.0-only
/* See arena.h. */

#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/numa.h>

#include "ring/arena.h"

/* Room in one piece for @size bytes, a multiple of 8; or NULL. */
void *pms_arena_reserve(struct pms_arena *arena, size_t size, u64 *position)
{
	int tries;

	for (tries = 0; tries < 2; tries++) {
		*position = atomic64_fetch_add(size, &arena->head);
		if (size <= pms_arena_reach(arena, *position))
			return pms_arena_at(arena, *position);
	}
	return NULL;
}

/* How many bytes can be added before the piece is overwritten; negative if it may have been. */
s64 pms_arena_margin(const struct pms_arena *arena, u64 position)
{
	smp_mb(); /* after the caller has read or written the piece */
	if (position < atomic64_read(&arena->spoiled_below))
		return -1;
	return position + arena->size - atomic64_read(&arena->head);
}

/* The piece has been written. If its writer was overtaken meanwhile, it may have hit any other. */
void pms_arena_commit(struct pms_arena *arena, u64 position)
{
	s64 old, head;

	if (pms_arena_margin(arena, position) >= 0)
		return;
	old = atomic64_read(&arena->spoiled_below);
	head = atomic64_read(&arena->head);
	while (old < head && !atomic64_try_cmpxchg(&arena->spoiled_below, &old, head))
		;
}

int pms_arena_alloc(struct pms_arena *arena, struct pms_memory *memory, size_t size)
{
	arena->size = size;
	arena->buffer = pms_alloc_pages(memory, size, NUMA_NO_NODE, 0);
	return arena->buffer ? 0 : -ENOMEM;
}

void pms_arena_free(struct pms_arena *arena)
{
	pms_free_pages(arena->buffer, arena->size);
}
