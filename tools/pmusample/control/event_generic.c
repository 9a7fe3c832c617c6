// SPDX-License-Identifier: GPL-2.0-only
/* The names that are the same on every machine. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "control/event_source.h"
#include "format/triggers.h"
#include "util/util.h"

#define HARDWARE(config)	EVENT_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config)	EVENT_SOFTWARE, PERF_COUNT_SW_##config

static const struct generic {
	enum event_class class;
	unsigned int number;
	const char *names[2];
} generics[] = {
	{ HARDWARE(CPU_CYCLES), { "cycles", "cpu-cycles" } },
	{ HARDWARE(INSTRUCTIONS), { "instructions" } },
	{ HARDWARE(CACHE_REFERENCES), { "cache-references" } },
	{ HARDWARE(CACHE_MISSES), { "cache-misses" } },
	{ HARDWARE(BRANCH_INSTRUCTIONS), { "branches", "branch-instructions" } },
	{ HARDWARE(BRANCH_MISSES), { "branch-misses" } },
	{ HARDWARE(BUS_CYCLES), { "bus-cycles" } },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), { "stalled-cycles-frontend", "idle-cycles-frontend" } },
	{ HARDWARE(STALLED_CYCLES_BACKEND), { "stalled-cycles-backend", "idle-cycles-backend" } },
	{ HARDWARE(REF_CPU_CYCLES), { "ref-cycles" } },
	{ SOFTWARE(CPU_CLOCK), { "cpu-clock" } },
	{ SOFTWARE(TASK_CLOCK), { "task-clock" } },
	{ SOFTWARE(PAGE_FAULTS), { "page-faults", "faults" } },
	{ SOFTWARE(PAGE_FAULTS_MIN), { "minor-faults" } },
	{ SOFTWARE(PAGE_FAULTS_MAJ), { "major-faults" } },
	{ SOFTWARE(CONTEXT_SWITCHES), { "context-switches", "cs" } },
	{ SOFTWARE(CPU_MIGRATIONS), { "cpu-migrations", "migrations" } },
	{ SOFTWARE(ALIGNMENT_FAULTS), { "alignment-faults" } },
	{ SOFTWARE(EMULATION_FAULTS), { "emulation-faults" } },
	{ SOFTWARE(CGROUP_SWITCHES), { "cgroup-switches" } },
};

static const char *const caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = "L1-dcache",
	[PERF_COUNT_HW_CACHE_L1I] = "L1-icache",
	[PERF_COUNT_HW_CACHE_LL] = "LLC",
	[PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
	[PERF_COUNT_HW_CACHE_ITLB] = "iTLB",
	[PERF_COUNT_HW_CACHE_BPU] = "branch",
	[PERF_COUNT_HW_CACHE_NODE] = "node",
};

/* By operation, then by result. */
static const char *const accesses[] = {
	"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses"
};

#define CACHE_EVENTS	(ARRAY_SIZE(caches) * ARRAY_SIZE(accesses))
#define CACHE_NAME_SIZE	32

/* Names the cache event with this index, and returns its config. */
static uint64_t cache_event(size_t index, char name[CACHE_NAME_SIZE])
{
	size_t cache = index / ARRAY_SIZE(accesses), access = index % ARRAY_SIZE(accesses);

	snprintf(name, CACHE_NAME_SIZE, "%s-%s", caches[cache], accesses[access]);
	return cache | (access / 2) << 8 | (access % 2) << 16;
}

static bool adopt(char *name, const char *known)
{
	if (!known || strcasecmp(name, known))
		return false;
	memcpy(name, known, strlen(known) + 1);
	return true;
}

/* Every kind of trigger after the counter is an event of the module's own. */
#define FIRST_OWN_KIND	(PMUSAMPLE_KIND_COUNTER + 1)

bool generic_find(char *name, uint32_t *kind, struct encoding *encoding)
{
	char known[CACHE_NAME_SIZE];

	for (const struct generic *row = generics; row < generics + ARRAY_SIZE(generics); row++) {
		if (!adopt(name, row->names[0]) && !adopt(name, row->names[1]))
			continue;
		*kind = PMUSAMPLE_KIND_COUNTER;
		encoding->type = row->class == EVENT_HARDWARE ? PERF_TYPE_HARDWARE :
								PERF_TYPE_SOFTWARE;
		encoding->config[0] = row->number;
		return true;
	}
	for (unsigned int own = FIRST_OWN_KIND; trigger_kind(own)->name; own++) {
		if (!adopt(name, trigger_kind(own)->name))
			continue;
		*kind = own;
		encoding->type = PERF_TYPE_SOFTWARE;
		encoding->config[0] = own;
		return true;
	}
	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		uint64_t config = cache_event(i, known);

		if (!adopt(name, known))
			continue;
		*kind = PMUSAMPLE_KIND_COUNTER;
		encoding->type = PERF_TYPE_HW_CACHE;
		encoding->config[0] = config;
		return true;
	}
	return false;
}

void generic_for_each(enum event_class class, event_visitor *visit, void *data)
{
	char name[CACHE_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(generics); i++)
		if (generics[i].class == class)
			visit(generics[i].names[0], data);
	for (unsigned int own = FIRST_OWN_KIND; class == EVENT_MODULE && trigger_kind(own)->name; own++)
		visit(trigger_kind(own)->name, data);
	for (size_t i = 0; class == EVENT_CACHE && i < CACHE_EVENTS; i++) {
		cache_event(i, name);
		visit(name, data);
	}
}
