/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A process's live executable maps, for the census. A forked process shares its parent's
 * until either changes them. NULL is an empty space. Context: as for the census.
 */
#ifndef PMS_SPACE_H
#define PMS_SPACE_H

#include <linux/rbtree.h>

#include "base/memory.h"
#include "uapi/pmusample.h"

/**
 * struct pms_space - maps that do not overlap
 * @maps: by address
 * @users: the processes that share it
 * @count: of its maps
 * @size: of their records
 */
struct pms_space {
	struct rb_root maps;
	unsigned int users;
	unsigned int count;
	size_t size;
};

static inline size_t pms_space_size(const struct pms_space *space)
{
	return space ? space->size : 0;
}

struct pms_space *pms_space_get(struct pms_space *space);
void pms_space_put(struct pms_space *space);

/* These may replace *@space. If memory runs out they return false, and it must be dropped. */
bool pms_space_unmap(struct pms_space **space, struct pms_memory *memory, u64 start, u64 size);
bool pms_space_map(struct pms_space **space, struct pms_memory *memory,
		   const struct pmusample_map_record *record);

const struct pmusample_map_record *pms_space_find(const struct pms_space *space, u64 address);
void *pms_space_write(const struct pms_space *space, void *at, u32 pid, u64 time);

#endif /* PMS_SPACE_H */
