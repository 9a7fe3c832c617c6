/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of two profiles side by side, the largest change first. */
#ifndef ANALYSIS_PROFILE_CHANGE_H
#define ANALYSIS_PROFILE_CHANGE_H

#include "analysis/profile/match.h"
#include "analysis/profile/ranking.h"

/**
 * struct comparison - two profiles with the same columns, after match_profiles()
 * @profiles: by side
 * @partners: by the id of a new trigger, that of the old one with the same event; or 0
 * @durations: of the time that each has samples of
 * @scale: the old weights are multiplied by this
 */
struct comparison {
	struct profile *profiles[SIDES];
	unsigned int partners[PMUSAMPLE_MAX_TRIGGERS + 1];
	uint64_t durations[SIDES];
	double scale;
};

/* A sum of weights, and its variance. Samples come at random, so that is the sum of their squares. */
struct estimate {
	double weight, variance;
};

/* Whether chance could well have made the two differ by this much. */
bool estimates_agree(struct estimate old, struct estimate new);

/* @texts are raw, and by column. The estimates are of what the table is ordered by. */
struct change {
	uint64_t samples[SIDES];
	double self[SIDES], total[SIDES];
	struct estimate estimates[SIDES];
	unsigned int number;
	GPtrArray *texts;
};

struct changes {
	const struct comparison *comparison;
	const struct pmusample_trigger_record *trigger;
	bool by_total;
	struct change all;
	GPtrArray *rows;	/* of struct change */
};

/* One table for each pair of triggers. */
GPtrArray *changes_new(const struct comparison *comparison, enum ranking_order order);

static inline double change_size(const struct change *change)
{
	return change->estimates[NEW].weight - change->estimates[OLD].weight;
}

/* In percent of its side's whole. */
static inline double change_share(const struct changes *changes, const struct change *change,
				  enum side side)
{
	return changes->all.self[side] > 0 ?
		       100 * change->estimates[side].weight / changes->all.self[side] : 0;
}

#endif
