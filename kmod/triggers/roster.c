// SPDX-License-Identifier: GPL-2.0-only
/* See roster.h. */

#include <linux/pid_namespace.h>
#include <linux/sched/task.h>

#include "triggers/roster.h"

/* The ids in one lookup, and the lookups in one call of pms_roster_extend(). */
#define LOOKUP_SIZE	64
#define LOOKUPS		8

/* Begin an empty roster. */
void pms_roster_begin(struct pms_roster *roster)
{
	swap(roster->now, roster->last);
	roster->now.count = 0;
	roster->cursor = 0;
	roster->next_tid = 1;
	roster->filtered = 0;
	roster->unlisted = 0;
}

static void make_room(struct pms_roster *roster)
{
	struct pms_roster_list *list = &roster->now;
	unsigned int room = max(2 * list->room, 4U * LOOKUP_SIZE);
	struct pms_roster_entry *entries;

	/* After one failure, more attempts in this pass would only reclaim in vain. */
	if (list->count + LOOKUP_SIZE <= list->room || roster->unlisted)
		return;
	entries = pms_alloc(roster->memory, room * sizeof(*entries));
	if (!entries)
		return;
	memcpy(entries, list->entries, list->count * sizeof(*entries));
	pms_free(list->entries);
	list->entries = entries;
	list->room = room;
}

static void add(struct pms_roster *roster, struct task_struct *task)
{
	const struct pms_roster_entry *last = roster->last.entries;
	struct pms_roster_entry *entry = &roster->now.entries[roster->now.count++];
	unsigned int at = roster->cursor;
	pid_t tid = task->pid;

	while (at < roster->last.count && last[at].tid < tid)
		at++;
	if (at < roster->last.count && last[at].tid == tid && last[at].start_time == task->start_time)
		*entry = last[at++];
	else
		*entry = (struct pms_roster_entry) { .tid = tid, .start_time = task->start_time };
	entry->task = get_task_struct(task);
	roster->cursor = at;
}

/* A new thread can be found before its fork has been recorded. */
static bool can_be_sampled(const struct task_struct *task)
{
	return task != current && !READ_ONCE(task->exit_state) &&
	       !(READ_ONCE(task->__state) & TASK_NEW);
}

static bool look_up(struct pms_roster *roster, const struct pms_filter *filter,
		    const struct task_struct *except)
{
	struct pid *pids[LOOKUP_SIZE];
	unsigned int i, found;

	make_room(roster);
	rcu_read_lock();
	/* find_ge_pid() would descend the tree for each. */
	found = radix_tree_gang_lookup(&init_pid_ns.idr.idr_rt, (void **)pids, roster->next_tid,
				       LOOKUP_SIZE);
	for (i = 0; i < found; i++) {
		struct task_struct *task = pid_task(pids[i], PIDTYPE_PID);

		if (!task || task == except || !can_be_sampled(task))
			continue;
		if (!pms_filter_passes(filter, task))
			roster->filtered++;
		else if (roster->now.count < roster->now.room)
			add(roster, task);
		else
			roster->unlisted++;
	}
	if (found)
		roster->next_tid = pid_nr(pids[found - 1]) + 1;
	rcu_read_unlock();
	return found == LOOKUP_SIZE;
}

/* Add the next few hundred threads that pass @filter. False once the roster is complete. */
bool pms_roster_extend(struct pms_roster *roster, const struct pms_filter *filter,
		       const struct task_struct *except)
{
	unsigned int i;

	for (i = 0; i < LOOKUPS; i++)
		if (!look_up(roster, filter, except))
			return false;
	return true;
}

void pms_roster_destroy(struct pms_roster *roster)
{
	pms_free(roster->now.entries);
	pms_free(roster->last.entries);
}
