// SPDX-License-Identifier: GPL-2.0-only
/* See interpreters.h. */

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "base/mix.h"
#include "base/task.h"
#include "unwind/interpreters.h"
#include "unwind/language.h"

/* A program and its first libraries are at the two ends of its maps. So many are searched at each. */
#define SEARCHED_MAPS	1024
/* A sample reads so many bytes of new functions at most. */
#define BUDGET		SZ_256K
#define MAX_NATIVE_FRAME SZ_64K

static const struct pms_language *const languages[] = {
	[PMUSAMPLE_LANGUAGE_PYTHON] = &pms_python,
};

static const struct pms_interpreter *interpreter_in(struct pms_tables *tables, const struct pms_code *code,
						    u64 *anchor)
{
	const struct pms_interpreter *interpreter = pms_tables_interpreter(tables, code->key);

	if (!interpreter)
		return NULL;
	*anchor = interpreter->layout.anchor - code->bias;
	return *anchor - code->start < code->end - code->start ? interpreter : NULL;
}

/* One more than the number of the map that has an interpreter, or 0. */
static noinline u32 search(struct pms_tables *tables, const struct pms_index *index)
{
	unsigned int i;
	u64 anchor;

	for (i = 0; i < index->count; i++) {
		if (i == SEARCHED_MAPS && index->count > 2 * SEARCHED_MAPS)
			i = index->count - SEARCHED_MAPS;
		if (interpreter_in(tables, &index->maps[i], &anchor))
			return i + 1;
	}
	return 0;
}

/* What ptrace asks of a caller without CAP_SYS_PTRACE. No security module can be asked from here. */
static noinline bool may_read(const struct cred *loader, struct task_struct *task)
{
	const struct cred *cred = rcu_dereference_sched(task->real_cred);

	return uid_eq(loader->uid, cred->uid) && uid_eq(loader->uid, cred->euid) &&
	       uid_eq(loader->uid, cred->suid) && gid_eq(loader->gid, cred->gid) &&
	       gid_eq(loader->gid, cred->egid) && gid_eq(loader->gid, cred->sgid) &&
	       loader->user_ns == cred->user_ns &&
	       cap_issubset(cred->cap_permitted, loader->cap_permitted) &&
	       pms_task_is_dumpable(task);
}

const struct pms_interpreter *__pms_interpreter_of(struct pms_tables *tables, struct pms_index *index,
						   struct task_struct *task, u64 *anchor)
{
	/* Pairs with insert() in tables.c. */
	u32 loads = smp_load_acquire(&tables->interpreters);
	const struct pms_interpreter *interpreter;
	u64 found = READ_ONCE(index->interpreter);

	if (unlikely(upper_32_bits(found) != loads)) {
		found = (u64)loads << 32 | search(tables, index);
		WRITE_ONCE(index->interpreter, found);
	}
	if (!lower_32_bits(found))
		return NULL;
	interpreter = interpreter_in(tables, &index->maps[lower_32_bits(found) - 1], anchor);
	return interpreter && (!interpreter->loader || may_read(interpreter->loader, task)) ?
		       interpreter : NULL;
}

void *pms_interpreter_walk(struct pms_unwinder *unwinder, const struct pms_interpreter *interpreter,
			   u64 anchor, struct task_struct *task, struct pt_regs *regs, bool in_switch,
			   struct pmusample_interpreted_section *section, unsigned int depth)
{
	const u64 secret = unwinder->tables.secret.key[0];
	struct pms_interpreted_walk walk = {
		.next = section->frames,
		.limit = section->frames + depth,
		.task = task,
		.regs = regs,
		.anchor = anchor,
		.codes = unwinder->codes,
		.oldest = pms_codes_oldest(unwinder->codes),
		.user_salt = pms_mix(secret, __kuid_val(rcu_dereference_sched(task->real_cred)->uid)),
		.thread_hash = pms_mix(pms_mix(secret + task->pid, task->self_exec_id), task->start_time),
		.budget = BUDGET,
		.in_switch = in_switch,
	};

	pagefault_disable();
	languages[interpreter->layout.language]->walk(&walk, &interpreter->layout);
	pagefault_enable();
	if (walk.next == section->frames && !walk.end && !walk.waits_for_lock)
		return section;
	section->section = (struct pmusample_section) {
		.type = PMUSAMPLE_SECTION_INTERPRETED,
		.info = walk.end,
		.length = (void *)walk.next - (void *)section,
		.count = walk.next - section->frames,
	};
	section->language = interpreter->layout.language;
	section->flags = walk.waits_for_lock ? PMUSAMPLE_INTERPRETED_WAITS_FOR_LOCK : 0;
	return walk.next;
}

void pms_interpreted_place(struct pmusample_interpreted_section *section, const u32 *sps,
			   unsigned int count)
{
	struct pmusample_interpreted_frame *entry, *end = section->frames + section->section.count;
	unsigned int i = 0;

	for (entry = section->frames; entry < end; entry++) {
		if (entry->code || entry->position == PMUSAMPLE_NO_POSITION)
			continue;
		/* The stack pointers leap at a signal's alternate stack. */
		while (i + 1 < count && entry->position - sps[i] >=
						min_t(u32, sps[i + 1] - sps[i], MAX_NATIVE_FRAME))
			i++;
		entry->position = i + 1 < count ? i : PMUSAMPLE_NO_POSITION;
	}
}

/* Offsets of the caller's choosing can read any memory, so the layout keeps its credentials. */
int pms_interpreter_load(struct pms_unwinder *unwinder, u64 from, struct pms_interpreter *interpreter)
{
	struct pmusample_interpreter *layout = &interpreter->layout;

	if (copy_from_user(layout, u64_to_user_ptr(from), sizeof(*layout)))
		return -EFAULT;
	if (layout->language >= ARRAY_SIZE(languages) || !languages[layout->language] || layout->padding ||
	    !languages[layout->language]->is_valid(layout))
		return -EINVAL;
	mutex_lock(&unwinder->tables.lock);
	if (!unwinder->codes)
		WRITE_ONCE(unwinder->codes, pms_codes_alloc(unwinder->tables.memory));
	mutex_unlock(&unwinder->tables.lock);
	interpreter->loader = ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE) ? NULL : current_cred();
	return READ_ONCE(unwinder->codes) ? 0 : -ENOSPC;
}
