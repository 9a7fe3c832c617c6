/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ANALYSIS_PROFILE_EVENTS_H
#define ANALYSIS_PROFILE_EVENTS_H

#include <stdbool.h>

/* By any spelling of the event's name, as in "cycles:u" or "armv8_pmuv3/cpu_cycles/". */
bool event_name_is_cycles(const char *name);
bool event_name_is_instructions(const char *name);

/* Whether two names are of one event, whatever rates they have as terms. */
bool event_names_match(const char *a, const char *b);

#endif
