// SPDX-License-Identifier: GPL-2.0-only
/* No tracepoint reports a new map, so a kprobe sits where perf learns of one. */

#include <linux/file.h>
#include <linux/kprobes.h>
#include <linux/mm.h>

#include "arch/arch.h"
#include "names/build_id.h"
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

/**
 * struct pms_maps - the probe on new maps
 * @names: the run's
 * @kprobe: on perf_event_mmap()
 * @resolved: by CPU: its lifecycle lane has no unresolved map below this index
 */
struct pms_maps {
	struct pms_names *names;
	struct kprobe kprobe;
	unsigned long resolved[];
};

static char *path_of(struct pmusample_map_record *record)
{
	return (char *)(record + 1);
}

/* Terminate and pad the path that is in the record. Returns its padded size. */
static size_t pad_path(struct pmusample_map_record *record, size_t length)
{
	size_t room = ALIGN(length + 1, 8);

	memset(path_of(record) + length, 0, room - length);
	return room;
}

static size_t set_name(struct pmusample_map_record *record, const char *name)
{
	return pad_path(record, max_t(ssize_t, strscpy(path_of(record), name, NAME_MAX), 0));
}

/* Add the build id and the path, in up to @room bytes. Returns the room it took. */
static size_t resolve_file(struct pmusample_map_record *record, struct file *file, size_t room)
{
	/* d_path() needs a root, which a dying task drops before it closes its device. */
	char *path = current->fs ? d_path(file_user_path(file), path_of(record), room) :
				   ERR_PTR(-ENOENT);
	size_t length = IS_ERR(path) ? 0 : strlen(path);

	if (length)
		memmove(path_of(record), path, length);
	record->build_id_size = pms_build_id_read(file, record->build_id, sizeof(record->build_id));
	return pad_path(record, length);
}

static size_t describe_file(struct pmusample_map_record *record, const struct vm_area_struct *vma)
{
	const struct inode *inode = file_user_inode(vma->vm_file);
	struct timespec64 mtime = inode_get_mtime(inode);
	struct timespec64 ctime = inode_get_ctime(inode);

	record->record.flags = PMUSAMPLE_MAP_FILE;
	record->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	record->device = new_encode_dev(inode->i_sb->s_dev);
	record->inode = inode->i_ino;
	record->file_size = i_size_read(inode);
	record->mtime = timespec64_to_ns(&mtime);
	record->ctime = timespec64_to_ns(&ctime);
	if (!DEFERS_PATHS)
		return resolve_file(record, vma->vm_file, PATH_MAX);

	record->record.flags |= MAP_UNRESOLVED;
	*(struct file **)path_of(record) = get_file(vma->vm_file);
	return DEFERRED_PATH;
}

static void close_map(struct pms_names *names, struct pmusample_map_record *record, size_t path_room)
{
	record->record.length = sizeof(*record) + path_room;
	pms_lifecycle_close(&names->lifecycle, record->record.length);
}

/* Write the record of one of @task's maps. Context: a task, under its mmap lock. */
void pms_maps_describe(struct pms_names *names, struct task_struct *task,
		       struct vm_area_struct *vma)
{
	struct pmusample_map_record *record;
	const char *name = NULL;
	u64 time;

	record = pms_lifecycle_open(&names->lifecycle, PMS_MAX_LIFECYCLE_RECORD, &time);
	if (!record)
		return;
	/* Read after the time: if this is still its memory, any exec comes later. */
	if (READ_ONCE(task->mm) != vma->vm_mm) {
		pms_lifecycle_close(&names->lifecycle, 0);
		return;
	}

	*record = (struct pmusample_map_record) {
		.record = { 0, PMUSAMPLE_RECORD_MAP, 0, time },
		.start = vma->vm_start,
		.size = vma->vm_end - vma->vm_start,
		.pid = task->tgid,
		.path_offset = sizeof(*record),
	};
	if (vma->vm_file) {
		close_map(names, record, describe_file(record, vma));
		return;
	}
	if (vma->vm_ops && vma->vm_ops->name)
		name = vma->vm_ops->name(vma);
	close_map(names, record, set_name(record, name ?: ""));
}

static void resolve_deferred(struct pmusample_map_record *map)
{
	struct file *file = *(struct file **)path_of(map);
	size_t used = resolve_file(map, file, DEFERRED_PATH);

	memset(path_of(map) + used, 0, DEFERRED_PATH - used);
	map->record.flags &= ~MAP_UNRESOLVED;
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
				resolve_deferred((void *)record);
		}
	}
}

static int probe_mmap(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct pms_names *names = container_of(kprobe, struct pms_maps, kprobe)->names;
	struct vm_area_struct *vma = (void *)pms_arch_first_argument(regs);

	if (vma->vm_flags & VM_EXEC && pms_names_wanted(names, current))
		pms_maps_describe(names, current, vma);
	return 0;
}

int pms_maps_start(struct pms_names *names)
{
	struct pms_maps *maps = pms_alloc(names->memory, struct_size(maps, resolved, nr_cpu_ids));
	int err;

	if (!maps)
		return -ENOMEM;
	maps->names = names;
	maps->kprobe.symbol_name = "perf_event_mmap";
	maps->kprobe.pre_handler = probe_mmap;

	err = IS_ENABLED(CONFIG_KPROBES) ? register_kprobe(&maps->kprobe) : 0;
	if (err) {
		pms_free(maps);
		return err;
	}
	names->maps = maps;
	return 0;
}

/* This waits for a probe under way. */
void pms_maps_stop(struct pms_names *names)
{
	if (names->maps)
		unregister_kprobe(&names->maps->kprobe);
}

/* Every record has been resolved. Context: under the rings' lock. */
void pms_maps_free(struct pms_names *names)
{
	pms_free(names->maps);
	names->maps = NULL;
}
