/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All memory of runs comes from here. It counts toward one limit for the whole
 * module, and is charged to the memory cgroup of whoever started the run, also
 * when a worker allocates it. Context: may sleep.
 */
#ifndef PMS_MEMORY_H
#define PMS_MEMORY_H

#include <linux/types.h>

/**
 * struct pms_memory - who pays for an allocation
 * @cgroup: holds a reference; NULL without memory cgroups
 * @percpu_size: what pms_alloc_percpu() has added to the module's use
 * @refused: an allocation has failed because of the module's limit
 * @failed: pms_alloc() has failed because the cgroup or the machine is full
 */
struct pms_memory {
	struct mem_cgroup *cgroup;
	size_t percpu_size;
	bool refused;
	bool failed;
};

u64 pms_memory_limit(void);
u64 pms_memory_used(void);
bool pms_memory_has_room(struct pms_memory *memory, u64 size);
void pms_memory_init(struct pms_memory *memory);
void pms_memory_destroy(struct pms_memory *memory);

void *pms_alloc(struct pms_memory *memory, size_t size);
void *pms_alloc_for_reader(size_t size);
void pms_free(void *object);

/* Context: as @flags allow. */
void *pms_alloc_bare(struct pms_memory *memory, size_t size, gfp_t flags);
void pms_forget_bare(size_t size);

void __percpu *pms_alloc_percpu(struct pms_memory *memory, size_t size);

void *pms_alloc_pages(struct pms_memory *memory, size_t size, int node, gfp_t flags);
void pms_free_pages(void *start, size_t size);

#endif /* PMS_MEMORY_H */
