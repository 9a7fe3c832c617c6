/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the user asks of a session, and the requests that set it up. A function that
 * returns int gives 0, or a negative errno or -EUSAGE with error_text().
 */
#ifndef RECORD_PLAN_H
#define RECORD_PLAN_H

#include "control/control.h"
#include "util/error.h"

#define PLAN_STACKS	(PMUSAMPLE_SAMPLER(KSTACK) | PMUSAMPLE_SAMPLER(USTACK))

/* Start it as all zero. It is large. */
struct plan {
	const char *session;
	struct action action;
	bool samplers_named;		/* by -s */
	uint64_t samplers_added;	/* by -g, -b and similar options */
	bool frame_pointers;		/* ustack does without tables */
	bool all_cpus;
	struct cpus cpus;
	const char *period;
	uint64_t frequency;
	uint64_t min_gap;
	bool jitter;
	unsigned int event_count;
	struct event events[PMUSAMPLE_MAX_TRIGGERS];
	struct run run;
};

/* The samplers that the options ask for, with the defaults. */
uint64_t plan_samplers(const struct plan *plan);

/* Add a list of events, as triggers or as counters that only count. */
int plan_add_events(struct plan *plan, const char *list, warn_fn *warn);
int plan_add_counters(struct plan *plan, const char *list, warn_fn *warn);
/* If no task or CPU was chosen, follow this process from its next exec. */
void plan_follow(struct plan *plan, int pid);

/* Check that the rate and the jitter suit the events. */
int plan_check(const struct plan *plan);
int plan_set_action(const struct plan *plan, struct control *control, uint32_t id,
		    uint64_t samplers);
bool plan_needs_tables(const struct plan *plan);
bool plan_samples_wakers(const struct plan *plan);
/* Add all of the triggers or none, and fill in their @ids. */
int plan_add_triggers(const struct plan *plan, struct control *control, int *ids);
/*
 * Configure a private session, with the default event if none was named, and prepare its run.
 * Each trigger gets an action with those of the samplers that work with it.
 */
int plan_prepare(struct plan *plan, struct control *control, warn_fn *warn);

#endif
