// SPDX-License-Identifier: GPL-2.0-only
/* See code.h. */

#include <linux/mm.h>
#include <linux/pid_namespace.h>

#include "base/task.h"
#include "names/code.h"
#include "names/map_record.h"

static struct pms_code code_of(struct pms_unwinder *unwinder, struct vm_area_struct *vma)
{
	struct pms_map map = pms_map_get(vma, vma->vm_start, vma->vm_end, vma->vm_pgoff);
	u64 room[(sizeof(struct pmusample_map_record) + NAME_MAX + 1) / sizeof(u64)];
	struct pmusample_map_record *record = (void *)room;

	pms_map_fill(record, &map, 0, 0);
	if (map.file)
		pms_map_inspect(record, map.file);
	pms_map_put(&map);
	return pms_code_of(unwinder, record);
}

/* Without memory the process keeps what it has, and a sample asks again. */
void pms_code_index(struct pms_unwinder *unwinder, pid_t pid, struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	struct pms_index *index;
	struct vma_iterator maps;
	unsigned int room = 0;

	vma_iter_init(&maps, mm, 0);
	for_each_vma(maps, vma)
		room += !!(vma->vm_flags & VM_EXEC);
	index = pms_index_alloc(&unwinder->indexes, room);
	if (!index)
		return;
	vma_iter_init(&maps, mm, 0);
	for_each_vma(maps, vma) {
		if (vma->vm_flags & VM_EXEC && index->count < room) {
			index->maps[index->count] = code_of(unwinder, vma);
			index->count += !!index->maps[index->count].key;
			cond_resched();
		}
	}
	pms_index_publish(&unwinder->indexes, index, pid, mm);
}

static void serve(struct pms_unwinder *unwinder, pid_t pid)
{
	struct task_struct *leader, *thread;
	struct mm_struct *mm;

	rcu_read_lock();
	leader = get_pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_TGID);
	rcu_read_unlock();
	if (!leader)
		return;
	thread = pms_get_live_thread(leader, &mm);
	put_task_struct(leader);
	if (!thread)
		return;
	if (mmap_read_trylock(mm)) {
		pms_code_index(unwinder, pid, mm);
		mmap_read_unlock(mm);
	} else {
		pms_index_request(&unwinder->indexes, pid);
	}
	mmput_async(mm);
	put_task_struct(thread);
}

void pms_code_serve_requests(struct pms_unwinder *unwinder)
{
	pid_t *request, *first = unwinder->indexes.requests;

	for (request = first; request < first + PMS_INDEX_REQUESTS; request++)
		if (READ_ONCE(*request))
			serve(unwinder, xchg(request, 0));
}
