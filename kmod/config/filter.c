// SPDX-License-Identifier: GPL-2.0-only
/* Keeps filters up to date as tasks fork and exec. */

#include <linux/cgroup.h>
#include <linux/sched/signal.h>

#include "config/filter.h"

/* The action's filter, which is set up at the first call; or NULL for lack of memory. */
struct pms_filter *pms_filters_add(struct pms_filters *filters, const struct pms_action *action,
				   struct pms_memory *memory)
{
	struct pms_filter *filter = &filters->by_action[action->record.id - 1];

	if (action->nr_pids && !filter->ids) {
		filter->ids = pms_alloc(memory, BITS_TO_BYTES(PID_MAX_LIMIT));
		if (!filter->ids)
			return NULL;
	}
	filter->kind = action->record.filter;
	filter->action = action;
	filters->count = max(filters->count, action->record.id);
	return filter;
}

void pms_filters_destroy(struct pms_filters *filters)
{
	struct pms_filter *filter;

	pms_for_each_filter(filter, filters)
		pms_free(filter->ids);
}

static bool waits_for_exec(const struct pms_filter *filter)
{
	return filter->action->record.record.flags & PMUSAMPLE_ACTION_FROM_EXEC;
}

/* Let the tasks that the action lists pass. The probe on forks must be in place already. */
void pms_filter_start(struct pms_filter *filter)
{
	unsigned int i;

	if (!filter->ids || waits_for_exec(filter))
		return;

	for (i = 0; i < filter->action->nr_pids; i++) {
		struct pid *pid = filter->action->pids[i];

		if (!pid_has_task(pid, PIDTYPE_PID))
			continue;
		/* If it still lives after this, any reuse of its id comes later. */
		test_and_set_bit(pid_nr(pid), filter->ids);
		if (!pid_has_task(pid, PIDTYPE_PID))
			clear_bit(pid_nr(pid), filter->ids);
	}
}

/* Context: the parent, before @child first runs. */
void pms_filter_fork(struct pms_filter *filter, const struct task_struct *child)
{
	if (filter->kind == PMUSAMPLE_FILTER_THREAD)
		clear_bit(child->pid, filter->ids);
	else if (filter->kind == PMUSAMPLE_FILTER_PROCESS && child->pid == child->tgid)
		assign_bit(child->tgid, filter->ids, test_bit(current->tgid, filter->ids));
}

/* Whether the current process is to pass from its next exec. */
bool pms_filter_awaits_exec(const struct pms_filter *filter)
{
	unsigned int i;

	if (!filter->ids || !waits_for_exec(filter))
		return false;
	for (i = 0; i < filter->action->nr_pids; i++)
		if (filter->action->pids[i] == task_tgid(current))
			return true;
	return false;
}

/* Context: an exec that can no longer fail. */
void pms_filter_exec(struct pms_filter *filter)
{
	if (pms_filter_awaits_exec(filter))
		set_bit(current->tgid, filter->ids);
}

/* Context: a thread that has taken its leader's id in an exec. */
void pms_filter_renumber(struct pms_filter *filter, pid_t old_tid)
{
	if (filter->kind == PMUSAMPLE_FILTER_THREAD)
		assign_bit(current->pid, filter->ids, test_bit(old_tid, filter->ids));
}

/* Context: any. */
bool pms_filter_passes_cgroup(const struct pms_filter *filter, struct task_struct *task)
{
	bool passes;

	rcu_read_lock();
	passes = task_under_cgroup_hierarchy(task, filter->action->cgroup);
	rcu_read_unlock();
	return passes;
}
