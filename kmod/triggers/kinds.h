/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of trigger. Each has a file in this folder, and a row in kinds.c. */
#ifndef PMS_KINDS_H
#define PMS_KINDS_H

#include "config/trigger.h"
#include "sample/sites.h"

/**
 * struct pms_trigger_kind - how one kind of trigger works
 * @offers: the PMS_SAMPLER_NEEDS_* that it can meet; samplers that need more are refused
 * @site_size: of its own struct for each CPU, which begins with a &struct pms_site;
 *	or 0 if it needs no more than that
 * @start_size: the most memory that @start takes, if that is more than a few pages
 * @min_period: in nanoseconds, for a kind whose period is a time
 * @ticks: it fires at a rate, and so takes a frequency and jitter
 * @signals: its action may send a signal
 * @slow_stop: its @stop can take seconds, so the other triggers are stopped first
 * @check: whether it can run with this action on this machine
 * @start: set up what serves all CPUs; return that state, NULL for none, or an ERR_PTR()
 * @stop: undo @start; firings may be under way until an RCU grace period ends
 * @finish: after that grace period, complete the books and free the state
 * @arm: make it fire on one CPU, which is online or just was
 * @disarm: undo @arm, whether or not that was called or succeeded
 * @status: called five times a second; a negative errno if it is armed and yet cannot fire
 * @refresh: bring the site's count of events up to date
 *
 * Each function is optional and may sleep. The last four run under the arming lock.
 */
struct pms_trigger_kind {
	u32 offers;
	size_t site_size;
	size_t start_size;
	u64 min_period;
	bool ticks;
	bool signals;
	bool slow_stop;
	int (*check)(const struct pms_trigger *trigger, const struct pms_action *action,
		     struct netlink_ext_ack *extack);
	void *(*start)(struct pms_sites *sites, const struct pms_trigger *trigger);
	void (*stop)(void *state);
	void (*finish)(void *state);
	int (*arm)(struct pms_site *site);
	void (*disarm)(struct pms_site *site);
	int (*status)(struct pms_site *site);
	void (*refresh)(struct pms_site *site);
};

extern const struct pms_trigger_kind pms_counter_kind, pms_timer_kind, pms_wall_kind, pms_wait_kind,
	pms_mark_kind;

/* Context: may sleep. */
int pms_trigger_complete(struct pms_trigger *trigger, struct netlink_ext_ack *extack);
int pms_trigger_check(const struct pms_trigger *trigger, const struct pms_action *action,
		      struct netlink_ext_ack *extack);

#endif /* PMS_KINDS_H */
