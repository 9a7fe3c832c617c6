/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A run: a session from one start to the next stop, and its records until they
 * have been read.
 *
 * Locks nest in this order: a reader's lock, the table of sessions, a session's lock,
 * the arming lock, the counting lock, cpus_read_lock(), the rings' lock. No writer of a
 * ring takes any, and only a reader's lock is held across a copy to userspace or a file.
 */
#ifndef PMS_RUN_H
#define PMS_RUN_H

#include <linux/kref.h>

#include "count/counting.h"
#include "run/worker.h"
#include "sample/books.h"

/**
 * struct pms_run_options - what is chosen at each start
 * @ring_size: bytes in a lane for samples
 * @flags: PMUSAMPLE_START_*
 * @counting_action: the id of the action whose filter selects for the counters, or 0
 * @nr_counters: of @counters
 * @counters: those that only count
 */
struct pms_run_options {
	u32 ring_size;
	u32 flags;
	u32 counting_action;
	unsigned int nr_counters;
	struct pms_event *counters;
};

/**
 * struct pms_run_owner - what a run needs to know of its session
 * @name: for the header; %PMUSAMPLE_SESSION_NAME_SIZE bytes
 * @frozen: called when the rings have frozen; it may sleep, and is not called after the stop
 * @data: its argument
 */
struct pms_run_owner {
	const char *name;
	void (*frozen)(void *data);
	void *data;
};

/**
 * struct pms_run - one run
 * @ref: held by its session and by each stream
 * @memory: who pays for what it allocates
 * @config: a copy of the session's
 * @filters: which tasks each action passes
 * @rings: where records go
 * @names: threads, maps and modules
 * @unwinder: for the actions that walk by tables, or NULL
 * @counting: the counters that only count, or NULL
 * @sites: each trigger on each CPU
 * @books: what became of their firings
 * @arming: the state of the triggers
 * @worker: the housekeeping
 * @reserve: memory that is held for the triggers until the launch, or NULL
 * @header: for its streams
 * @streams: how many consuming streams have begun; under the rings' lock
 * @drained: one has reached the summary, or the stopped flight recorder was dumped
 */
struct pms_run {
	struct kref ref;
	struct pms_memory memory;
	struct pms_config config;
	struct pms_filters filters;
	struct pms_rings rings;
	struct pms_names names;
	struct pms_unwinder *unwinder;
	struct pms_counting *counting;
	struct pms_sites sites;
	struct pms_books books;
	struct pms_arming arming;
	struct pms_worker worker;
	void *reserve;
	struct pmusample_header_record header;
	unsigned int streams;
	bool drained;
};

/* Context: may sleep. */
struct pms_run *pms_run_prepare(const struct pms_config *config, const struct pms_run_options *options,
				const struct pms_run_owner *owner, struct netlink_ext_ack *extack);
int pms_run_launch(struct pms_run *run, struct netlink_ext_ack *extack);
void pms_run_stop(struct pms_run *run);
struct pms_run *pms_run_get(struct pms_run *run);
void pms_run_put(struct pms_run *run);
bool pms_run_unread(const struct pms_run *run);

#endif /* PMS_RUN_H */
