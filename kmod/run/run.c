// SPDX-License-Identifier: GPL-2.0-only
/* Builds, starts, stops and frees a run, from its parts. */

#include <linux/security.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "base/clock.h"
#include "base/refuse.h"
#include "run/header.h"
#include "run/run.h"
#include "triggers/kinds.h"

/* What the actions of a run's triggers need, taken together. */
struct needs {
	u64 samplers;
	u32 max_sample;
	bool tables;
	enum pms_names_scope names;
};

static int add_needs(struct needs *needs, const struct pms_action *action,
		     const struct pms_run_options *options, struct netlink_ext_ack *extack)
{
	const struct pmusample_action_record *record = &action->record;
	u32 size = pms_samplers_size(action, options->nr_counters);
	u32 least_ring = roundup_pow_of_two(2 * (size + PMS_REPORTS_SIZE));
	int err;

	/* The kernel may have been locked down since the action was set. */
	err = pms_samplers_check(record->samplers, extack);
	if (err)
		return err;
	if (record->samplers & pms_samplers_with(PMS_SAMPLER_READS_COUNTERS) && !options->nr_counters)
		return pms_refuse(extack, -EINVAL,
				  "action %u samples counters, but the run has none", record->id);
	if (record->record.flags & PMUSAMPLE_ACTION_FREEZE && !(options->flags & PMUSAMPLE_START_FLIGHT))
		return pms_refuse(extack, -EINVAL,
				  "action %u freezes, which takes a flight recorder", record->id);
	if (options->ring_size < least_ring)
		return pms_refuse(extack, -ERANGE,
				  "the samples of action %u need a ring of %uK or more",
				  record->id, least_ring / SZ_1K);

	needs->samplers |= record->samplers;
	needs->tables |= record->record.flags & PMUSAMPLE_ACTION_TABLES &&
			 record->samplers & PMUSAMPLE_SAMPLER(USTACK);
	needs->max_sample = max(needs->max_sample, size);
	if (record->filter != PMUSAMPLE_FILTER_PROCESS || pms_action_samples_others(action))
		needs->names = PMS_NAMES_OF_ALL;
	else if (needs->names == PMS_NAMES_OF_NONE)
		needs->names = PMS_NAMES_OF_FILTERED;
	return 0;
}

/* Work out what a run would need, and check that the options suit the configuration. */
static int find_needs(struct needs *needs, const struct pms_config *config,
		      const struct pms_run_options *options, struct netlink_ext_ack *extack)
{
	const struct pms_trigger *trigger;
	unsigned int i;
	int err;

	*needs = (struct needs) { .max_sample = PMS_REPORTS_SIZE, .names = PMS_NAMES_OF_NONE };
	pms_for_each_trigger(trigger, i, config) {
		err = add_needs(needs, pms_config_action_of(config, trigger), options, extack);
		if (err)
			return err;
	}
	if (needs->names == PMS_NAMES_OF_NONE && !options->nr_counters)
		return pms_refuse(extack, -EINVAL, "the session has no trigger and no counter");
	if (options->flags & PMUSAMPLE_START_MULTIPLEX &&
	    needs->samplers & pms_samplers_with(PMS_SAMPLER_READS_COUNTERS))
		return pms_refuse(extack, -EINVAL, "counters that samplers read cannot be multiplexed");
	if (options->counting_action && !config->actions[options->counting_action - 1])
		return pms_refuse(extack, -ENOENT, "there is no action %u", options->counting_action);
	return 0;
}

static int build_counting(struct pms_run *run, const struct pms_run_options *options, u64 samplers)
{
	struct pms_counting_options counting = {
		.events = options->counters,
		.count = options->nr_counters,
		.multiplexed = options->flags & PMUSAMPLE_START_MULTIPLEX,
		.by_thread = samplers & pms_samplers_with(PMS_SAMPLER_READS_THREAD_TOTALS),
	};

	if (!counting.count)
		return 0;
	if (options->counting_action) {
		counting.filter = pms_filters_add(&run->filters,
						  run->config.actions[options->counting_action - 1],
						  &run->memory);
		if (!counting.filter)
			return -ENOMEM;
	}
	run->counting = pms_counting_alloc(&counting, &run->names.lifecycle, &run->memory);
	if (!run->counting)
		return -ENOMEM;
	if (counting.filter) {
		run->names.before_exec = pms_counting_settle;
		run->names.before_exec_data = run->counting;
	}
	return 0;
}

