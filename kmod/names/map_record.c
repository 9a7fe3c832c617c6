// SPDX-License-Identifier: GPL-2.0-only
/* See map_record.h. */

#include <linux/file.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/mount.h>

#include "names/elf.h"
#include "names/map_record.h"

/* The program's file, if it is mapped at @address. On overlayfs, mm->exe_file itself has no pages. */
static struct file *program_at(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma = vma_lookup(mm, address);
	struct file *program;
	bool same;

	if (!vma || !vma->vm_file)
		return NULL;
	rcu_read_lock();
	program = rcu_dereference(mm->exe_file);
	same = program && READ_ONCE(program->f_path.dentry) == file_user_path(vma->vm_file)->dentry;
	rcu_read_unlock();
	return same ? vma->vm_file : NULL;
}

/*
 * To get huge pages, some programs replace their own text by a copy in anonymous
 * memory. The copy is still the program's file. Context: under the mmap lock.
 */
static void find_copied_text(struct pms_map *map, struct mm_struct *mm)
{
	struct file *program;
	struct pms_elf elf;

	if (map->start < round_down(mm->start_code, PAGE_SIZE) || map->end > PAGE_ALIGN(mm->end_code))
		return;
	/* On PREEMPT_RT, a kprobe may not drop the reference to a page. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		return;
	if (map->file && pms_elf_read(map->file, &elf))
		return;
	program = program_at(mm, mm->start_data) ?: program_at(mm, mm->start_code - PAGE_SIZE);
	if (!program || !pms_elf_read(program, &elf) ||
	    map->end > PAGE_ALIGN(mm->start_code + elf.text_size))
		return;
	pms_map_put(map);
	map->file = get_file(program);
	map->offset = elf.text_offset + map->start - mm->start_code;
}

/* Describe @vma, as if it were from @start to @end and began at page @pgoff of its file. */
struct pms_map pms_map_get(struct vm_area_struct *vma, unsigned long start, unsigned long end,
			   pgoff_t pgoff)
{
	struct pms_map map = { start, end, .name = "" };

	if (vma->vm_file) {
		map.file = get_file(vma->vm_file);
		map.offset = (u64)pgoff << PAGE_SHIFT;
	} else if (vma->vm_ops && vma->vm_ops->name) {
		map.name = vma->vm_ops->name(vma) ?: "";
	}
	if (!map.file || is_vm_hugetlb_page(vma) || map.file->f_path.mnt->mnt_flags & MNT_INTERNAL)
		find_copied_text(&map, vma->vm_mm);
	return map;
}

void pms_map_put(struct pms_map *map)
{
	if (map->file)
		fput(map->file);
}

/* Terminate and pad the path that is in the record, and set the record's length. */
static void end_path(struct pmusample_map_record *record, size_t length)
{
	size_t room = ALIGN(length + 1, 8);

	memset(pms_map_path(record) + length, 0, room - length);
	record->record.length = sizeof(*record) + room;
}

/* @record has room for NAME_MAX after it. For a file, pms_map_resolve() must follow. */
void pms_map_fill(struct pmusample_map_record *record, const struct pms_map *map, pid_t pid, u64 time)
{
	const struct inode *inode;
	struct timespec64 changed;

	*record = (struct pmusample_map_record) {
		.record = { 0, PMUSAMPLE_RECORD_MAP, 0, time },
		.start = map->start,
		.size = map->end - map->start,
		.pid = pid,
		.path_offset = sizeof(*record),
	};
	if (!map->file) {
		end_path(record, max_t(ssize_t, strscpy(pms_map_path(record), map->name, NAME_MAX), 0));
		return;
	}

	inode = file_user_inode(map->file);
	record->record.flags = PMUSAMPLE_MAP_FILE;
	record->offset = map->offset;
	record->device = new_encode_dev(inode->i_sb->s_dev);
	record->inode = inode->i_ino;
	record->file_size = i_size_read(inode);
	changed = inode_get_mtime(inode);
	record->mtime = timespec64_to_ns(&changed);
	changed = inode_get_ctime(inode);
	record->ctime = timespec64_to_ns(&changed);
}

/* Add the build id and the flags that depend on the contents. On PREEMPT_RT this may sleep. */
void pms_map_inspect(struct pmusample_map_record *record, struct file *file)
{
	struct pms_elf elf;

	if (!pms_elf_read(file, &elf)) {
		/* Shared anonymous memory, huge pages and memfds are on mounts of the kernel's own. */
		if (!S_ISREG(file_inode(file)->i_mode) || file->f_path.mnt->mnt_flags & MNT_INTERNAL)
			record->record.flags |= PMUSAMPLE_MAP_GENERATED;
		return;
	}
	record->build_id_size = elf.build_id_size;
	memcpy(record->build_id, elf.build_id, sizeof(record->build_id));
	if (!elf.build_id_size)
		record->record.flags |= PMUSAMPLE_MAP_PLAIN_ELF;
}

/* Add those, and the path in up to @room bytes. On PREEMPT_RT this may sleep. */
void pms_map_resolve(struct pmusample_map_record *record, struct file *file, size_t room)
{
	/* d_path() needs a root, which a dying task drops before it closes its device. */
	char *path = current->fs ? d_path(file_user_path(file), pms_map_path(record), room) :
				   ERR_PTR(-ENOENT);
	size_t length = IS_ERR(path) ? 0 : strlen(path);

	if (length)
		memmove(pms_map_path(record), path, length);
	end_path(record, length);
	pms_map_inspect(record, file);
}
