/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ANALYSIS_OUTPUT_CLOCK_H
#define ANALYSIS_OUTPUT_CLOCK_H

#include <time.h>

#include "util/units.h"
#include "util/util.h"

#define CLOCK_IN_FULL "%F %T%z"

/* A time on CLOCK_REALTIME, in the local zone. @format is strftime()'s. */
__attribute__((format(strftime, 2, 0)))
static inline struct quantity format_clock(int64_t realtime, const char *format)
{
	struct quantity result = {};
	struct tm local;

	strftime(result.text, sizeof(result.text), format,
		 localtime_r(&(time_t){ realtime / (int64_t)NSEC_PER_SEC }, &local));
	return result;
}

#endif
