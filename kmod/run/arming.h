/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts and stops a run's triggers and counters, and keeps them armed on the CPUs that are online. */
#ifndef PMS_ARMING_H
#define PMS_ARMING_H

#include "config/config.h"
#include "names/lifecycle.h"
#include "sample/sites.h"

/**
 * struct pms_arming - the state of a run's triggers
 * @config: the triggers
 * @sites: their sites, and the counters that only count
 * @lifecycle: where CPUs' comings and goings, and errors, are recorded
 * @states: indexed by trigger id minus one: what its kind's start() returned
 * @lock: the arming lock. It protects @armed, and each site's counter, events and error
 * @armed: CPUs are armed as they come online
 * @hotplug: in the hotplug state, while @armed
 * @work: arms the @stale CPUs
 * @online: the CPUs that are online, and not on their way offline
 * @stale: those that have come or gone since they were armed
 */
struct pms_arming {
	const struct pms_config *config;
	struct pms_sites *sites;
	struct pms_lifecycle *lifecycle;
	void *states[PMUSAMPLE_MAX_TRIGGERS];
	struct mutex lock; /* see above */
	bool armed;
	struct hlist_node hotplug;
	struct work_struct work;
	struct cpumask online;
	struct cpumask stale;
};

/* Context: may sleep, outside CPU hotplug. */
int pms_arming_register_hotplug(void);
void pms_arming_unregister_hotplug(void);

void pms_arming_init(struct pms_arming *arming, const struct pms_config *config,
		     struct pms_sites *sites, struct pms_lifecycle *lifecycle);
int pms_arming_start(struct pms_arming *arming, struct netlink_ext_ack *extack);
void pms_arming_stop(struct pms_arming *arming);
void pms_arming_finish(struct pms_arming *arming);

void pms_arming_check(struct pms_arming *arming);
void pms_arming_refresh(struct pms_arming *arming, struct pms_site *site);

#endif /* PMS_ARMING_H */
