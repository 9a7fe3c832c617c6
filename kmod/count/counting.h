/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's counters that only count, and fire nothing. A run with none passes NULL. */
#ifndef PMS_COUNTING_H
#define PMS_COUNTING_H

#include "config/event.h"
#include "config/filter.h"
#include "names/lifecycle.h"

/**
 * struct pms_reading - one counter on one CPU
 * @value: its total
 * @matched: the part of it that passed the filter
 * @enabled: for how long it was enabled
 * @running: for how long it counted
 * @matched_enabled: for how long tasks that pass the filter ran, if @multiplexed
 * @matched_running: the part of that in which it counted
 * @error: why it does not count, as a positive errno
 * @has_matched: there is a filter
 * @multiplexed: it may have to take turns with other counters
 */
struct pms_reading {
	u64 value;
	u64 matched;
	u64 enabled;
	u64 running;
	u64 matched_enabled;
	u64 matched_running;
	int error;
	bool has_matched;
	bool multiplexed;
};

/**
 * struct pms_counting_options - what to count
 * @events: the events
 * @count: how many, at least one
 * @filter: selects the tasks whose part is kept as well as the total, or NULL
 * @multiplexed: the counters may take turns on the PMU; no sampler may read them then
 * @by_thread: keep each thread's totals too
 */
struct pms_counting_options {
	const struct pms_event *events;
	unsigned int count;
	const struct pms_filter *filter;
	bool multiplexed;
	bool by_thread;
};

struct pms_counting;

/* Context: may sleep. */
struct pms_counting *pms_counting_alloc(const struct pms_counting_options *options,
					struct pms_lifecycle *lifecycle, struct pms_memory *memory);
int pms_counting_start(struct pms_counting *counting);
void pms_counting_stop(struct pms_counting *counting);
void pms_counting_finish(struct pms_counting *counting);
void pms_counting_free(struct pms_counting *counting);
bool pms_counting_read(struct pms_counting *counting, unsigned int index, unsigned int cpu,
		       struct pms_reading *reading);
int pms_counting_arm(struct pms_counting *counting, unsigned int cpu,
		     struct netlink_ext_ack *extack);
void pms_counting_disarm(struct pms_counting *counting, unsigned int cpu);
void pms_counting_check(struct pms_counting *counting);

/* Context: not NMI. */
void pms_counting_settle(void *counting);

/* Context: any; the last two with interrupts off. */
unsigned int pms_counting_count(const struct pms_counting *counting);
const struct pms_event *pms_counting_event(const struct pms_counting *counting, unsigned int index);
u16 pms_counting_cpu_totals(struct pms_counting *counting, u64 *values);
u16 pms_counting_thread_totals(struct pms_counting *counting, u64 *values);

#endif /* PMS_COUNTING_H */
