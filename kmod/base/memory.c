// SPDX-License-Identifier: GPL-2.0-only
/* See memory.h. */

#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/memory.h"

/* In a full cgroup the allocation fails, and does not call the OOM killer. */
#define GFP_CHARGED (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Runs leave this fraction of the limit to readers, so that a full module can be drained. */
#define READERS_FRACTION 32

/* Larger objects are not from kmalloc(), which would round them up to a power of two. */
#define LARGE SZ_128K

/* Comes before each object of pms_alloc(). */
struct header {
	size_t size;
} __aligned(16);

static atomic64_t used;

/* A quarter of the machine's memory. */
u64 pms_memory_limit(void)
{
	return (u64)totalram_pages() * PAGE_SIZE / 4;
}

u64 pms_memory_used(void)
{
	return atomic64_read(&used);
}

/* Whether @size more bytes would be within the limit now. If not, this sets @memory->refused. */
bool pms_memory_has_room(struct pms_memory *memory, u64 size)
{
	u64 limit = pms_memory_limit();

	if (pms_memory_used() + size <= limit - limit / READERS_FRACTION)
		return true;
	WRITE_ONCE(memory->refused, true);
	return false;
}

static bool reserve(struct pms_memory *memory, size_t size)
{
	atomic64_add(size, &used);
	if (pms_memory_has_room(memory, 0))
		return true;
	atomic64_sub(size, &used);
	return false;
}

/* Make the calling process the one who pays. */
void pms_memory_init(struct pms_memory *memory)
{
	*memory = (struct pms_memory) { .cgroup = get_mem_cgroup_from_mm(current->mm) };
}

void pms_memory_destroy(struct pms_memory *memory)
{
	atomic64_sub(memory->percpu_size, &used);
	mem_cgroup_put(memory->cgroup);
}

/* vmalloc() supports neither __GFP_RETRY_MAYFAIL nor, as exported, a node with a cgroup. */
static void *map_new_pages(unsigned int count, int node, gfp_t flags)
{
	struct page **pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	unsigned int got = 0;
	void *start = NULL;

	while (pages && got < count && (pages[got] = alloc_pages_node(node, flags, 0))) {
		got++;
		cond_resched();
	}
	if (got == count)
		start = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	while (!start && got)
		__free_page(pages[--got]);
	kvfree(pages);
	return start;
}

void pms_free_pages(void *start, size_t size)
{
	struct page *page, *next;
	LIST_HEAD(pages);
	size_t offset;

	if (!start)
		return;
	for (offset = 0; offset < size; offset += PAGE_SIZE)
		list_add(&vmalloc_to_page(start + offset)->lru, &pages);
	vunmap(start);
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		__free_page(page);
		cond_resched();
	}
	atomic64_sub(PAGE_ALIGN(size), &used);
}

/* What an object really takes, with its header. */
static size_t gross_size(size_t size)
{
	size += sizeof(struct header);
	return size > LARGE ? PAGE_ALIGN(size) : kmalloc_size_roundup(size);
}

/* @size is from gross_size(), and has been counted as used. */
static void *alloc_counted(size_t size, gfp_t flags)
{
	struct header *header = size > LARGE ? map_new_pages(size >> PAGE_SHIFT, NUMA_NO_NODE, flags) :
					       kvmalloc(size, flags);

	if (!header) {
		atomic64_sub(size, &used);
		return NULL;
	}
	header->size = size;
	return header + 1;
}

/* An object for kvfree(), which pms_forget_bare() must take off the books; or NULL. */
void *pms_alloc_bare(struct pms_memory *memory, size_t size, gfp_t flags)
{
	struct mem_cgroup *before;
	void *object;

	if (!reserve(memory, size))
		return NULL;
	flags |= __GFP_ACCOUNT | __GFP_NOWARN;
	before = set_active_memcg(memory->cgroup);
	object = gfpflags_allow_blocking(flags) ? kvmalloc(size, flags) : kmalloc(size, flags);
	set_active_memcg(before);
	if (!object)
		pms_forget_bare(size);
	return object;
}

void pms_forget_bare(size_t size)
{
	atomic64_sub(size, &used);
}

/* A zeroed object for pms_free(), or NULL. */
void *pms_alloc(struct pms_memory *memory, size_t size)
{
	struct mem_cgroup *before;
	void *object;

	size = gross_size(size);
	if (!reserve(memory, size))
		return NULL;
	before = set_active_memcg(memory->cgroup);
	object = alloc_counted(size, GFP_CHARGED | __GFP_ZERO);
	set_active_memcg(before);
	if (!object)
		WRITE_ONCE(memory->failed, true);
	return object;
}

/*
 * The same for a reader's buffers, which the caller pays for. They count toward
 * the limit, but it never refuses them: the samples would be lost.
 */
void *pms_alloc_for_reader(size_t size)
{
	size = gross_size(size);
	atomic64_add(size, &used);
	return alloc_counted(size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
}

void pms_free(void *object)
{
	struct header *header = object;

	if (!object)
		return;
	header--;
	if (header->size > LARGE) {
		pms_free_pages(header, header->size);
		return;
	}
	atomic64_sub(header->size, &used);
	kvfree(header);
}

/*
 * A zeroed object for each CPU, on cache lines of its own, or NULL. Release it with
 * free_percpu(); it counts as used until pms_memory_destroy(). Context: the payer's.
 */
void __percpu *pms_alloc_percpu(struct pms_memory *memory, size_t size)
{
	size = L1_CACHE_ALIGN(size);
	if (!reserve(memory, size * num_possible_cpus()))
		return NULL;
	memory->percpu_size += size * num_possible_cpus();
	return __alloc_percpu_gfp(size, SMP_CACHE_BYTES, GFP_CHARGED);
}

/**
 * pms_alloc_pages() - allocate whole pages, contiguous only in their addresses
 * @memory: who pays
 * @size: in bytes; give the same to pms_free_pages()
 * @node: where, or %NUMA_NO_NODE
 * @flags: __GFP_ZERO, or 0
 *
 * Return: their start, or NULL.
 */
void *pms_alloc_pages(struct pms_memory *memory, size_t size, int node, gfp_t flags)
{
	struct mem_cgroup *before;
	void *start;

	size = PAGE_ALIGN(size);
	if (!reserve(memory, size))
		return NULL;
	before = set_active_memcg(memory->cgroup);
	start = map_new_pages(size >> PAGE_SHIFT, node, GFP_CHARGED | flags);
	set_active_memcg(before);
	if (!start)
		atomic64_sub(size, &used);
	return start;
}
