// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/mman.h>

#include "symbols/ranges.h"
#include "util/pool.h"

/* How far a lookup searches back, past nested ranges, for one that encloses the position. */
#define MAX_NESTED	64

static int compare(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->value > b->value) - (a->value < b->value);
}

void ranges_add(struct ranges *ranges, const struct range *range)
{
	if (ranges->count && compare(&ranges->items[ranges->count - 1], range) > 0)
		ranges->unsorted = true;
	ranges->items = array_extend(ranges->items, ranges->count, sizeof(*range));
	ranges->items[ranges->count++] = *range;
}

void ranges_sort(struct ranges *ranges)
{
	if (ranges->unsorted)
		qsort(ranges->items, ranges->count, sizeof(*ranges->items), compare);
	ranges->unsorted = false;
}

static const struct range *usable(struct ranges *ranges, const struct range *range)
{
	if (!ranges->map)
		return range;
	ranges->found = *range;
	ranges->found.name = range->name ? (char *)ranges->map + (uintptr_t)range->name : NULL;
	ranges->found.module = range->module ? (char *)ranges->map + (uintptr_t)range->module : NULL;
	return &ranges->found;
}

const struct range *ranges_find(struct ranges *ranges, uint64_t position)
{
	size_t low = 0, high = ranges->count;

	ranges_sort(ranges);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].start <= position)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= low && back <= MAX_NESTED; back++)
		if (position < ranges->items[low - back].end)
			return usable(ranges, &ranges->items[low - back]);
	return NULL;
}

void ranges_free(struct ranges *ranges)
{
	if (ranges->map)
		munmap(ranges->map, ranges->map_size);
	else
		free(ranges->items);
	*ranges = (struct ranges){};
}
