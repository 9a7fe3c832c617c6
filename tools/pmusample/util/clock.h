/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UTIL_CLOCK_H
#define UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "util/util.h"

/* Nanoseconds on CLOCK_MONOTONIC, the clock of the stream's times. */
static inline uint64_t monotonic_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* What must be added to a time on that clock to give CLOCK_REALTIME, until someone sets the latter. */
static inline int64_t realtime_offset(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (int64_t)(now.tv_sec * NSEC_PER_SEC + now.tv_nsec - monotonic_now());
}

#endif
