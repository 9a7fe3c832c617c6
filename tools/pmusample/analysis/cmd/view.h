/* SPDX-License-Identifier: GPL-2.0-only */
/* What the verbs that analyse share: a trace, read through the user's choice of samples. */
#ifndef ANALYSIS_CMD_VIEW_H
#define ANALYSIS_CMD_VIEW_H

#include "analysis/cmd/moment.h"
#include "cmd/input.h"

/**
 * struct view - start it as VIEW_INIT
 * @input: the trace
 * @selection: the choice; its triggers are settled once the configuration is read
 * @moments: the two ends of --time
 * @events: the triggers that the user named
 * @one_trigger: if several are left, take the first and say so
 * @quiet: show no progress
 * @settled: the configuration has been read
 * @count: of events so far
 * @next_progress: when to show it, by g_get_monotonic_time(); 0 for never
 * @progress_shown: there is a line of it to clear
 */
struct view {
	struct input input;
	struct selection selection;
	struct moment moments[2];
	GPtrArray *events;
	bool one_trigger;
	bool quiet;
	bool settled;
	uint64_t count;
	gint64 next_progress;
	bool progress_shown;
};

#define VIEW_INIT { .selection = SELECTION_ALL }

/* A group for a verb's table, which includes input_options. */
extern const struct cmd_option view_options[];
/* Only those that choose samples; and only --time. */
extern const struct cmd_option view_filter_options[];
extern const struct cmd_option view_time_options[];

void view_option(struct view *view, int key);
/* The current option's argument, as in "0.5" or "2%". */
double view_percent_argument(void);

/* Takes the operands as traces. These exit on failure. */
void view_open(struct view *view, int argc, char **argv);
/* @chosen tells whether the event is a sample that the user wants. */
bool view_next(struct view *view, struct trace_event *event, bool *chosen);
/* As input_close(). */
int view_close(struct view *view);

#endif
