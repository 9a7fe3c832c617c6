/* SPDX-License-Identifier: GPL-2.0-only */
/* A trigger: what fires. Each kind has its file in triggers/. */
#ifndef PMS_TRIGGER_H
#define PMS_TRIGGER_H

#include <linux/kref.h>

#include "config/action.h"
#include "config/event.h"

struct pms_run;
struct pms_site;
struct pms_trigger;

/**
 * struct pms_trigger_kind - how one kind of trigger works
 * @refused_samplers: those that cannot work with it
 * @min_period: in nanoseconds, for a kind whose period is a time
 * @ticks: it fires at a rate, and so takes a frequency and jitter
 * @signals: its action may send a signal
 * @check: whether it can run with this action on this machine
 * @start: set up what serves all CPUs; return it, or an ERR_PTR()
 * @stop: undo @start; firings may be under way until an RCU grace period ends
 * @finish: after that grace period, settle the books and free what @start made
 * @arm: make it fire on one CPU, which is online or just was
 * @disarm: undo @arm, whether or not that was called or succeeded
 * @status: called five times a second; a negative errno if it is armed and yet cannot fire
 * @refresh: bring the site's count of events up to date
 *
 * Each function is optional and may sleep. The last four hold the run's arm_lock.
 */
struct pms_trigger_kind {
	u64 refused_samplers;
	u64 min_period;
	bool ticks;
	bool signals;
	int (*check)(const struct pms_trigger *trigger, const struct pms_action *action,
		     struct netlink_ext_ack *extack);
	void *(*start)(struct pms_run *run, const struct pms_trigger *trigger);
	void (*stop)(void *state);
	void (*finish)(void *state);
	int (*arm)(struct pms_site *site);
	void (*disarm)(struct pms_site *site);
	int (*status)(struct pms_site *site);
	void (*refresh)(struct pms_site *site);
};

extern const struct pms_trigger_kind pms_counter_kind, pms_timer_kind, pms_wall_kind,
	pms_wait_kind, pms_mark_kind;

/**
 * struct pms_trigger - a trigger's configuration
 * @record: as the stream shows it
 * @ref: held by its session and by each run that uses it
 * @kind: how it works
 * @period: as asked for, or as follows from the frequency of a kind that ticks
 * @some_cpus: the user chose @cpus
 * @cpus: where it fires
 * @event: what it counts, and its name
 *
 * It never changes once a session holds it.
 */
struct pms_trigger {
	struct pmusample_trigger_record record;
	struct kref ref;
	const struct pms_trigger_kind *kind;
	u64 period;
	bool some_cpus;
	struct cpumask cpus;
	struct pms_event event;
};

struct pms_trigger *pms_trigger_alloc(void);
struct pms_trigger *pms_trigger_get(struct pms_trigger *trigger);
void pms_trigger_put(struct pms_trigger *trigger);
int pms_trigger_complete(struct pms_trigger *trigger, struct netlink_ext_ack *extack);
int pms_trigger_check(const struct pms_trigger *trigger, const struct pms_action *action,
		      struct netlink_ext_ack *extack);
int pms_trigger_check_period(const struct pms_trigger *trigger, u64 least,
			     struct netlink_ext_ack *extack);

#endif /* PMS_TRIGGER_H */
