/* SPDX-License-Identifier: GPL-2.0-only */
/* The list of threads for one pass of the wall trigger. Context: its kernel thread. */
#ifndef PMS_ROSTER_H
#define PMS_ROSTER_H

#include "config/filter.h"

/**
 * struct pms_roster_entry - one thread
 * @task: holds a reference, which the pass must drop
 * @tid: its id
 * @state: its state in its last full sample
 * @start_time: tells it from an earlier thread of the same id
 * @sampled_at: the time of that sample, or 0 if it cannot be repeated
 * @switches: how many it had made by then
 * @cgroups: where it was then, only for comparing
 *
 * The fields about the last sample are the pass's, and are carried to the next roster.
 */
struct pms_roster_entry {
	struct task_struct *task;
	pid_t tid;
	u8 state;
	u64 start_time;
	u64 sampled_at;
	unsigned long switches;
	const void *cgroups;
};

/* In order of tid. */
struct pms_roster_list {
	struct pms_roster_entry *entries;
	unsigned int count;
	unsigned int room;
};

/**
 * struct pms_roster - the threads of this pass and the last; zero it, and set @memory
 * @memory: who pays for the lists
 * @now: this pass's
 * @last: the last one's
 * @cursor: the first entry of @last that may yet be met
 * @next_tid: where the search goes on
 * @filtered: threads that the filter has rejected
 * @unlisted: threads that there was no memory to list
 */
struct pms_roster {
	struct pms_memory *memory;
	struct pms_roster_list now;
	struct pms_roster_list last;
	unsigned int cursor;
	pid_t next_tid;
	unsigned int filtered;
	unsigned int unlisted;
};

void pms_roster_begin(struct pms_roster *roster);
bool pms_roster_extend(struct pms_roster *roster, const struct pms_filter *filter,
		       const struct task_struct *except);
void pms_roster_destroy(struct pms_roster *roster);

#endif /* PMS_ROSTER_H */
