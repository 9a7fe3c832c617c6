/* SPDX-License-Identifier: GPL-2.0-only */
/* An action's filter, during a run. */
#ifndef PMS_FILTER_H
#define PMS_FILTER_H

#include <linux/bitops.h>
#include <linux/sched.h>

#include "base/memory.h"
#include "config/action.h"

/**
 * struct pms_filter - which tasks pass
 * @kind: &enum pmusample_filter_kind
 * @ids: for processes or threads, a bit for each possible id
 * @action: whose filter it is
 *
 * Every fork writes the new task's bit, so a bit describes whoever holds the id
 * now. That needs no lock, cannot fill up, and still passes a task that is sampled
 * while it exits.
 */
struct pms_filter {
	unsigned int kind;
	unsigned long *ids;
	const struct pms_action *action;
};

/**
 * struct pms_filters - a run's filters
 * @count: the highest id of an action that is in use
 * @by_action: indexed by action id minus one; zeroed for an action that nothing uses
 */
struct pms_filters {
	unsigned int count;
	struct pms_filter by_action[PMUSAMPLE_MAX_ACTIONS];
};

#define pms_for_each_filter(filter, filters) \
	for ((filter) = (filters)->by_action; (filter) < (filters)->by_action + (filters)->count; (filter)++)

struct pms_filter *pms_filters_add(struct pms_filters *filters, const struct pms_action *action,
				   struct pms_memory *memory);
void pms_filters_destroy(struct pms_filters *filters);
void pms_filter_start(struct pms_filter *filter);
void pms_filter_fork(struct pms_filter *filter, const struct task_struct *child);
bool pms_filter_awaits_exec(const struct pms_filter *filter);
void pms_filter_exec(struct pms_filter *filter);
void pms_filter_renumber(struct pms_filter *filter, pid_t old_tid);
bool pms_filter_passes_cgroup(const struct pms_filter *filter, struct task_struct *task);

/* Context: any. */
static __always_inline bool pms_filter_passes(const struct pms_filter *filter,
					      struct task_struct *task)
{
	if (filter->kind == PMUSAMPLE_FILTER_NONE)
		return true;
	if (likely(filter->kind == PMUSAMPLE_FILTER_PROCESS))
		return test_bit((u32)task->tgid, filter->ids);
	if (filter->kind == PMUSAMPLE_FILTER_THREAD)
		return test_bit((u32)task->pid, filter->ids);
	return pms_filter_passes_cgroup(filter, task);
}

#endif /* PMS_FILTER_H */
