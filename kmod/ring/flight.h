/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a flight recorder: rings that overwrite their oldest samples, and can freeze. */
#ifndef PMS_FLIGHT_H
#define PMS_FLIGHT_H

#include <linux/atomic.h>

/**
 * struct pms_flight - a run's flight recorder
 * @enabled: the run is one
 * @frozen_at: when an action froze the rings, or 0
 */
struct pms_flight {
	bool enabled;
	u64 frozen_at;
};

/* When the rings froze, or 0 while they take samples. Context: any, as for all here. */
static inline u64 pms_flight_frozen(const struct pms_flight *flight)
{
	return READ_ONCE(flight->frozen_at);
}

/* False if they were frozen already. */
static inline bool pms_flight_freeze(struct pms_flight *flight, u64 time)
{
	return !cmpxchg(&flight->frozen_at, 0, time);
}

/* False if they were not frozen. */
static inline bool pms_flight_thaw(struct pms_flight *flight)
{
	return xchg(&flight->frozen_at, 0);
}

#endif /* PMS_FLIGHT_H */
