/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats of other programs. Each holds the samples of one trigger. */
#ifndef ANALYSIS_OUTPUT_EXPORT_H
#define ANALYSIS_OUTPUT_EXPORT_H

#include <stdio.h>

#include "analysis/profile/change.h"

/* What folded stacks and the flame graph add up. */
enum export_weight {
	EXPORT_SCALED,		/* periods; folded stacks give them in a coarser unit */
	EXPORT_SAMPLES,
	EXPORT_PERIOD,
};

/**
 * struct export - what to write, and where
 * @out: write errors are left in it
 * @profile: with stacks and COLUMN_COMM; for pprof, with the columns that are to be labels
 * @comparison: for a differential flame graph, of which @profile is the new side; or NULL
 * @trigger: the only one that @profile has samples of
 * @weight: what is added up
 * @title: of the flame graph, or NULL
 * @min_percent: the flame graph leaves out narrower frames
 * @unit: set by export_folded(): the weight that one count stands for
 */
struct export {
	FILE *out;
	const struct profile *profile;
	const struct comparison *comparison;
	unsigned int trigger;
	enum export_weight weight;
	const char *title;
	double min_percent;
	uint64_t unit;
};

void export_folded(struct export *export);
void export_pprof(struct export *export);
void export_svg(struct export *export);

/* The text of perf script is written as the samples come. */
struct perf_text;

struct perf_text *perf_text_new(FILE *out);
void perf_text_add(struct perf_text *text, const struct trace_sample *sample);
void perf_text_free(struct perf_text *text);

#endif