/* A flight recorder's samples are not read in time to be finished, so it makes no copies. */
static int build_unwinder(struct pms_run *run, bool wanted)
{
	if (!wanted)
		return 0;
	run->unwinder = pms_unwinder_alloc(&run->memory, !run->rings.flight.enabled);
	run->names.unwinder = run->unwinder;
	run->sites.unwinder = run->unwinder;
	return run->unwinder ? 0 : -ENOMEM;
}

/* Tables that are loaded before the launch must leave the triggers their memory. */
static int build_reserve(struct pms_run *run, const struct pms_run_options *options)
{
	const struct pms_trigger *trigger;
	size_t size = 0;
	unsigned int i;

	pms_for_each_trigger(trigger, i, &run->config)
		size += trigger->kind->start_size;
	if (!size || !run->unwinder || !(options->flags & PMUSAMPLE_START_PREPARE))
		return 0;
	run->reserve = pms_alloc(&run->memory, size);
	return run->reserve ? 0 : -ENOMEM;
}

static int build_sites(struct pms_run *run)
{
	const struct pms_trigger *trigger;
	const struct pms_filter *filter;
	unsigned int i;
	int err;

	err = pms_sites_init(&run->sites, &run->rings, run->counting);
	if (err)
		return err;
	pms_for_each_trigger(trigger, i, &run->config) {
		filter = pms_filters_add(&run->filters, pms_config_action_of(&run->config, trigger),
					 &run->memory);
		err = filter ? pms_sites_add(&run->sites, trigger, filter, trigger->kind->site_size) :
			       -ENOMEM;
		if (err)
			return err;
	}
	return pms_books_init(&run->books, &run->sites);
}

/* A run whose parts know one another, and have no memory yet; or NULL. */
static struct pms_run *run_alloc(const struct pms_config *config,
				 const struct pms_run_options *options,
				 const struct pms_run_owner *owner)
{
	struct pms_run *run = kzalloc(sizeof(*run), GFP_KERNEL_ACCOUNT);

	if (!run)
		return NULL;
	kref_init(&run->ref);
	pms_memory_init(&run->memory);
	pms_config_copy(&run->config, config);
	pms_rings_init(&run->rings, &run->memory, options->ring_size,
		       options->flags & PMUSAMPLE_START_FLIGHT);
	pms_names_init(&run->names, &run->rings, &run->filters);
	pms_arming_init(&run->arming, &run->config, &run->sites, &run->names.lifecycle);
	pms_worker_init(&run->worker, &run->rings, &run->names, &run->arming);
	memcpy(run->header.session, owner->name, sizeof(run->header.session));
	run->worker.frozen = owner->frozen;
	run->worker.frozen_data = owner->data;
	return run;
}

static void run_free(struct kref *ref)
{
	struct pms_run *run = container_of(ref, struct pms_run, ref);

	pms_free(run->reserve);
	pms_books_destroy(&run->books);
	pms_sites_destroy(&run->sites);
	pms_counting_free(run->counting);
	pms_names_destroy(&run->names);
	pms_unwinder_free(run->unwinder);
	pms_rings_destroy(&run->rings);
	pms_filters_destroy(&run->filters);
	pms_config_clear(&run->config);
	pms_memory_destroy(&run->memory);
	kfree(run);
}

struct pms_run *pms_run_get(struct pms_run *run)
{
	if (run)
		kref_get(&run->ref);
	return run;
}

void pms_run_put(struct pms_run *run)
{
	if (run)
		kref_put(&run->ref, run_free);
}

