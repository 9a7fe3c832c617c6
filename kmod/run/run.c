// SPDX-License-Identifier: GPL-2.0-only
/* Builds, starts, stops and frees a run. Context: may sleep. */

#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "base/shared.h"
#include "count/counting.h"
#include "names/maps.h"
#include "names/scan.h"
#include "names/threads.h"
#include "ring/lane_memory.h"
#include "run/arming.h"
#include "run/run.h"
#include "run/worker.h"
#include "sample/books.h"
#include "sample/signal.h"
#include "stream/preamble.h"

#define COUNTER_SAMPLERS (PMUSAMPLE_SAMPLER(COUNTERS) | PMUSAMPLE_SAMPLER(THREAD_COUNTERS))

/* Some 600 short processes fit, whatever size the user chose for samples. */
#define MIN_LIFECYCLE_LANE SZ_512K

void pms_config_clear(struct pms_config *config)
{
	unsigned int i;

	for (i = 0; i < PMUSAMPLE_MAX_TRIGGERS; i++)
		pms_trigger_put(config->triggers[i]);
	for (i = 0; i < PMUSAMPLE_MAX_ACTIONS; i++)
		pms_action_put(config->actions[i]);
	memset(config, 0, sizeof(*config));
}

/* The first trigger from @index on. */
const struct pms_trigger *pms_config_next_trigger(const struct pms_config *config,
						  unsigned int *index)
{
	for (; *index < PMUSAMPLE_MAX_TRIGGERS; ++*index)
		if (config->triggers[*index])
			return config->triggers[*index];
	return NULL;
}

/* The first site from @index on that has a trigger, on a CPU that has been online. */
struct pms_site *pms_run_next_site(const struct pms_run *run, unsigned int *index)
{
	for (; *index < nr_cpu_ids * run->nr_sites; ++*index) {
		struct pms_ring *ring = run->rings[*index / run->nr_sites];

		if (ring && READ_ONCE(ring->lanes[PMS_LANE_IRQ].data) &&
		    ring->sites[*index % run->nr_sites].trigger)
			return &ring->sites[*index % run->nr_sites];
	}
	return NULL;
}

static const struct pms_action *action_of(const struct pms_run *run,
					  const struct pms_trigger *trigger)
{
	return run->config.actions[trigger->record.action - 1];
}

static int use_action(struct pms_run *run, const struct pms_action *action)
{
	struct pms_filter *filter = &run->filters[action->record.id - 1];

	run->nr_filters = max(run->nr_filters, action->record.id);
	return filter->action ? 0 : pms_filter_init(filter, action, &run->memory);
}

static int plan_action(struct pms_run *run, const struct pms_action *action,
		       unsigned int nr_counters, struct netlink_ext_ack *extack)
{
	const struct pmusample_action_record *record = &action->record;
	u32 size = pms_samplers_size(action, nr_counters);
	u32 least_ring = roundup_pow_of_two(2 * (size + PMS_NOTES_SIZE));
	int err;

	/* The kernel may have been locked down since the action was set. */
	err = pms_action_check(action, extack);
	if (err)
		return err;
	if (record->samplers & COUNTER_SAMPLERS && !nr_counters)
		return pms_refuse(extack, -EINVAL,
				  "action %u samples counters, but the run has none", record->id);
	if (record->record.flags & PMUSAMPLE_ACTION_FREEZE && !run->flight)
		return pms_refuse(extack, -EINVAL,
				  "action %u freezes, which takes a flight recorder", record->id);
	if (run->ring_size < least_ring)
		return pms_refuse(extack, -ERANGE,
				  "the samples of action %u need a ring of %uK or more",
				  record->id, least_ring / SZ_1K);

	run->follows_all |= record->filter != PMUSAMPLE_FILTER_PROCESS;
	run->max_record = max(run->max_record, size);
	return use_action(run, action);
}

