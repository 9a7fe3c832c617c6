/* SPDX-License-Identifier: GPL-2.0-only */
/* A lane's buffer. Context: may sleep. */
#ifndef PMS_LANE_MEMORY_H
#define PMS_LANE_MEMORY_H

#include <linux/errno.h>
#include <linux/string.h>

#include "base/memory.h"
#include "ring/lane.h"

/* Give memory to a lane whose size and slack are set. -ENOSPC: past the module's limit. */
static inline int pms_lane_alloc(struct pms_lane *lane, struct pms_memory *memory, int node)
{
	size_t size = lane->size + lane->slack;
	void *data = pms_alloc_pages(memory, size, node, 0);

	if (!data)
		return pms_memory_has_room(memory, size) ? -ENOMEM : -ENOSPC;
	/* Writers must fill every byte that they publish. Tests look for this poison in streams. */
	if (IS_ENABLED(CONFIG_KASAN))
		memset(data, 0xa5, size);
	WRITE_ONCE(lane->data, data);
	return 0;
}

static inline void pms_lane_free(struct pms_lane *lane)
{
	pms_free_pages(lane->data, lane->size + lane->slack);
}

#endif /* PMS_LANE_MEMORY_H */
