/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A run: a session from one start to the next stop, and its records until they
 * have been read.
 *
 * Locks nest in this order: a reader's lock, the table of sessions, a session's
 * lock, a run's arm_lock, cpus_read_lock(), a run's lock. No writer of a ring
 * takes any, and only a reader's lock is held across a copy to userspace.
 */
#ifndef PMS_RUN_H
#define PMS_RUN_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#include "base/memory.h"
#include "config/trigger.h"
#include "names/census.h"
#include "names/modules.h"
#include "ring/merge.h"
#include "sample/site.h"

struct pms_session;

/**
 * struct pms_config - what a session is set up to do
 * @actions: by id, less one
 * @triggers: likewise
 */
struct pms_config {
	struct pms_action *actions[PMUSAMPLE_MAX_ACTIONS];
	struct pms_trigger *triggers[PMUSAMPLE_MAX_TRIGGERS];
};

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
 * struct pms_run - one run
 * @config: a copy of the session's
 * @rings: by CPU
 * @nr_sites: in each ring
 * @ring_size: bytes in a lane for samples
 * @max_record: bytes in the longest record
 * @flight: it is a flight recorder
 * @follows_all: names are needed for every process, not only those in @filters
 * @filters: by action id, less one; blank for an action that nothing uses
 * @nr_filters: up to the last in use
 * @counting: the counters that only count, or NULL
 * @header: for its streams
 * @active: triggers may fire, and marks be made
 * @stopped: no writer is left, and @stop_time is set
 * @stop_time: see @stopped
 * @frozen_at: when an action froze the rings, or 0
 * @stream_begin: samples up to this time are not in the stream being written
 * @ready: a waiting reader should begin a round
 * @worker_kicked: a writer has asked for @worker
 * @lifecycle_lost: records, in all
 * @lifecycle_noted: of those, noted in a ring; while they differ, all are dropped
 * @ref: held by its session and by each stream
 * @memory: who pays for what it allocates
 * @session: until the run has stopped
 * @worker: wakes the reader, folds the census, and looks for errors
 * @told_frozen: what the worker last told of @frozen_at
 * @room_wait: wall triggers wait here for the reader
 * @threads: the probes of threads.c
 * @maps: those of maps.c
 * @scan: the state that has yet to be sent
 * @unsent: the processes whose maps could not be had at the start
 * @unsent_until: when the worker had sent them all, or U64_MAX
 * @arm_lock: serialises arming, and protects the sites' counters
 * @states: by trigger id, less one: from its kind's start()
 * @hotplug: the state of hotplug.c
 * @lock: protects the rest, and the readers' side of the lanes
 * @merge: of all lanes, or in a flight recorder of the lifecycle lanes
 * @census: as of the oldest record that is left
 * @modules: the state of modules.c
 * @folded_until: the time of the last record folded without a reader
 * @tallies: for each site, what streams have carried so far
 * @lifecycle_told: the lost lifecycle records that they have told of
 * @streams: how many consuming streams have begun
 * @reading: one is open
 * @drained: one has reached the summary, or the stopped flight recorder was dumped
 */
struct pms_run {
	struct pms_config config;
	struct pms_ring **rings;
	unsigned int nr_sites;
	u32 ring_size;
	u32 max_record;
	bool flight;
	bool follows_all;
	struct pms_filter filters[PMUSAMPLE_MAX_ACTIONS];
	unsigned int nr_filters;
	struct pms_counting *counting;
	struct pmusample_header_record header;

	bool active;
	bool stopped;
	u64 stop_time;
	u64 frozen_at;
	u64 stream_begin;

	bool ready ____cacheline_aligned;
	bool worker_kicked;
	atomic64_t lifecycle_lost;
	u64 lifecycle_noted;

	struct kref ref ____cacheline_aligned;
	struct pms_memory memory;
	struct pms_session *session;
	struct delayed_work worker;
	u64 told_frozen;
	struct wait_queue_head room_wait;
	struct pms_threads *threads;
	struct pms_maps *maps;
	struct pms_scan *scan;
	unsigned int unsent;
	u64 unsent_until;

	struct mutex arm_lock; /* see above */
	void *states[PMUSAMPLE_MAX_TRIGGERS];
	struct pms_hotplug *hotplug;

	struct mutex lock; /* see above */
	struct pms_merge merge;
	struct pms_census census;
	struct pms_modules modules;
	u64 folded_until;
	struct pms_tally *tallies;
	u64 lifecycle_told;
	unsigned int streams;
	bool reading;
	bool drained;
};

/* The clock of every record. Context: any. It can step back a little. */
static inline u64 pms_now(void)
{
	return ktime_get_mono_fast_ns();
}

static inline struct pms_site *pms_run_site(const struct pms_run *run, unsigned int cpu,
					    unsigned int trigger_id)
{
	return &run->rings[cpu]->sites[trigger_id - 1];
}

/* Once true, the rings, the books and stop_time are final. */
static inline bool pms_run_stopped(const struct pms_run *run)
{
	return smp_load_acquire(&run->stopped); /* pairs with pms_run_stop() */
}

struct pms_site *pms_run_next_site(const struct pms_run *run, unsigned int *index);

/* Visit each site that has a trigger; @index is its place among all sites. */
#define pms_for_each_site(site, index, run) \
	for ((index) = 0; ((site) = pms_run_next_site(run, &(index))); (index)++)

void pms_config_clear(struct pms_config *config);
const struct pms_trigger *pms_config_next_trigger(const struct pms_config *config,
						  unsigned int *index);

/* Visit each trigger; @index is its id, less one. */
#define pms_for_each_trigger(trigger, index, config) \
	for ((index) = 0; ((trigger) = pms_config_next_trigger(config, &(index))); (index)++)

struct pms_run *pms_run_start(struct pms_session *session, const struct pms_config *config,
			      const struct pms_run_options *options,
			      struct netlink_ext_ack *extack);
void pms_run_stop(struct pms_run *run);
struct pms_run *pms_run_get(struct pms_run *run);
void pms_run_put(struct pms_run *run);
bool pms_run_thaw(struct pms_run *run);
bool pms_run_unread(const struct pms_run *run);

#endif /* PMS_RUN_H */
