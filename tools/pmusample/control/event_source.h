/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the parser of events finds names: built in, in sysfs and in tracefs. */
#ifndef CONTROL_EVENT_SOURCE_H
#define CONTROL_EVENT_SOURCE_H

#include <limits.h>

#include "control/event.h"

/* Looks @name up without regard to case, and corrects its case in place. */
bool generic_find(char *name, uint32_t *kind, struct encoding *encoding);
void generic_for_each(enum event_class class, event_visitor *visit, void *data);

struct pmu {
	char name[NAME_MAX + 1];
	uint32_t type;
	char cpus[CPUS_TEXT_SIZE];	/* empty if it is the only core PMU */
};

struct pmus {
	unsigned int count;
	struct pmu core[PMUSAMPLE_MAX_ENCODINGS];
};

int pmu_find_cores(struct pmus *pmus);
bool pmu_exists(const char *name);
/* Each returns 1 if the PMU knows @name, and corrects its case; else 0 or an error. */
int pmu_apply_event(const struct pmu *pmu, char *name, struct encoding *encoding);
int pmu_apply_field(const struct pmu *pmu, char *name, const char *value,
		    struct encoding *encoding);
/* The names in one of its folders, "events" or "format", in order. */
void pmu_for_each(const struct pmu *pmu, const char *folder, event_visitor *visit, void *data);

/* Whether tracefs has the system that @name begins with, in exactly that case. */
bool tracepoint_has_system(const char *name);
int tracepoint_find(char *name, struct encoding *encoding);
int tracepoint_for_each(event_visitor *visit, void *data);

/* An event_visitor whose data is a struct suggestion. */
void event_suggest(const char *name, void *suggestion);

#endif
