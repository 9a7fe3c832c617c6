/* SPDX-License-Identifier: GPL-2.0-only */
/* The Firefox Profiler's processed format. It holds every sample, so its memory grows with them. */
#ifndef ANALYSIS_OUTPUT_FIREFOX_H
#define ANALYSIS_OUTPUT_FIREFOX_H

#include <stdio.h>

#include "analysis/profile/selection.h"

struct firefox;

struct firefox *firefox_new(struct trace_reader *reader, const struct selection *selection);
/* Give it every event, and tell it which samples to count. */
void firefox_add(struct firefox *firefox, const struct trace_event *event, bool chosen);
/* Write it, and free it. Errors are left in @out. */
void firefox_finish(struct firefox *firefox, FILE *out, const char *title);

#endif
