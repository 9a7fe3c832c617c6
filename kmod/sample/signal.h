/* SPDX-License-Identifier: GPL-2.0-only */
/* Self-monitoring: an action that signals the thread that it sampled. */
#ifndef PMS_SIGNAL_H
#define PMS_SIGNAL_H

#include <linux/irq_work.h>

#include "config/action.h"

/**
 * struct pms_signal - one site's signal
 * @work: sends it
 * @action: says which signal, and to which process
 * @task: the thread that it is on its way to, with a reference; or NULL
 */
struct pms_signal {
	struct irq_work work;
	const struct pms_action *action;
	struct task_struct *task;
};

void pms_signal_init(struct pms_signal *signal, const struct pms_action *action);
void pms_signal_queue(struct pms_signal *signal);
void pms_signal_sync(struct pms_signal *signal);

#endif /* PMS_SIGNAL_H */
