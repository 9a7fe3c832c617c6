// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/space.h"

struct space {
	struct extent extent;
	struct space *below, *above;
	uint64_t stamp;
};

struct edit {
	uint64_t stamp;
	struct pool *pool;
};

/* A hash of the start, seeded by an address so that input cannot choose the tree's shape. */
static uint64_t priority(const struct space *node)
{
	uint64_t hash = node->extent.start ^ (uintptr_t)priority;

	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9ULL;
	return hash ^ hash >> 32;
}

static struct space *new_node(const struct edit *edit, const struct space *model)
{
	struct space *node = pool_new(edit->pool, struct space);

	*node = *model;
	node->stamp = edit->stamp;
	return node;
}

static struct space *writable(const struct edit *edit, struct space *node)
{
	return node->stamp == edit->stamp ? node : new_node(edit, node);
}

/* Into the extents that start below @address, and the rest. */
static void split(const struct edit *edit, struct space *node, uint64_t address,
		  struct space **low, struct space **high)
{
	while (node) {
		node = writable(edit, node);
		if (node->extent.start < address) {
			*low = node;
			low = &node->above;
			node = node->above;
		} else {
			*high = node;
			high = &node->below;
			node = node->below;
		}
	}
	*low = NULL;
	*high = NULL;
}

static struct space *join(const struct edit *edit, struct space *low, struct space *high)
{
	struct space *root, **link = &root;

	while (low && high) {
		if (priority(low) > priority(high)) {
			*link = writable(edit, low);
			link = &(*link)->above;
			low = *link;
		} else {
			*link = writable(edit, high);
			link = &(*link)->below;
			high = *link;
		}
	}
	*link = low ?: high;
	return root;
}

struct space *space_cover(struct space *space, const struct extent *extent, uint64_t stamp,
			  struct pool *pool)
{
	const struct extent *last = space_find(space, extent->end - 1);
	struct space head = { *extent }, tail = { last ? *last : *extent };
	struct space *low, *covered, *high;
	const struct edit edit = { stamp, pool };

	split(&edit, space, extent->start, &low, &high);
	split(&edit, high, extent->end, &covered, &high);

	/* Splitting has made the right edge of @low writable. */
	for (struct space *node = low; node; node = node->above)
		if (node->extent.end > extent->start)
			node->extent.end = extent->start;
	if (tail.extent.end > extent->end) {
		tail.extent.start = extent->end;
		high = join(&edit, new_node(&edit, &tail), high);
	}
	return join(&edit, join(&edit, low, new_node(&edit, &head)), high);
}

const struct extent *space_find(const struct space *space, uint64_t address)
{
	while (space) {
		if (address < space->extent.start)
			space = space->below;
		else if (address >= space->extent.end)
			space = space->above;
		else
			return &space->extent;
	}
	return NULL;
}

const struct extent *space_find_from(const struct space *space, uint64_t address)
{
	const struct extent *found = NULL;

	while (space) {
		if (address < space->extent.end)
			found = &space->extent;
		space = address < space->extent.end ? space->below : space->above;
	}
	return found;
}
