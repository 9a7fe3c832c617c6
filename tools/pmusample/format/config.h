/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_CONFIG_H
#define FORMAT_CONFIG_H

#include <stdint.h>

#include "pmusample.h"

/*
 * A stream's header and configuration, complete once any other record has been read.
 * Strings end with a NUL. Actions and triggers are indexed by id; an unused one has id 0.
 */
struct trace_config {
	struct pmusample_header_record header;
	struct pmusample_action_record actions[PMUSAMPLE_MAX_ACTIONS + 1];
	struct pmusample_trigger_record triggers[PMUSAMPLE_MAX_TRIGGERS + 1];
	struct pmusample_counter_record counters[PMUSAMPLE_MAX_COUNTERS];
	unsigned int counter_count;
};

/* A time on CLOCK_MONOTONIC, as nanoseconds since the run's start. */
static inline int64_t trace_time(const struct trace_config *config, uint64_t time)
{
	return (int64_t)(time - config->header.record.time);
}

#endif
