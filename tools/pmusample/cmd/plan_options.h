/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that fill in a plan. */
#ifndef CMD_PLAN_OPTIONS_H
#define CMD_PLAN_OPTIONS_H

#include "cmd/cmd.h"
#include "record/plan.h"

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

/* For verbs whose only option is -S: parse it, and connect. */
void plan_connect(int argc, char **argv, struct control *control);

#endif
