/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names: the threads, maps and modules that give meaning to a sample's ids and addresses.
 *
 * Probes (threads.c, maps.c, modules.c, ksyms.c) write each change into the lifecycle
 * lanes, and a scan (scan.c) writes what already exists. As records leave the lanes they
 * are folded into the census, with which every stream opens.
 */
#ifndef PMS_NAMES_H
#define PMS_NAMES_H

#include "config/filter.h"
#include "names/census.h"
#include "names/ksyms.h"
#include "names/lifecycle.h"
#include "names/modules.h"
#include "names/offers.h"

/* Which processes can be sampled, and so need names. */
enum pms_names_scope {
	PMS_NAMES_OF_NONE,	/* the run only counts; its filters must still follow forks */
	PMS_NAMES_OF_FILTERED,	/* those that pass a process filter */
	PMS_NAMES_OF_ALL,
};

/**
 * struct pms_names - what a run knows of names
 * @scope: whose names it records
 * @filters: the run's, which the probes keep up to date
 * @before_exec: called in an exec, just before a filter may begin to pass the process
 * @before_exec_data: its argument
 * @memory: who pays
 * @unwinder: whose indexes the probes keep up to date, or NULL
 * @lifecycle: where the records go
 * @threads: the state of threads.c
 * @maps: the state of maps.c
 * @scan: the state of scan.c
 * @unsent: the threads that the first scan could not send, because they were locked
 * @unsent_until: when the worker had sent them all, or U64_MAX
 * @census: as of the oldest record that is left; under the rings' lock, like the rest
 * @folded_until: the time of the last record that entered @census without being read
 * @modules: the state of modules.c
 * @ksyms: the state of ksyms.c
 * @offers: from when a recorder first asks for them; see pms_names_offers()
 */
struct pms_names {
	enum pms_names_scope scope;
	struct pms_filters *filters;
	void (*before_exec)(void *data);
	void *before_exec_data;
	struct pms_memory *memory;
	struct pms_unwinder *unwinder;
	struct pms_lifecycle lifecycle;
	struct pms_threads *threads;
	struct pms_maps *maps;
	struct pms_scan *scan;
	unsigned int unsent;
	u64 unsent_until;
	struct pms_census census;
	u64 folded_until;
	struct pms_modules modules;
	struct pms_ksyms ksyms;
	struct pms_offers *offers;
};

/* NULL if no recorder has asked for offers. Context: any. */
static inline struct pms_offers *pms_names_offers(const struct pms_names *names)
{
	return smp_load_acquire(&names->offers); /* pairs with pms_names_open_offers() */
}

/* Whether a sample of @task's process could come. Context: any. */
static inline bool pms_names_wanted(const struct pms_names *names, struct task_struct *task)
{
	const struct pms_filter *filter;

	if (names->scope != PMS_NAMES_OF_FILTERED)
		return names->scope == PMS_NAMES_OF_ALL;
	pms_for_each_filter(filter, names->filters)
		if (filter->kind == PMUSAMPLE_FILTER_PROCESS && pms_filter_passes(filter, task))
			return true;
	return false;
}

/* Context: may sleep. In the order of a run's life: */
void pms_names_init(struct pms_names *names, struct pms_rings *rings, struct pms_filters *filters);
int pms_names_start(struct pms_names *names);
u64 pms_names_fold(struct pms_names *names);
int pms_names_open_offers(struct pms_names *names);
bool pms_names_maintain(struct pms_names *names);
void pms_names_stop(struct pms_names *names);
void pms_names_finish(struct pms_names *names);
void pms_names_destroy(struct pms_names *names);

/* Context: under the rings' lock. */
void pms_names_begin_round(struct pms_names *names);

#endif /* PMS_NAMES_H */
