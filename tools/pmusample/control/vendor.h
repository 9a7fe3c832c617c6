/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that the CPU's vendor names, from libpfm. There are two spellings:
 *
 *	perf's		event[.umask]
 *	libpfm's	[MODEL::]EVENT[:UMASK]...[:ATTRIBUTE[=VALUE]]...
 *
 * The first call of any of these functions loads the library.
 */
#ifndef CONTROL_VENDOR_H
#define CONTROL_VENDOR_H

#include "control/event_source.h"

/**
 * struct vendor_event - a name's meaning on one PMU
 * @config: as in &struct encoding
 * @flags: PMUSAMPLE_EVENT_*, from libpfm's attributes u and k
 * @unchecked: as in &struct event
 */
struct vendor_event {
	uint64_t config[3];
	uint32_t flags;
	bool unchecked;
};

#ifndef THIN

/* Why no vendor names work here, or NULL if some do. */
const char *vendor_absence(void);
/* Whether @name, up to its first colon, is an event of libpfm's for this CPU. */
bool vendor_has_event(const char *name);
/*
 * Returns 1 if @pmu has the event, else 0 or an error. @pmu is NULL on a machine with none.
 * A name in perf's spelling is put in lower case.
 */
int vendor_find(const struct pmu *pmu, char *name, struct vendor_event *event);
/* Every name in perf's spelling, in order. Some need more unit masks or attributes. */
void vendor_for_each(event_visitor *visit, void *data);

#else /* THIN */

static inline const char *vendor_absence(void)
{
	return "this thin build has no vendor event names";
}

static inline bool vendor_has_event(const char *name)
{
	return false;
}

static inline int vendor_find(const struct pmu *pmu, char *name, struct vendor_event *event)
{
	return 0;
}

static inline void vendor_for_each(event_visitor *visit, void *data)
{
}

#endif /* THIN */

#endif
