/* SPDX-License-Identifier: GPL-2.0-only */
/* Self-monitoring: an action that signals the thread that it sampled. */
#ifndef PMS_SIGNAL_H
#define PMS_SIGNAL_H

#include "sample/site.h"

void pms_signal_init(struct pms_ring *ring);
void pms_signal_queue(struct pms_ring *ring, const struct pms_action *action);

#endif /* PMS_SIGNAL_H */
