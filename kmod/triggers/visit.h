/* SPDX-License-Identifier: GPL-2.0-only */
/* What the wall trigger's passes (wall.c) and their visits to each thread (visit.c) share. */
#ifndef PMS_VISIT_H
#define PMS_VISIT_H

#include <linux/hrtimer.h>

#include "sample/sites.h"
#include "triggers/roster.h"

/**
 * struct pms_wall - one wall trigger in a run
 * @rings: the run's
 * @sites: the trigger's
 * @trigger: the trigger
 * @repeats: a thread that has not run gets repeats of its last sample
 * @thread: makes the passes
 * @timer: wakes it
 * @ticked: @timer has fired
 * @preempted: the thread that @timer has sampled, only for comparing
 * @pass_time: the time of this pass's tick
 * @ticks: how many this pass stands for
 * @charged_until: the budget has been charged for the work up to this time
 * @mm: whose memory @thread is using, or NULL
 * @deadline: set by a stop; threads that have not been visited by then are lost
 * @gave_up: that time has come, or no reader makes room
 * @give_up_reason: for the books
 * @unfinished_lane: holds the last sample that has to wait for an unwind table; or NULL
 * @unfinished_at: where that sample is in it
 * @roster: the threads of this pass
 */
struct pms_wall {
	struct pms_rings *rings;
	struct pms_site __percpu *sites;
	const struct pms_trigger *trigger;
	bool repeats;
	struct task_struct *thread;
	struct hrtimer timer;
	bool ticked;
	const struct task_struct *preempted;
	u64 pass_time;
	u64 ticks;
	u64 charged_until;
	struct mm_struct *mm;
	u64 deadline;
	bool gave_up;
	enum pmusample_lost_reason give_up_reason;
	const struct pms_lane *unfinished_lane;
	unsigned long unfinished_at;
	struct pms_roster roster;
};

/* Context: a hard interrupt. */
bool pms_wall_sample_interrupted(struct pms_wall *wall, struct pt_regs *regs);

/* Context: the wall trigger's thread. */
void pms_wall_put_mm(struct pms_wall *wall);
void pms_wall_keep_budget(struct pms_wall *wall);
void pms_wall_lose(struct pms_wall *wall, enum pmusample_lost_reason reason);
void pms_wall_visit(struct pms_wall *wall, struct pms_roster_entry *threads, unsigned int count);

#endif /* PMS_VISIT_H */
