/* SPDX-License-Identifier: GPL-2.0-only */
/* A trigger's configuration. How each kind works is in triggers/. */
#ifndef PMS_TRIGGER_H
#define PMS_TRIGGER_H

#include <linux/kref.h>

#include "config/action.h"
#include "config/event.h"

struct pms_trigger_kind;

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
int pms_trigger_check_period(const struct pms_trigger *trigger, u64 least,
			     struct netlink_ext_ack *extack);

#endif /* PMS_TRIGGER_H */
