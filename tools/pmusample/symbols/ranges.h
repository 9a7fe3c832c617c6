/* SPDX-License-Identifier: GPL-2.0-only */
/* Named ranges, added in any order and looked up by a position inside them. */
#ifndef SYMBOLS_RANGES_H
#define SYMBOLS_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
	const char *name;
	const char *module;	/* of a kernel symbol, or NULL */
	uint64_t value;		/* of two that start together, the greater is found */
};

/*
 * Start it as all zero. If the items are in a @map, their strings are offsets in it, and @found is
 * a usable copy.
 */
struct ranges {
	struct range *items;
	size_t count;
	bool unsorted;
	void *map;
	size_t map_size;
	struct range found;
};

void ranges_add(struct ranges *ranges, const struct range *range);
void ranges_sort(struct ranges *ranges);
/* The innermost that holds @position, or NULL. Valid until the next change, or with a map the next call. */
const struct range *ranges_find(struct ranges *ranges, uint64_t position);
void ranges_free(struct ranges *ranges);

#endif
