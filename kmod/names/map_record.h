/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills in the record of one executable map. */
#ifndef PMS_MAP_RECORD_H
#define PMS_MAP_RECORD_H

#include <linux/mm_types.h>

#include "uapi/pmusample.h"

/**
 * struct pms_map - executable memory
 * @start: its first address
 * @end: the address after its last
 * @offset: of @start in @file
 * @file: holds a reference; NULL for anonymous memory
 * @name: of a special map such as the vDSO, or empty
 */
struct pms_map {
	unsigned long start;
	unsigned long end;
	u64 offset;
	struct file *file;
	const char *name;
};

static inline char *pms_map_path(struct pmusample_map_record *record)
{
	return (char *)(record + 1);
}

/* Context: a task, under the mmap lock. Neither waits. */
struct pms_map pms_map_get(struct vm_area_struct *vma, unsigned long start, unsigned long end,
			   pgoff_t pgoff);
void pms_map_put(struct pms_map *map);

void pms_map_fill(struct pmusample_map_record *record, const struct pms_map *map, pid_t pid, u64 time);
void pms_map_inspect(struct pmusample_map_record *record, struct file *file);
void pms_map_resolve(struct pmusample_map_record *record, struct file *file, size_t room);

#endif /* PMS_MAP_RECORD_H */
