// SPDX-License-Identifier: GPL-2.0-only
/* No tracepoint reports a change to a process's maps, so kprobes do. */

#include <linux/file.h>
#include <linux/hash.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/mman.h>

#include "names/map_record.h"
#include "names/maps.h"

/*
 * On PREEMPT_RT d_path() can sleep, and a lane's writer cannot. On x86 a kprobe
 * that is an int3 counts as an NMI, in which lockdep forbids d_path()'s seqlocks.
 */
#define DEFERS_PATHS	(IS_ENABLED(CONFIG_PREEMPT_RT) ||				\
			 (IS_ENABLED(CONFIG_X86) && IS_ENABLED(CONFIG_PROVE_LOCKING) &&	\
			  !IS_ENABLED(CONFIG_KPROBES_ON_FTRACE)))

/*
 * On those kernels a record is published with this flag, and with a reference to its file
 * in place of the path. pms_maps_resolve() completes it before anything reads it.
 */
#define MAP_UNRESOLVED	BIT(15)
#define DEFERRED_PATH	512

#define REVOKING_BITS	6

enum { ON_MMAP, ON_FREE, ON_MOVE, ON_MPROTECT, PROBES };

/**
 * struct pms_maps - the probes on maps
 * @names: the run's
 * @kprobes: by what they watch
 * @registered: points to each of them; the first is NULL if registering failed
 * @revoking: by a hash of its address, each task whose mprotect() is taking PROT_EXEC away
 * @resolved: by CPU: its lifecycle lane has no unresolved map below this index
 */
struct pms_maps {
	struct pms_names *names;
	struct kprobe kprobes[PROBES];
	struct kprobe *registered[PROBES];
	struct task_struct *revoking[1 << REVOKING_BITS];
	unsigned long resolved[];
};

/* With @is_new, a probe has seen the current process make the map. */
static void write_map(struct pms_names *names, struct task_struct *task, struct mm_struct *mm,
		      struct pms_map map, bool is_new)
{
	struct pms_unwinder *unwinder = is_new ? names->unwinder : NULL;
	struct pmusample_map_record *record;
	struct pms_code code = {};
	size_t length = 0;
	u64 time;

	record = pms_lifecycle_open(&names->lifecycle, PMS_MAX_LIFECYCLE_RECORD, &time);
	if (!record)
		goto out;
	/* Read after the time: if this is still its memory, any exec comes later. */
	if (READ_ONCE(task->mm) != mm)
		goto out_close;

	pms_map_fill(record, &map, task->tgid, time);
	if (map.file && DEFERS_PATHS) {
		record->record.flags |= MAP_UNRESOLVED;
		record->record.length = sizeof(*record) + DEFERRED_PATH;
		*(struct file **)pms_map_path(record) = get_file(map.file);
	} else {
		if (map.file)
			pms_map_resolve(record, map.file, PATH_MAX);
		pms_offers_add_map(pms_names_offers(names), record, map.file);
		if (unwinder)
			code = pms_code_of(unwinder, record);
	}
	length = record->record.length;
out_close:
	pms_lifecycle_close(&names->lifecycle, length);
out:
	if (code.end)
		pms_index_map(&unwinder->indexes, &code);
	else if (unwinder)
		pms_index_invalidate(&unwinder->indexes);
	/* Do not leave this to the next sample: without an index it would have no Python frames. */
	if (unwinder && DEFERS_PATHS) {
		pms_index_request(&unwinder->indexes, task->tgid);
		pms_ring_kick_worker(pms_ring_of(names->lifecycle.rings, get_cpu()));
		put_cpu();
	}
	pms_map_put(&map);
}

static struct pms_map whole_map(struct vm_area_struct *vma)
{
	return pms_map_get(vma, vma->vm_start, vma->vm_end, vma->vm_pgoff);
}

/* Write the record of one of @task's maps. Context: a task, under its mmap lock. */
void pms_maps_describe(struct pms_names *names, struct task_struct *task,
		       struct vm_area_struct *vma)
{
	write_map(names, task, vma->vm_mm, whole_map(vma), false);
}

static void write_unmap(struct pms_names *names, unsigned long start, unsigned long end)
{
	struct pmusample_unmap_record record = {
		.record = { sizeof(record), PMUSAMPLE_RECORD_UNMAP },
		.start = start,
		.size = end - start,
		.pid = current->tgid,
	};

	if (start >= end)
		return;
	pms_lifecycle_write(&names->lifecycle, &record.record);
	if (names->unwinder)
		pms_index_map(&names->unwinder->indexes, &(struct pms_code) { start, end });
}

static void resolve_deferred(struct pms_names *names, struct pmusample_map_record *map)
{
	struct file *file = *(struct file **)pms_map_path(map);
	/* The lane's readers step over a record by its length, which must not change. */
	u64 copy[(sizeof(*map) + DEFERRED_PATH) / sizeof(u64)] = {};
	struct pmusample_map_record *record = (void *)copy;

	*record = *map;
	record->record.flags &= ~MAP_UNRESOLVED;
	pms_map_resolve(record, file, DEFERRED_PATH);
	pms_offers_add_map(pms_names_offers(names), record, file);
	/* d_path() has built the path at the end of its room. */
	memset((void *)copy + record->record.length, 0, sizeof(copy) - record->record.length);
	record->record.length = sizeof(copy);
	unsafe_memcpy(map, copy, sizeof(copy), "the path follows");
	fput(file);
}

