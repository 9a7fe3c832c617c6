/* SPDX-License-Identifier: GPL-2.0-only */
/* An action: what happens when a trigger fires. */
#ifndef PMS_ACTION_H
#define PMS_ACTION_H

#include <linux/kref.h>

#include "uapi/pmusample.h"

struct netlink_ext_ack;

/**
 * struct pms_action - an action's configuration
 * @record: as the stream shows it
 * @ref: held by its session and by each run that uses it
 * @signal: for the sampled thread, or 0
 * @signal_process: the only process that gets it
 * @signal_exec_id: that process's image
 * @cgroup: of a cgroup filter
 * @cgroup_path: as it was asked for
 * @nr_pids: of @pids
 * @pids: of a process or thread filter
 *
 * It never changes once a session holds it: a new action replaces it.
 */
struct pms_action {
	struct pmusample_action_record record;
	struct kref ref;
	int signal;
	struct pid *signal_process;
	u64 signal_exec_id;
	struct cgroup *cgroup;
	char *cgroup_path;
	unsigned int nr_pids;
	struct pid *pids[PMUSAMPLE_MAX_FILTER_IDS];
};

struct pms_action *pms_action_alloc(u32 id);
struct pms_action *pms_action_get(struct pms_action *action);
void pms_action_put(struct pms_action *action);
int pms_action_add_task(struct pms_action *action, enum pmusample_filter_kind kind, u32 id,
			struct netlink_ext_ack *extack);
int pms_action_set_cgroup(struct pms_action *action, const char *path,
			  struct netlink_ext_ack *extack);
int pms_action_set_signal(struct pms_action *action, u32 signal, struct netlink_ext_ack *extack);
int pms_action_check(const struct pms_action *action, struct netlink_ext_ack *extack);

/* Whether its samples tell of threads that its filter does not pass, which then need names too. */
static inline bool pms_action_samples_others(const struct pms_action *action)
{
	return action->record.samplers & PMUSAMPLE_SAMPLER(WAKER);
}

#endif /* PMS_ACTION_H */