/* The run starts at the time up to which the census has been filled: no record left is older. */
static void set_start(struct pms_run *run)
{
	struct pms_rings *rings = &run->rings;
	u64 now = pms_now();

	/* A writer in the middle of a record holds that time back to its last record's. */
	while ((rings->start_time = pms_names_fold(&run->names)) < now)
		cond_resched();
	rings->stream_begin = rings->start_time;
	pms_header_fill(&run->header, rings->start_time);
	run->header.ring_size = rings->size;
	if (rings->flight.enabled)
		run->header.record.flags |= PMUSAMPLE_HEADER_FLIGHT;
}

/* Say which limit a start has met, if it failed for lack of memory. */
static int explain_memory(const struct pms_memory *memory, int err, struct netlink_ext_ack *extack)
{
	if (READ_ONCE(memory->refused))
		return pms_refuse(extack, -ENOSPC,
				  "sessions may take a quarter of memory, %lluM; %lluM is in use",
				  pms_memory_limit() / SZ_1M, pms_memory_used() / SZ_1M);
	if (err == -ENOMEM)
		return pms_refuse(extack, err,
				  "no memory in this machine or memory cgroup (try a smaller ring)");
	return err;
}

/**
 * pms_run_prepare() - make a run that follows threads and maps, and has nothing armed
 * @config: its triggers, each checked against its action
 * @options: in range
 * @owner: its session
 * @extack: for the reason of a refusal
 *
 * Return: the run, or an ERR_PTR() with nothing left behind.
 */
struct pms_run *pms_run_prepare(const struct pms_config *config, const struct pms_run_options *options,
				const struct pms_run_owner *owner, struct netlink_ext_ack *extack)
{
	struct pms_run *run;
	struct needs needs;
	int err;

	err = find_needs(&needs, config, options, extack);
	if (err)
		return ERR_PTR(err);
	run = run_alloc(config, options, owner);
	if (!run)
		return ERR_PTR(-ENOMEM);
	run->names.scope = needs.names;
	run->sites.locked_down = needs.samplers & PMUSAMPLE_SAMPLER(SYSCALL) &&
				 security_locked_down(LOCKDOWN_PERF);

	err = pms_rings_alloc(&run->rings, needs.max_sample, PMS_MAX_LIFECYCLE_RECORD);
	if (err)
		goto err_free;
	err = build_counting(run, options, needs.samplers) ?: build_unwinder(run, needs.tables) ?:
	      build_sites(run) ?: build_reserve(run, options);
	if (err) {
		pms_rings_finish(&run->rings, 0);
		goto err_free;
	}
	err = pms_names_start(&run->names);
	if (err)
		goto err_stop;

	WRITE_ONCE(run->rings.active, true);
	pms_worker_start(&run->worker);
	return run;

err_stop:
	pms_run_stop(run);
err_free:
	err = explain_memory(&run->memory, err, extack);
	pms_run_put(run);
	return ERR_PTR(err);
}

/* Let a prepared run's triggers fire. If that fails, the run is stopped. */
int pms_run_launch(struct pms_run *run, struct netlink_ext_ack *extack)
{
	int err;

	pms_free(run->reserve);
	run->reserve = NULL;
	set_start(run);
	if (run->unwinder)
		pms_unwinder_await_recorder(run->unwinder);
	err = pms_arming_start(&run->arming, extack);
	if (!err)
		return 0;
	pms_run_stop(run);
	return err == -ENOMEM ? explain_memory(&run->memory, err, extack) : err;
}

/* End a run, also one that was not launched, or only in part. Its records stay. */
void pms_run_stop(struct pms_run *run)
{
	u64 stop_time;

	WRITE_ONCE(run->rings.active, false);
	pms_arming_stop(&run->arming);
	stop_time = pms_now();
	pms_names_stop(&run->names);

	/* No handler, probe or mark is under way after this. */
	pms_probes_synchronize();
	pms_arming_finish(&run->arming);
	/* Nothing writes to a ring after this. */
	pms_worker_stop(&run->worker);
	pms_names_finish(&run->names);
	pms_rings_finish(&run->rings, stop_time);
}

/* Whether dropping a stopped run would lose samples that nobody has seen. */
bool pms_run_unread(const struct pms_run *run)
{
	return pms_rings_stopped(&run->rings) && !READ_ONCE(run->drained) &&
	       pms_rings_have_samples(&run->rings);
}
