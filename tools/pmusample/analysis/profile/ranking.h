/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's entries as rows, the hottest first. */
#ifndef ANALYSIS_PROFILE_RANKING_H
#define ANALYSIS_PROFILE_RANKING_H

#include "analysis/profile/profile.h"

enum ranking_order { RANKING_BY_DEFAULT, RANKING_BY_SELF, RANKING_BY_TOTAL };

/*
 * "Self" is of the samples whose leaf matches the row. "Total" is of those with
 * any frame that does, each counted once however deep it recurses.
 */
struct ranking_row {
	uint64_t samples, self, total;
	double self_squares, total_squares;		/* of the samples' weights */
	uint64_t activities[ACTIVITIES];		/* the parts of @total */
	uint64_t mispredicted;
	uint64_t counters[PMUSAMPLE_MAX_COUNTERS];	/* self */
	GHashTable *threads;				/* as in its entries */
	const struct profile_entry *last_counted;
	unsigned int number;				/* in order of first appearance */
	unsigned int cell_count;
	struct cell cells[];
};

/**
 * struct ranking - the rows of one event
 * @profile: whose columns it has
 * @trigger: the first of @triggers, which are of one event
 * @triggers: a bit for each id
 * @totals: the sum of theirs
 * @all: the sum of the rows' self figures
 * @rows: of struct ranking_row
 */
struct ranking {
	const struct profile *profile;
	const struct pmusample_trigger_record *trigger;
	uint32_t triggers;
	struct profile_totals totals;
	struct ranking_row *all;
	GPtrArray *rows;
};

/*
 * A ranking for each trigger that has samples. Weights of different triggers are
 * not added up, except that with the column tag or trigger, those of one event
 * share a ranking. By default wall and wait are ordered by total, since all their
 * sleepers have one leaf.
 */
GPtrArray *rankings_new(const struct profile *profile, enum ranking_order order);

/* A row's instructions per cycle. NAN if it has no cycles, or the ranking lacks either count. */
double ranking_row_ipc(const struct ranking *ranking, const struct ranking_row *row);

#endif
