/* SPDX-License-Identifier: GPL-2.0-only */
/* When a timer or wall trigger fires. Every CPU works out the same moments. */
#ifndef PMS_TICK_H
#define PMS_TICK_H

#include "config/trigger.h"

u64 pms_tick_next(const struct pms_trigger *trigger, u64 origin, u64 *tick, u64 after);

#endif /* PMS_TICK_H */
