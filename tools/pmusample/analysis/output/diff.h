/* SPDX-License-Identifier: GPL-2.0-only */
/* What has changed between two profiles, as text or JSON. */
#ifndef ANALYSIS_OUTPUT_DIFF_H
#define ANALYSIS_OUTPUT_DIFF_H

#include "analysis/output/report.h"
#include "analysis/profile/change.h"

/* These append whole lines to @text, fit for a terminal. */
void diff_head(GString *text, const struct comparison *comparison);
void diff_title(GString *text, const struct changes *changes);
void diff_rows(GString *text, const struct changes *changes, const struct report_style *style);

void diff_json(FILE *out, const struct comparison *comparison, const GPtrArray *tables,
	       const struct report_style *style);

/* A duration or a count, by the trigger's unit. To be freed. */
char *diff_amount(const struct pmusample_trigger_record *trigger, double weight);
/* As in "+25.0%", "new" or "gone". To be freed. */
char *diff_growth(double old, double new);

#endif
