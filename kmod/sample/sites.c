// SPDX-License-Identifier: GPL-2.0-only
/* Builds and frees a run's sites. */

#include "count/counting.h"
#include "sample/sites.h"

/* The site at @index or after it whose trigger fires on its CPU, if that has been online. */
struct pms_site *pms_sites_next(const struct pms_sites *sites, unsigned int *index)
{
	for (; *index < pms_sites_length(sites); ++*index) {
		unsigned int cpu = *index / sites->count, id = *index % sites->count + 1;
		struct pms_site *site;

		if (!cpu_possible(cpu) || !pms_sites_of(sites, id))
			continue;
		site = pms_site_on(sites, id, cpu);
		if (site->trigger && pms_ring_exists(site->ring))
			return site;
	}
	return NULL;
}

/* Set up zeroed sites, with no trigger yet. */
int pms_sites_init(struct pms_sites *sites, struct pms_rings *rings, struct pms_counting *counting)
{
	sites->rings = rings;
	sites->counting = counting;
	sites->budgets = pms_alloc_percpu(rings->memory, sizeof(struct pms_budget));
	return sites->budgets ? 0 : -ENOMEM;
}

static void init_site(struct pms_sites *sites, const struct pms_trigger *trigger,
		      const struct pms_filter *filter, unsigned int cpu)
{
	struct pms_site *site = pms_site_on(sites, trigger->record.id, cpu);
	const struct pms_action *action = filter->action;

	site->sites = sites;
	site->ring = pms_ring_of(sites->rings, cpu);
	site->budget = per_cpu_ptr(sites->budgets, cpu);
	site->counting = sites->counting;
	site->unwinder = sites->unwinder;
	site->cpu = cpu;
	site->trigger = cpumask_test_cpu(cpu, &trigger->cpus) ? trigger : NULL;
	site->trigger_id = trigger->record.id;
	site->action = action;
	site->action_id = action->record.id;
	site->filter = *filter;
	site->sample_size = pms_samplers_size(action, pms_counting_count(sites->counting));
	site->effects = action->signal || action->record.record.flags & PMUSAMPLE_ACTION_FREEZE;
	if (trigger->event.flags & PMUSAMPLE_EVENT_EXCLUDE_USER)
		site->excluded_modes |= BIT(PMUSAMPLE_MODE_USER);
	if (trigger->event.flags & PMUSAMPLE_EVENT_EXCLUDE_KERNEL)
		site->excluded_modes |= BIT(PMUSAMPLE_MODE_KERNEL);
	site->special = sites->rings->flight.enabled || trigger->record.min_gap || site->excluded_modes;
	pms_samplers_select(site->samplers, action, U64_MAX);
	pms_signal_init(&site->signal, action);
}

/**
 * pms_sites_add() - give a trigger a site on each CPU
 * @sites: the run's
 * @trigger: the trigger
 * @filter: of the trigger's action
 * @size: of the struct that the trigger's kind keeps for each CPU, or 0
 *
 * Return: 0 or -ENOMEM.
 */
int pms_sites_add(struct pms_sites *sites, const struct pms_trigger *trigger,
		  const struct pms_filter *filter, size_t size)
{
	struct pms_site __percpu *added;
	unsigned int cpu;

	added = pms_alloc_percpu(sites->rings->memory, max(size, sizeof(struct pms_site)));
	if (!added)
		return -ENOMEM;
	sites->by_trigger[trigger->record.id - 1] = added;
	sites->count = max(sites->count, trigger->record.id);
	for_each_possible_cpu(cpu)
		init_site(sites, trigger, filter, cpu);
	return 0;
}

/* A waker is sampled on any CPU. */
static bool can_sample(const struct pms_site *site)
{
	return site->trigger || site->action->record.samplers & PMUSAMPLE_SAMPLER(WAKER);
}

/* Claim a share of the budget of each CPU that can be sampled, online or not. */
void pms_sites_start(struct pms_sites *sites)
{
	unsigned int cpu, id;

	for (id = 1; id <= sites->count; id++)
		for_each_possible_cpu(cpu)
			if (pms_sites_of(sites, id) && can_sample(pms_site_on(sites, id, cpu)))
				pms_budget_join(per_cpu_ptr(sites->budgets, cpu), cpu);
}

/* No trigger fires any more. Wait for the signals on their way, and give the shares back. */
void pms_sites_finish(struct pms_sites *sites)
{
	struct pms_site *site;
	unsigned int cpu, i;

	pms_for_each_site(site, i, sites)
		pms_signal_sync(&site->signal);
	for_each_possible_cpu(cpu)
		pms_budget_leave(per_cpu_ptr(sites->budgets, cpu), cpu);
}

void pms_sites_destroy(struct pms_sites *sites)
{
	unsigned int i;

	for (i = 0; i < sites->count; i++)
		free_percpu(sites->by_trigger[i]);
	free_percpu(sites->budgets);
}