/* Take over the configuration, and work out what it needs. */
static int plan(struct pms_run *run, const struct pms_config *config,
		const struct pms_run_options *options, struct netlink_ext_ack *extack)
{
	const struct pms_trigger *trigger;
	u64 samplers = 0;
	unsigned int i;
	int err;

	for (i = 0; i < PMUSAMPLE_MAX_ACTIONS; i++)
		run->config.actions[i] = pms_action_get(config->actions[i]);
	for (i = 0; i < PMUSAMPLE_MAX_TRIGGERS; i++)
		run->config.triggers[i] = pms_trigger_get(config->triggers[i]);

	run->max_record = PMS_NOTES_SIZE;
	pms_for_each_trigger(trigger, i, &run->config) {
		err = plan_action(run, action_of(run, trigger), options->nr_counters, extack);
		if (err)
			return err;
		samplers |= action_of(run, trigger)->record.samplers;
		run->nr_sites = i + 1;
	}
	if (!run->nr_sites && !options->nr_counters)
		return pms_refuse(extack, -EINVAL, "the session has no trigger and no counter");
	if (options->flags & PMUSAMPLE_START_MULTIPLEX && samplers & COUNTER_SAMPLERS)
		return pms_refuse(extack, -EINVAL, "counters that samplers read cannot be multiplexed");

	if (options->counting_action) {
		if (!config->actions[options->counting_action - 1])
			return pms_refuse(extack, -ENOENT, "there is no action %u",
					  options->counting_action);
		err = use_action(run, config->actions[options->counting_action - 1]);
		if (err)
			return err;
	}
	return pms_counting_init(run, options, samplers & PMUSAMPLE_SAMPLER(THREAD_COUNTERS));
}

static void init_site(struct pms_run *run, const struct pms_trigger *trigger, unsigned int cpu)
{
	struct pms_site *site = pms_run_site(run, cpu, trigger->record.id);
	const struct pms_action *action = action_of(run, trigger);

	site->run = run;
	site->ring = run->rings[cpu];
	site->cpu = cpu;
	site->trigger = trigger;
	site->trigger_id = trigger->record.id;
	site->action = action;
	site->action_id = action->record.id;
	site->filter = run->filters[action->record.id - 1];
	site->sample_size = pms_samplers_size(action, pms_counting_count(run->counting));
	site->effects = action->signal || action->record.record.flags & PMUSAMPLE_ACTION_FREEZE;
	if (trigger->event.flags & PMUSAMPLE_EVENT_EXCLUDE_USER)
		site->excluded_modes |= BIT(PMUSAMPLE_MODE_USER);
	if (trigger->event.flags & PMUSAMPLE_EVENT_EXCLUDE_KERNEL)
		site->excluded_modes |= BIT(PMUSAMPLE_MODE_KERNEL);
	site->special = run->flight || trigger->record.min_gap || site->excluded_modes;
	pms_samplers_select(site->samplers, action->record.samplers);
}

static size_t ring_struct_size(const struct pms_run *run)
{
	return sizeof(struct pms_ring) + run->nr_sites * sizeof(struct pms_site);
}

/* Make a CPU's ring, but for the lanes' memory, which comes when the CPU does. */
static int alloc_ring(struct pms_run *run, unsigned int cpu)
{
	const struct pms_trigger *trigger;
	struct pms_ring *ring;
	unsigned int i;

	ring = pms_alloc_pages(&run->memory, ring_struct_size(run), cpu_to_node(cpu), __GFP_ZERO);
	if (!ring)
		return -ENOMEM;
	run->rings[cpu] = ring;
	ring->run = run;
	for (i = 0; i < PMS_LANES; i++) {
		ring->lanes[i].size = run->ring_size;
		ring->lanes[i].slack = run->max_record;
	}
	ring->lanes[PMS_LANE_LIFECYCLE].size = max_t(u32, run->ring_size, MIN_LIFECYCLE_LANE);
	ring->lanes[PMS_LANE_LIFECYCLE].slack = PMS_MAX_MAP_RECORD;
	pms_worker_init_ring(ring);
	pms_signal_init(ring);
	pms_for_each_trigger(trigger, i, &run->config)
		if (cpumask_test_cpu(cpu, &trigger->cpus))
			init_site(run, trigger, cpu);
	return 0;
}

