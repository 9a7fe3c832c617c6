// SPDX-License-Identifier: GPL-2.0-only
/* See space.h. */

#include <linux/sched.h>
#include <linux/string.h>

#include "names/space.h"

/* Its path follows. */
struct map {
	struct rb_node node;
	struct pmusample_map_record record;
};

static struct map *as_map(const struct rb_node *node)
{
	return rb_entry_safe(node, struct map, node);
}

static u64 end_of(const struct map *map)
{
	return map->record.start + map->record.size;
}

static bool comes_before(struct rb_node *node, const struct rb_node *other)
{
	return as_map(node)->record.start < as_map(other)->record.start;
}

/* The lowest map that overlaps the range, or NULL. */
static struct map *find(const struct pms_space *space, u64 start, u64 end)
{
	struct rb_node *node = space ? space->maps.rb_node : NULL;
	struct map *found = NULL;

	while (node) {
		if (end_of(as_map(node)) > start) {
			found = as_map(node);
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return found && found->record.start < end ? found : NULL;
}

const struct pmusample_map_record *pms_space_find(const struct pms_space *space, u64 address)
{
	const struct map *map = find(space, address, address + 1);

	return map ? &map->record : NULL;
}

static void cut_front(struct map *map, u64 start)
{
	u64 cut = start - map->record.start;

	map->record.start += cut;
	map->record.size -= cut;
	if (map->record.record.flags & PMUSAMPLE_MAP_FILE)
		map->record.offset += cut;
}

/* Add the part of @record from the address @start on. */
static bool add(struct pms_space *space, struct pms_memory *memory,
		const struct pmusample_map_record *record, u64 start)
{
	struct map *map = pms_alloc(memory, offsetof(struct map, record) + record->record.length);

	if (!map)
		return false;
	unsafe_memcpy(&map->record, record, record->record.length, "the path follows");
	cut_front(map, start);
	rb_add(&map->node, &space->maps, comes_before);
	space->count++;
	space->size += record->record.length;
	return true;
}

static void drop(struct pms_space *space, struct map *map)
{
	rb_erase(&map->node, &space->maps);
	space->count--;
	space->size -= map->record.record.length;
	pms_free(map);
}

struct pms_space *pms_space_get(struct pms_space *space)
{
	if (space)
		space->users++;
	return space;
}

void pms_space_put(struct pms_space *space)
{
	struct map *map, *next;

	if (!space || --space->users)
		return;
	rbtree_postorder_for_each_entry_safe(map, next, &space->maps, node)
		pms_free(map);
	pms_free(space);
}

static bool make_private(struct pms_space **space, struct pms_memory *memory)
{
	struct pms_space *shared = *space, *own;
	struct map *map;

	if (shared && shared->users == 1)
		return true;
	own = pms_alloc(memory, sizeof(*own));
	if (!own)
		return false;
	own->users = 1;
	for (map = find(shared, 0, U64_MAX); map; map = as_map(rb_next(&map->node))) {
		if (!add(own, memory, &map->record, map->record.start)) {
			pms_space_put(own);
			return false;
		}
		cond_resched();
	}
	pms_space_put(shared);
	*space = own;
	return true;
}

bool pms_space_unmap(struct pms_space **space, struct pms_memory *memory, u64 start, u64 size)
{
	u64 end = start + size;
	struct map *map;

	while (find(*space, start, end)) {
		if (!make_private(space, memory))
			return false;
		map = find(*space, start, end);
		if (map->record.start < start) {
			if (end_of(map) > end && !add(*space, memory, &map->record, end))
				return false;
			map->record.size = start - map->record.start;
		} else if (end_of(map) > end) {
			cut_front(map, end);
		} else {
			drop(*space, map);
		}
	}
	return true;
}

bool pms_space_map(struct pms_space **space, struct pms_memory *memory,
		   const struct pmusample_map_record *record)
{
	return make_private(space, memory) &&
	       pms_space_unmap(space, memory, record->start, record->size) &&
	       add(*space, memory, record, record->start);
}

/* Write the maps as records of @pid and @time. Returns their end. */
void *pms_space_write(const struct pms_space *space, void *at, u32 pid, u64 time)
{
	const struct map *map;

	for (map = find(space, 0, U64_MAX); map; map = as_map(rb_next(&map->node))) {
		struct pmusample_map_record *record = at;

		unsafe_memcpy(record, &map->record, map->record.record.length, "the path follows");
		record->record.time = time;
		record->pid = pid;
		at += record->record.length;
	}
	return at;
}
