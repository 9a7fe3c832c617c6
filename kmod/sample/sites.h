/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's sites: all that its triggers need in order to take samples. */
#ifndef PMS_SITES_H
#define PMS_SITES_H

#include "config/trigger.h"
#include "sample/site.h"

/**
 * struct pms_sites - a run's sites
 * @rings: where their samples go
 * @counting: the counters that their samplers read, or NULL
 * @unwinder: for walks by tables, or NULL
 * @budgets: the run's share of each CPU
 * @locked_down: the kernel was in lockdown at the start, if a sampler cares
 * @count: the highest id of a trigger
 * @by_trigger: indexed by trigger id minus one; NULL for an id that is not in use
 */
struct pms_sites {
	struct pms_rings *rings;
	struct pms_counting *counting;
	struct pms_unwinder *unwinder;
	struct pms_budget __percpu *budgets;
	bool locked_down;
	unsigned int count;
	struct pms_site __percpu *by_trigger[PMUSAMPLE_MAX_TRIGGERS];
};

static inline struct pms_site __percpu *pms_sites_of(const struct pms_sites *sites, u8 trigger_id)
{
	return sites->by_trigger[trigger_id - 1];
}

static inline struct pms_site *pms_site_on(const struct pms_sites *sites, u8 trigger_id,
					   unsigned int cpu)
{
	return per_cpu_ptr(pms_sites_of(sites, trigger_id), cpu);
}

/* Arrays that have an entry for each site are in order of CPU, and then of trigger. */
static inline unsigned int pms_site_index(const struct pms_sites *sites, u8 trigger_id,
					  unsigned int cpu)
{
	return cpu * sites->count + trigger_id - 1;
}

/* The length of such an array. */
static inline unsigned int pms_sites_length(const struct pms_sites *sites)
{
	return nr_cpu_ids * sites->count;
}

struct pms_site *pms_sites_next(const struct pms_sites *sites, unsigned int *index);

/* Visit each site that can have fired, with its pms_site_index() in @index. */
#define pms_for_each_site(site, index, sites) \
	for ((index) = 0; ((site) = pms_sites_next(sites, &(index))); (index)++)

/* Context: may sleep. In the order of a run's life: */
int pms_sites_init(struct pms_sites *sites, struct pms_rings *rings, struct pms_counting *counting);
int pms_sites_add(struct pms_sites *sites, const struct pms_trigger *trigger,
		  const struct pms_filter *filter, size_t size);
void pms_sites_start(struct pms_sites *sites);
void pms_sites_finish(struct pms_sites *sites);
void pms_sites_destroy(struct pms_sites *sites);

#endif /* PMS_SITES_H */
