/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as perf spells them, resolved to what the module takes. */
#ifndef CONTROL_EVENT_H
#define CONTROL_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "control/cpus.h"
#include "pmusample.h"

struct encoding {
	uint32_t type;
	uint64_t config[3];
	char cpus[CPUS_TEXT_SIZE];	/* empty for every CPU */
};

/**
 * struct event - what a trigger fires on, or a counter counts
 * @name: as typed, but for case and spaces; or its name= term
 * @kind: &enum pmusample_trigger_kind
 * @flags: PMUSAMPLE_EVENT_*
 * @unit: &enum pmusample_unit
 * @period: or 0
 * @frequency: or 0
 * @partial: the name is unknown to some of this machine's kinds of core
 * @unchecked: the name is in perf's spelling, but on a CPU for which libpfm's encodings
 *	have not been compared with perf's
 * @encoding_count: how many of @encodings
 * @encodings: one, or one for each kind of core
 */
struct event {
	char name[PMUSAMPLE_EVENT_NAME_SIZE];
	uint32_t kind;
	uint32_t flags;
	uint32_t unit;
	uint64_t period;
	uint64_t frequency;
	bool partial;
	bool unchecked;
	unsigned int encoding_count;
	struct encoding encodings[PMUSAMPLE_MAX_ENCODINGS];
};

/* Where sysfs is. Tests point it at a tree of their own. */
extern const char *event_sysfs;

/* As list_next(), but a comma between slashes belongs to its event. */
char *event_list_next(char **list);
int event_parse(const char *text, struct event *event);
/* A number of events, or for a clock a time. */
int event_parse_period(const struct event *event, const char *text, uint64_t *period);
/* Give it the usual rate of its kind, if it has none. */
void event_default_rate(struct event *event);
bool event_is_hardware(const struct event *event);
bool event_is_tracepoint(const struct event *event);
/* The file "format" of the tracepoint that has this id, and probably this name; or NULL. */
FILE *tracepoint_open_format(const char *name, unsigned int id);
/* Whether the machine has several kinds of core. */
bool event_machine_is_hybrid(void);

enum event_class {
	EVENT_HARDWARE,
	EVENT_CACHE,
	EVENT_PMU,
	EVENT_VENDOR,
	EVENT_SOFTWARE,
	EVENT_MODULE,
	EVENT_TRACEPOINT,
	EVENT_CLASSES
};

typedef void event_visitor(const char *name, void *data);

/* Every name of a class, whether or not the machine can open it. */
int event_for_each(enum event_class class, event_visitor *visit, void *data);

#endif
