/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's counters that only count. A run with none passes NULL. */
#ifndef PMS_COUNTING_H
#define PMS_COUNTING_H

#include "run/run.h"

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

/* Context: may sleep. */
int pms_counting_init(struct pms_run *run, const struct pms_run_options *options, bool by_thread);
int pms_counting_start(struct pms_counting *counting);
void pms_counting_stop(struct pms_counting *counting);
void pms_counting_finish(struct pms_counting *counting);
void pms_counting_free(struct pms_counting *counting);
bool pms_counting_read(struct pms_counting *counting, unsigned int index, unsigned int cpu,
		       struct pms_reading *reading);

/* Context: under the run's arm_lock. */
int pms_counting_arm(struct pms_counting *counting, unsigned int cpu,
		     struct netlink_ext_ack *extack);
void pms_counting_disarm(struct pms_counting *counting, unsigned int cpu);
void pms_counting_check(struct pms_counting *counting);

/* Context: not NMI. */
void pms_counting_settle(struct pms_counting *counting);

/* Context: any; the last two with interrupts off. */
unsigned int pms_counting_count(const struct pms_counting *counting);
const struct pms_event *pms_counting_event(const struct pms_counting *counting, unsigned int index);
u16 pms_counting_cpu_totals(struct pms_counting *counting, u64 *values);
u16 pms_counting_thread_totals(struct pms_counting *counting, u64 *values);

#endif /* PMS_COUNTING_H */