static int alloc_rings(struct pms_run *run)
{
	unsigned int cpus = num_possible_cpus();
	struct pms_memory *memory = &run->memory;
	struct pms_merge *merge = &run->merge;
	unsigned int cpu, lane;

	run->rings = pms_alloc(memory, nr_cpu_ids * sizeof(*run->rings));
	run->tallies = pms_alloc(memory, nr_cpu_ids * run->nr_sites * sizeof(*run->tallies));
	merge->lanes = pms_alloc(memory, cpus * PMS_LANES * sizeof(*merge->lanes));
	merge->heap = pms_alloc(memory, cpus * PMS_LANES * sizeof(*merge->heap));
	if (!run->rings || !run->tallies || !merge->lanes || !merge->heap)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		if (alloc_ring(run, cpu))
			return -ENOMEM;

	/* The lifecycle lanes lead, so that a name comes before a sample of its time. */
	for (lane = PMS_LANES; lane-- > 0;)
		for_each_possible_cpu(cpu)
			merge->lanes[merge->count++] = &run->rings[cpu]->lanes[lane];
	merge->leaders = cpus;
	if (run->flight)
		merge->count = cpus;
	return 0;
}

/* Refuse at once what would pass the limit only after much of it was allocated. */
static int alloc_lanes(struct pms_run *run)
{
	u64 size = (u64)PMS_LANES * run->ring_size * num_online_cpus();

	return pms_memory_has_room(&run->memory, size) ? pms_hotplug_attach(run) : -ENOSPC;
}

/* Say which limit a start has met, if it failed for lack of memory. */
static int explain_memory(const struct pms_run *run, int err, struct netlink_ext_ack *extack)
{
	if (READ_ONCE(run->memory.refused))
		return pms_refuse(extack, -ENOSPC,
				  "sessions may take a quarter of memory, %lluM; %lluM is in use",
				  pms_memory_limit() / SZ_1M, pms_memory_used() / SZ_1M);
	if (err == -ENOMEM)
		return pms_refuse(extack, err,
				  "no memory in this machine or memory cgroup (try a smaller ring)");
	return err;
}

