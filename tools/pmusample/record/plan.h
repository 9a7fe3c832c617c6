/* SPDX-License-Identifier: GPL-2.0-only */
/* What the command line asks of a session, and the options that say it. */
#ifndef RECORD_PLAN_H
#define RECORD_PLAN_H

#include "cmd/cmd.h"
#include "control/control.h"

/* Start it as all zero. It is large. */
struct plan {
	const char *session;
	struct action action;
	bool samplers_named;		/* by -s */
	uint64_t samplers_added;	/* by -g, -b and their like */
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

/* Groups for a verb's table. */
extern const struct cmd_option plan_session_options[];	/* -S */
extern const struct cmd_option plan_filter_options[];	/* -p -t -G */
extern const struct cmd_option plan_sampler_options[];	/* -s -g -b -j, depths, tag */
extern const struct cmd_option plan_trigger_options[];	/* -c -F -C, jitter, gap */
extern const struct cmd_option plan_run_options[];	/* -m, counters */
extern const struct cmd_option plan_options[];		/* -e -a, and all of those but -S */

/* Returns whether @key was one of those. */
bool plan_option(struct plan *plan, int key);
/* The same for the action's options alone. */
bool plan_action_option(struct plan *plan, int key);

/* The samplers that the options ask for, with the defaults. */
uint64_t plan_samplers(const struct plan *plan);

/* Add a list of events. An unknown one is a failure. */
void plan_add_events(struct plan *plan, const char *list);
void plan_add_counters(struct plan *plan, const char *list);
/* If no task or CPU was chosen, follow this process from its next exec. */
void plan_follow(struct plan *plan, int pid);

/* These exit on failure. The first checks that the options suit the events. */
void plan_check(const struct plan *plan);
void plan_set_action(const struct plan *plan, struct control *control, uint32_t id,
		     uint64_t samplers);
/* Adds all of the triggers or none, and gives their ids. */
void plan_add_triggers(struct plan *plan, struct control *control, int *ids);
/*
 * Configure a private session, with the default event if need be, and start it.
 * Each trigger gets an action with those of the samplers that it can take.
 */
void plan_start(struct plan *plan, struct control *control);

/* For verbs whose only option is -S: parse it, and connect. */
void plan_connect(int argc, char **argv, struct control *control);

#endif
