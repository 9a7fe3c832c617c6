/* SPDX-License-Identifier: GPL-2.0-only */
/* The clock of every record. */
#ifndef PMS_CLOCK_H
#define PMS_CLOCK_H

#include <linux/timekeeping.h>

/* Nanoseconds of CLOCK_MONOTONIC. It can step back a little. Context: any. */
static inline u64 pms_now(void)
{
	return ktime_get_mono_fast_ns();
}

#endif /* PMS_CLOCK_H */