static void run_free(struct kref *ref)
{
	struct pms_run *run = container_of(ref, struct pms_run, ref);
	unsigned int cpu, i;

	pms_modules_free(run);
	for (cpu = 0; run->rings && cpu < nr_cpu_ids; cpu++) {
		for (i = 0; run->rings[cpu] && i < PMS_LANES; i++)
			pms_lane_free(&run->rings[cpu]->lanes[i]);
		pms_free_pages(run->rings[cpu], ring_struct_size(run));
	}
	pms_free(run->rings);
	pms_free(run->tallies);
	pms_free(run->merge.lanes);
	pms_free(run->merge.heap);
	pms_census_destroy(&run->census);
	pms_counting_free(run->counting);
	for (i = 0; i < run->nr_filters; i++)
		pms_filter_destroy(&run->filters[i]);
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

/* Probes first, then what exists, so that nothing falls between the two. */
static int start_naming(struct pms_run *run)
{
	unsigned int i;
	int err;

	err = pms_scan_init(run) ?: pms_threads_start(run);
	if (err)
		return err;
	for (i = 0; i < run->nr_filters; i++)
		pms_filter_start(&run->filters[i]);
	if (run->nr_sites) {
		err = pms_maps_start(run);
		if (err)
			return err;
		pms_modules_start(run);
	}
	/* A census that has met the limit would begin the run without its names. */
	return pms_scan_initial(run) ?: READ_ONCE(run->memory.refused) ? -ENOSPC : 0;
}

static int start_triggers(struct pms_run *run, struct netlink_ext_ack *extack)
{
	const struct pms_trigger *trigger;
	unsigned int i, cpu;
	int err;

	pms_for_each_trigger(trigger, i, &run->config)
		for_each_cpu(cpu, &trigger->cpus)
			pms_budget_join(&run->rings[cpu]->budget, cpu);
	err = pms_counting_start(run->counting) ?: pms_hotplug_arm(run, extack);
	if (err)
		return err;
	pms_for_each_trigger(trigger, i, &run->config) {
		void *state = trigger->kind->start ? trigger->kind->start(run, trigger) : NULL;

		if (IS_ERR(state))
			return PTR_ERR(state);
		run->states[i] = state;
	}
	return 0;
}

/**
 * pms_run_start() - begin a run
 * @session: whose it is
 * @config: its triggers, each checked against its action
 * @options: in range
 * @extack: for the reason of a refusal
 *
 * Return: the run, or an ERR_PTR() with nothing left behind.
 */
struct pms_run *pms_run_start(struct pms_session *session, const struct pms_config *config,
			      const struct pms_run_options *options,
			      struct netlink_ext_ack *extack)
{
	struct pms_run *run = kzalloc(sizeof(*run), GFP_KERNEL_ACCOUNT);
	int err;

	if (!run)
		return ERR_PTR(-ENOMEM);
	kref_init(&run->ref);
	mutex_init(&run->arm_lock);
	mutex_init(&run->lock);
	init_waitqueue_head(&run->room_wait);
	pms_memory_init(&run->memory);
	pms_census_init(&run->census, &run->memory);
	pms_worker_init(run);
	run->session = session;
	run->ring_size = options->ring_size;
	run->flight = options->flags & PMUSAMPLE_START_FLIGHT;
	run->ready = run->flight;

	err = plan(run, config, options, extack) ?: alloc_rings(run) ?: alloc_lanes(run);
	if (err)
		goto err_free;
	err = start_naming(run);
	if (err)
		goto err_stop;

	pms_preamble_set_header(run);
	run->stream_begin = run->header.record.time;
	WRITE_ONCE(run->active, true);
	err = start_triggers(run, extack);
	if (err)
		goto err_stop;
	pms_worker_start(run);
	return run;

err_stop:
	pms_run_stop(run);
err_free:
	err = explain_memory(run, err, extack);
	pms_run_put(run);
	return ERR_PTR(err);
}

/* End a run, however far its start came. Its records stay. */
void pms_run_stop(struct pms_run *run)
{
	const struct pms_trigger *trigger;
	unsigned int i, cpu;
	u64 stop_time;

	WRITE_ONCE(run->active, false);
	pms_for_each_trigger(trigger, i, &run->config)
		if (run->states[i])
			trigger->kind->stop(run->states[i]);
	/* Nothing is armed after this, and no hotplug work will arm it again. */
	pms_hotplug_disarm(run);
	pms_counting_stop(run->counting);
	stop_time = pms_now();
	pms_threads_stop(run);
	pms_maps_stop(run);
	pms_modules_stop(run);

	/* No handler, probe or mark is under way after this. */
	pms_probes_synchronize();
	pms_for_each_trigger(trigger, i, &run->config)
		if (run->states[i])
			trigger->kind->finish(run->states[i]);
	/* Nothing writes a ring after this. */
	pms_worker_stop(run);
	for_each_possible_cpu(cpu)
		pms_budget_leave(&run->rings[cpu]->budget, cpu);

	pms_counting_finish(run->counting);
	pms_hotplug_detach(run);
	pms_scan_free(run);

	mutex_lock(&run->lock);
	pms_maps_resolve(run);
	run->session = NULL;
	run->stop_time = stop_time;
	smp_store_release(&run->stopped, true); /* pairs with pms_run_stopped() */
	mutex_unlock(&run->lock);
}

/* Let frozen rings record again. False if they were not frozen. */
bool pms_run_thaw(struct pms_run *run)
{
	bool frozen;

	mutex_lock(&run->lock);
	frozen = !run->stopped && xchg(&run->frozen_at, 0);
	mutex_unlock(&run->lock);
	return frozen;
}

/* Whether dropping a stopped run would lose samples that nobody has seen. */
bool pms_run_unread(const struct pms_run *run)
{
	unsigned int cpu;

	if (!pms_run_stopped(run) || READ_ONCE(run->drained))
		return false;
	for_each_possible_cpu(cpu)
		if (pms_lane_used(&run->rings[cpu]->lanes[PMS_LANE_IRQ]) ||
		    pms_lane_used(&run->rings[cpu]->lanes[PMS_LANE_NMI]))
			return true;
	return false;
}
