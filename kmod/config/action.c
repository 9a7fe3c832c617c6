// SPDX-License-Identifier: GPL-2.0-only
/* Builds and checks an action. Context: that of the process which asks. */

#include <linux/cgroup.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "base/refuse.h"
#include "config/action.h"

#define BRANCH_KINDS (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |		\
		      PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |	\
		      PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX |		\
		      PERF_SAMPLE_BRANCH_NO_TX | PERF_SAMPLE_BRANCH_COND |		\
		      PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL)

/* A new action with no samplers, no filter and the default depths, or NULL. */
struct pms_action *pms_action_alloc(u32 id)
{
	struct pms_action *action = kzalloc(sizeof(*action), GFP_KERNEL_ACCOUNT);

	if (!action)
		return NULL;
	kref_init(&action->ref);
	action->record = (struct pmusample_action_record) {
		.record.length = sizeof(action->record),
		.record.type = PMUSAMPLE_RECORD_ACTION,
		.id = id,
		.kstack_depth = PMUSAMPLE_DEFAULT_DEPTH,
		.ustack_depth = PMUSAMPLE_DEFAULT_DEPTH,
		.stackcopy_size = PMUSAMPLE_DEFAULT_STACKCOPY,
		.branch_filter = PERF_SAMPLE_BRANCH_ANY,
	};
	return action;
}

static void action_free(struct kref *ref)
{
	struct pms_action *action = container_of(ref, struct pms_action, ref);

	while (action->nr_pids)
		put_pid(action->pids[--action->nr_pids]);
	if (action->cgroup)
		cgroup_put(action->cgroup);
	kfree(action->cgroup_path);
	put_pid(action->signal_process);
	kfree(action);
}

struct pms_action *pms_action_get(struct pms_action *action)
{
	if (action)
		kref_get(&action->ref);
	return action;
}

void pms_action_put(struct pms_action *action)
{
	if (action)
		kref_put(&action->ref, action_free);
}

static int set_filter(struct pms_action *action, enum pmusample_filter_kind kind,
		      struct netlink_ext_ack *extack)
{
	if (action->record.filter && action->record.filter != kind)
		return pms_refuse(extack, -EINVAL,
				  "an action filters by process, thread or cgroup, not by several");
	action->record.filter = kind;
	return 0;
}

/* Add a process or a thread to the filter, by its id in the caller's namespace. */
int pms_action_add_task(struct pms_action *action, enum pmusample_filter_kind kind, u32 id,
			struct netlink_ext_ack *extack)
{
	bool process = kind == PMUSAMPLE_FILTER_PROCESS;
	struct task_struct *task;
	struct pid *pid = NULL;
	int err;

	err = set_filter(action, kind, extack);
	if (err)
		return err;
	if (action->nr_pids == PMUSAMPLE_MAX_FILTER_IDS)
		return pms_refuse(extack, -E2BIG, "a filter holds at most %d processes or threads",
				  PMUSAMPLE_MAX_FILTER_IDS);

	rcu_read_lock();
	task = id <= PID_MAX_LIMIT ? pid_task(find_vpid(id), PIDTYPE_PID) : NULL;
	if (task)
		pid = get_task_pid(task, process ? PIDTYPE_TGID : PIDTYPE_PID);
	rcu_read_unlock();
	if (!pid)
		return pms_refuse(extack, -ESRCH, "no such %s: %u",
				  process ? "process" : "thread", id);

	action->pids[action->nr_pids++] = pid;
	return 0;
}

int pms_action_set_cgroup(struct pms_action *action, const char *path,
			  struct netlink_ext_ack *extack)
{
	struct cgroup *cgroup;
	int err;

	err = set_filter(action, PMUSAMPLE_FILTER_CGROUP, extack);
	if (err)
		return err;
	action->cgroup_path = kstrdup(path, GFP_KERNEL_ACCOUNT);
	if (!action->cgroup_path)
		return -ENOMEM;
	cgroup = cgroup_get_from_path(path);
	if (IS_ERR(cgroup))
		return pms_refuse(extack, PTR_ERR(cgroup), "no such cgroup (v2): %s", path);
	action->cgroup = cgroup;
	return 0;
}

/* Have the action signal the threads of the calling process, in its present image. */
int pms_action_set_signal(struct pms_action *action, u32 signal, struct netlink_ext_ack *extack)
{
	if (!signal || !valid_signal(signal) || sig_kernel_only(signal))
		return pms_refuse(extack, -EINVAL, "signal %u is not one that a program can handle",
				  signal);
	action->signal = signal;
	action->signal_process = get_task_pid(current, PIDTYPE_TGID);
	action->signal_exec_id = current->self_exec_id;
	return 0;
}

static int check_sizes(const struct pmusample_action_record *record, struct netlink_ext_ack *extack)
{
	if (!record->kstack_depth || record->kstack_depth > PMUSAMPLE_MAX_DEPTH ||
	    !record->ustack_depth || record->ustack_depth > PMUSAMPLE_MAX_DEPTH)
		return pms_refuse(extack, -ERANGE, "a stack depth must be from 1 to %d",
				  PMUSAMPLE_MAX_DEPTH);
	if (!record->stackcopy_size || record->stackcopy_size > PMUSAMPLE_MAX_STACKCOPY)
		return pms_refuse(extack, -ERANGE, "the stackcopy size must be from 1 to %d bytes",
				  PMUSAMPLE_MAX_STACKCOPY);
	return 0;
}

/* Check the options that depend neither on a sampler nor on a trigger. */
int pms_action_check(const struct pms_action *action, struct netlink_ext_ack *extack)
{
	const struct pmusample_action_record *record = &action->record;

	if (record->record.flags & PMUSAMPLE_ACTION_FROM_EXEC &&
	    record->filter != PMUSAMPLE_FILTER_PROCESS)
		return pms_refuse(extack, -EINVAL, "only a process filter can wait for an exec");
	if (record->branch_filter & ~(BRANCH_KINDS | PERF_SAMPLE_BRANCH_PLM_ALL))
		return pms_refuse(extack, -EINVAL, "unknown bits in the branch filter");
	if (!(record->branch_filter & BRANCH_KINDS))
		return pms_refuse(extack, -EINVAL, "the branch filter names no kind of branch");
	return check_sizes(record, extack);
}
