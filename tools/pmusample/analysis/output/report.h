/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile as text or JSON. */
#ifndef ANALYSIS_OUTPUT_REPORT_H
#define ANALYSIS_OUTPUT_REPORT_H

#include <stdio.h>

#include "analysis/profile/calltree.h"
#include "analysis/profile/ranking.h"
#include "analysis/profile/timeline.h"

/**
 * struct report_style - how much to show
 * @limit: rows of each ranking at most; 0 for all
 * @min_percent: the least total share of a row, or of a line of a tree
 * @depth: levels of a tree at most; 0 for all
 */
struct report_style {
	unsigned int limit;
	double min_percent;
	unsigned int depth;
};

/* These append whole lines to @text, fit for a terminal. */

/* The trace, its books, its gaps and its throttling. @label begins the first line. */
void report_head(GString *text, const struct profile *profile, const char *label);
/* A ranking's event and weight, its time by state, and the share of cut stacks. */
void report_title(GString *text, const struct ranking *ranking);
/* Say how to get names for the stripped files that matter most. False if there are none. */
bool report_stripped(GString *text, const struct ranking *ranking);
void report_rows(GString *text, const struct ranking *ranking, const struct report_style *style);
/* The line for @count rows that are not shown, if there are any. */
void report_rest(GString *text, unsigned int count);
/* @timeline has the offset that timeline_offset() gives. @width is the terminal's. */
void report_timeline(GString *text, const struct timeline *timeline, const struct ranking *ranking,
		     const struct report_style *style, unsigned int width);
int64_t timeline_offset(const struct trace_span *span);
void report_tree(GString *text, struct calltree *tree, const struct ranking *ranking,
		 const struct report_style *style);

void report_json(FILE *out, const struct profile *profile, GPtrArray *rankings,
		 const struct report_style *style);

/* The rows that @style shows. */
GPtrArray *report_shown_rows(const struct ranking *ranking, const struct report_style *style);

#endif
