/* SPDX-License-Identifier: GPL-2.0-only */
/* A range of time as --time takes it: each end is a time since the run's start, or a clock time. */
#ifndef ANALYSIS_CMD_MOMENT_H
#define ANALYSIS_CMD_MOMENT_H

#include "analysis/profile/selection.h"

/* A clock time, on CLOCK_REALTIME. One without a date is kept as text until the trace is known. */
struct moment {
	bool is_clock;
	int64_t realtime;
	const char *time_of_day;
};

/* The current option's argument. What is no clock time goes straight to @selection. */
void moments_parse(struct moment range[2], struct selection *selection, char *text);
/* Put the clock times in @selection. It exits if they are outside the trace. */
void moments_settle(const struct moment range[2], struct selection *selection,
		    const struct trace_span *span);

#endif
