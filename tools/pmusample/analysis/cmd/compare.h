/* SPDX-License-Identifier: GPL-2.0-only */
/* What diff and export --base share: two traces, read through the same choice of samples. */
#ifndef ANALYSIS_CMD_COMPARE_H
#define ANALYSIS_CMD_COMPARE_H

#include "analysis/cmd/view.h"
#include "analysis/profile/change.h"

/*
 * Start it as COMPARE_INIT. @base needs only its input's names, if they are not the new one's; the rest comes from the new trace's
 * view.
 */
struct compare {
	struct view base;
	bool has_own_time, per_second;
	struct comparison result;
	struct match *match;
};

#define COMPARE_INIT { .base = VIEW_INIT }

extern const struct cmd_option compare_options[];

/* Returns whether @key was one of those. */
bool compare_option(struct compare *compare, int key);
/* Open both, as view_open(). These exit on failure. */
void compare_open(struct compare *compare, struct view *view, int argc, char **argv);
/* Fill in the result. */
void compare_read(struct compare *compare, struct view *view, const struct column_list *list);
/* Close both, as view_close(). */
int compare_close(struct compare *compare, struct view *view);

#endif