/* Complete the records that have been published. Context: under the rings' lock. */
void pms_maps_resolve(struct pms_names *names)
{
	unsigned int cpu;

	if (!DEFERS_PATHS || !names->maps)
		return;

	for_each_possible_cpu(cpu) {
		struct pms_lane *lane = pms_lifecycle_lane(&names->lifecycle, cpu);
		unsigned long *resolved = &names->maps->resolved[cpu];
		unsigned long end = pms_lane_published(lane);

		while (*resolved != end) {
			struct pmusample_record *record = pms_lane_at(lane, *resolved);

			*resolved += record->length;
			if (record->flags & MAP_UNRESOLVED)
				resolve_deferred(names, (void *)record);
		}
	}
}

static struct pms_maps *maps_of(struct kprobe *kprobe, unsigned int index)
{
	return container_of(kprobe - index, struct pms_maps, kprobes[0]);
}

static struct task_struct **revoking_slot(struct pms_maps *maps)
{
	return &maps->revoking[hash_ptr(current, REVOKING_BITS)];
}

/*
 * By the time that probe_mmap() sees an mprotect(), the old rights are gone. To report every
 * unexecutable map would flood the lanes, so this notes which calls take the right away.
 */
static int probe_mprotect(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct vm_area_struct *vma = (void *)regs_get_kernel_argument(regs, 0);

	if (vma->vm_flags & VM_EXEC && !(regs_get_kernel_argument(regs, 2) & PROT_EXEC))
		WRITE_ONCE(*revoking_slot(maps_of(kprobe, ON_MPROTECT)), current);
	return 0;
}

/* Called after each mmap() and mprotect(). */
static int probe_mmap(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (void *)regs_get_kernel_argument(regs, 0);
	struct pms_maps *maps = maps_of(kprobe, ON_MMAP);

	if (vma->vm_flags & VM_EXEC) {
		if (pms_names_wanted(maps->names, current))
			write_map(maps->names, current, vma->vm_mm, whole_map(vma), true);
	} else if (unlikely(READ_ONCE(*revoking_slot(maps)) == current)) {
		WRITE_ONCE(*revoking_slot(maps), NULL);
		if (pms_names_wanted(maps->names, current))
			write_unmap(maps->names, vma->vm_start, vma->vm_end);
	}
	return 0;
}

/*
 * A VMA is also freed when it is merged into a neighbour or replaced, so report only the
 * parts where no code is left. Its vm_file may have been freed already.
 * Context: under the mmap lock.
 */
static int probe_free(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct vm_area_struct *dead = (void *)regs_get_kernel_argument(regs, 0);
	struct pms_names *names = maps_of(kprobe, ON_FREE)->names;
	unsigned long start = dead->vm_start;
	struct vm_area_struct *vma;
	struct vma_iterator live;

	/* An exit or an exec frees the VMAs of an address space that the task has left. */
	if (!(dead->vm_flags & VM_EXEC) || !current->mm || dead->vm_mm != current->mm ||
	    current->in_execve || !pms_names_wanted(names, current))
		return 0;
	rcu_read_lock();
	vma_iter_init(&live, current->mm, start);
	for_each_vma_range(live, vma, dead->vm_end) {
		if (vma->vm_flags & VM_EXEC) {
			write_unmap(names, start, vma->vm_start);
			start = vma->vm_end;
		}
	}
	rcu_read_unlock();
	write_unmap(names, start, dead->vm_end);
	return 0;
}

/* mremap() is about to move a map to a range that is free. */
static int probe_move(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct vm_area_struct *vma = *(struct vm_area_struct **)regs_get_kernel_argument(regs, 0);
	struct pms_names *names = maps_of(kprobe, ON_MOVE)->names;
	unsigned long start = regs_get_kernel_argument(regs, 1);

	if (vma->vm_flags & VM_EXEC && pms_names_wanted(names, current))
		write_map(names, current, vma->vm_mm,
			  pms_map_get(vma, start, start + regs_get_kernel_argument(regs, 2),
				      regs_get_kernel_argument(regs, 3)), true);
	return 0;
}

/* Without CONFIG_SECURITY, security_file_mprotect() is inline: a loss of PROT_EXEC goes unseen. */
#define USED_PROBES (IS_ENABLED(CONFIG_SECURITY) ? PROBES : ON_MPROTECT)

int pms_maps_start(struct pms_names *names)
{
	struct pms_maps *maps = pms_alloc(names->memory, struct_size(maps, resolved, nr_cpu_ids));
	unsigned int i;
	int err;

	if (!maps)
		return -ENOMEM;
	maps->names = names;
	maps->kprobes[ON_MMAP].symbol_name = "perf_event_mmap";
	maps->kprobes[ON_MMAP].pre_handler = probe_mmap;
	maps->kprobes[ON_FREE].symbol_name = "vm_area_free";
	maps->kprobes[ON_FREE].pre_handler = probe_free;
	maps->kprobes[ON_MOVE].symbol_name = "copy_vma";
	maps->kprobes[ON_MOVE].pre_handler = probe_move;
	maps->kprobes[ON_MPROTECT].symbol_name = "security_file_mprotect";
	maps->kprobes[ON_MPROTECT].pre_handler = probe_mprotect;
	for (i = 0; i < PROBES; i++)
		maps->registered[i] = &maps->kprobes[i];

	/* A probe that fires before another fails to register may leave a record to resolve. */
	names->maps = maps;
	err = IS_ENABLED(CONFIG_KPROBES) ? register_kprobes(maps->registered, USED_PROBES) : 0;
	if (err)
		maps->registered[0] = NULL;
	return err;
}

/* This waits for a probe under way. */
void pms_maps_stop(struct pms_names *names)
{
	if (names->maps && names->maps->registered[0])
		unregister_kprobes(names->maps->registered, USED_PROBES);
}

/* Every record has been resolved. Context: under the rings' lock. */
void pms_maps_free(struct pms_names *names)
{
	pms_free(names->maps);
	names->maps = NULL;
}
