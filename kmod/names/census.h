/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The census: the threads and maps as of the oldest record that a run still has.
 * Every stream opens with it. Context: may sleep, under the rings' lock.
 */
#ifndef PMS_CENSUS_H
#define PMS_CENSUS_H

#include <linux/list.h>
#include <linux/rbtree.h>

#include "base/memory.h"
#include "uapi/pmusample.h"

/**
 * struct pms_census - threads and maps
 * @memory: who pays for it
 * @threads: by tid
 * @processes: by pid
 * @exited: threads that have exited but may still be sampled, least recently polled first
 * @size: of all its records
 * @missing: threads and maps that it had no room for
 */
struct pms_census {
	struct pms_memory *memory;
	struct rb_root threads;
	struct rb_root processes;
	struct list_head exited;
	size_t size;
	u64 missing;
};

void pms_census_init(struct pms_census *census, struct pms_memory *memory);
void pms_census_destroy(struct pms_census *census);
bool pms_census_apply(struct pms_census *census, const struct pmusample_record *record);
const struct pmusample_map_record *pms_census_find_map(const struct pms_census *census, u32 pid,
						       u64 address);
void *pms_census_write(struct pms_census *census, void *at, u64 time);

#endif /* PMS_CENSUS_H */
