/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a run's triggers and counters armed on the CPUs that are online. */
#ifndef PMS_HOTPLUG_H
#define PMS_HOTPLUG_H

#include "run/run.h"

int pms_hotplug_init(void);
void pms_hotplug_exit(void);

int pms_hotplug_attach(struct pms_run *run);
int pms_hotplug_arm(struct pms_run *run, struct netlink_ext_ack *extack);
void pms_hotplug_disarm(struct pms_run *run);
void pms_hotplug_detach(struct pms_run *run);

void pms_hotplug_check(struct pms_run *run);
void pms_hotplug_refresh(struct pms_site *site);

#endif /* PMS_HOTPLUG_H */
