// SPDX-License-Identifier: GPL-2.0-only
/* Starts and stops the sources of names, and folds records into the census if nobody reads. */

#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "base/clock.h"
#include "names/code.h"
#include "names/maps.h"
#include "names/names.h"
#include "names/scan.h"
#include "names/threads.h"

/* At the start, how often to come back for a process that was locked. */
#define INITIAL_RETRIES	20
#define FOLD_BATCH	256

/* Begin a round of the rings' merge, with every record below its horizon complete. */
void pms_names_begin_round(struct pms_names *names)
{
	struct pms_rings *rings = names->lifecycle.rings;
	struct pms_merge *merge = &rings->merge;

	pms_merge_begin(merge, rings->stopped ? U64_MAX :
			       pms_lanes_seal(merge->lanes, merge->count, pms_now()));
	pms_maps_resolve(names);
}

/*
 * Move a batch of the oldest records into the census; false if there are no more.
 * A flight recorder discards any kind of record. Other runs stop at the first record
 * that is not a name, since it must wait for a reader.
 */
static bool fold_batch(struct pms_names *names)
{
	struct pms_rings *rings = names->lifecycle.rings;
	const struct pmusample_record *record;
	unsigned int i;

	for (i = 0; i < FOLD_BATCH; i++) {
		record = pms_merge_peek(&rings->merge);
		if (!record || (!pms_census_apply(&names->census, record) && !rings->flight.enabled))
			return false;
		names->folded_until = record->time;
		pms_merge_consume(&rings->merge, record->length);
	}
	cond_resched();
	return true;
}

/* Before any trigger is armed: move all records into the census. Returns the time that it is of. */
u64 pms_names_fold(struct pms_names *names)
{
	struct pms_rings *rings = names->lifecycle.rings;
	u64 horizon;

	mutex_lock(&rings->lock);
	pms_names_begin_round(names);
	while (fold_batch(names))
		;
	horizon = rings->merge.horizon;
	mutex_unlock(&rings->lock);
	return horizon;
}

/* Keep the lifecycle lanes from filling while there is no reader. */
static void make_room(struct pms_names *names)
{
	struct pms_rings *rings = names->lifecycle.rings;

	mutex_lock(&rings->lock);
	pms_maps_resolve(names);
	if (!rings->reading && !pms_flight_frozen(&rings->flight) &&
	    pms_lifecycle_fuller_than(&names->lifecycle, 4)) {
		pms_names_begin_round(names);
		while (pms_lifecycle_fuller_than(&names->lifecycle, 3) && fold_batch(names))
			;
	}
	mutex_unlock(&rings->lock);
}

/*
 * Fill the census. No trigger is armed yet, so folding can always make room. A process
 * that stays locked is left to the worker, and streams say that they lack its names.
 */
static int fill_census(struct pms_names *names)
{
	unsigned int retries = INITIAL_RETRIES;
	int err;

	pms_scan_request(names);
	do {
		if (fatal_signal_pending(current))
			return -EINTR;
		err = pms_scan_continue(names);
		if (err == -EBUSY)
			fsleep(USEC_PER_MSEC);
		pms_names_fold(names);
	} while (err == -ENOSPC || ((err || pms_scan_remaining(names)) && retries--));

	names->unsent = pms_scan_remaining(names);
	if (names->unsent)
		names->unsent_until = U64_MAX;
	/* A census that ran out of memory would begin the run without its names. */
	return READ_ONCE(names->memory->refused) || READ_ONCE(names->memory->failed) ? -ENOMEM : 0;
}

/* Set up zeroed names. The caller must then set @scope, and may set @before_exec and @unwinder. */
void pms_names_init(struct pms_names *names, struct pms_rings *rings, struct pms_filters *filters)
{
	names->filters = filters;
	names->memory = rings->memory;
	names->lifecycle.rings = rings;
	pms_census_init(&names->census, names->memory);
}

/* The probes come before the scan, so that nothing is missed. Stop even after a failure. */
int pms_names_start(struct pms_names *names)
{
	struct pms_filter *filter;
	int err;

	names->lifecycle.marked_episode = pms_alloc_percpu(names->memory, sizeof(u64));
	if (!names->lifecycle.marked_episode)
		return -ENOMEM;
	err = pms_scan_init(names) ?: pms_threads_start(names);
	if (err)
		return err;
	pms_for_each_filter(filter, names->filters)
		pms_filter_start(filter);
	if (names->scope != PMS_NAMES_OF_NONE) {
		err = pms_maps_start(names) ?: pms_ksyms_start(&names->ksyms, &names->lifecycle);
		if (err)
			return err;
		pms_modules_start(&names->modules, &names->lifecycle);
	}
	return fill_census(names);
}

/* Begin to make offers to the caller, until pms_offers_close(). */
int pms_names_open_offers(struct pms_names *names)
{
	struct pms_offers *offers = pms_names_offers(names);

	if (!offers) {
		offers = pms_offers_alloc(names->filters, names->unwinder);
		if (!offers)
			return -ENOMEM;
		if (cmpxchg(&names->offers, NULL, offers))
			pms_offers_free(offers);
	}
	return pms_offers_open(pms_names_offers(names));
}

/* The worker's part. True if a scan is waiting for room, and should be continued soon. */
bool pms_names_maintain(struct pms_names *names)
{
	make_room(names);
	if (names->unwinder) {
		pms_code_serve_requests(names->unwinder);
		pms_unwinder_maintain(names->unwinder);
	}
	if (pms_lifecycle_recover(&names->lifecycle))
		pms_scan_request(names);
	return pms_scan_continue(names) == -ENOSPC;
}

/* Probes may be under way until pms_probes_synchronize() returns. */
void pms_names_stop(struct pms_names *names)
{
	pms_threads_stop(names);
	pms_ksyms_stop(&names->ksyms);
	pms_maps_stop(names);
	pms_modules_stop(&names->modules);
}

/* No probe or worker is left. The census stays, for a reader. */
void pms_names_finish(struct pms_names *names)
{
	pms_scan_free(names);
	mutex_lock(&names->lifecycle.rings->lock);
	pms_maps_resolve(names);
	pms_maps_free(names);
	mutex_unlock(&names->lifecycle.rings->lock);
}

void pms_names_destroy(struct pms_names *names)
{
	pms_offers_free(names->offers);
	pms_modules_free(&names->modules);
	pms_census_destroy(&names->census);
	free_percpu(names->lifecycle.marked_episode);
}
