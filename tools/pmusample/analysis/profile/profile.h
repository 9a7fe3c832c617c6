/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples added up. Its size grows with the distinct stacks and cells, not with the
 * samples. It points into its reader, so it must be freed before the reader.
 */
#ifndef ANALYSIS_PROFILE_PROFILE_H
#define ANALYSIS_PROFILE_PROFILE_H

#include "analysis/profile/columns.h"

#define PROFILE_MAX_GAPS	8

enum activity { ACTIVITY_RUNNING, ACTIVITY_RUNNABLE, ACTIVITY_BLOCKED, ACTIVITY_IDLE, ACTIVITIES };

extern const char *const activity_names[ACTIVITIES];

/* Why a stack was cut. The last is for reasons that this version does not know. */
enum cut {
	CUT_DEPTH, CUT_FAULT, CUT_BAD_FRAME, CUT_COPY, CUT_NO_CFI, CUT_NO_ROOT, CUT_NO_TABLE,
	CUT_UNVERIFIED, CUT_NO_PYTHON, CUT_OTHER, CUTS
};

const char *cut_name(enum cut cut);

/* The sum of the samples, or branches, with the same trigger, activity, stack and cells. */
struct profile_entry {
	uint64_t samples, weight;
	double squares;				/* of their weights */
	uint64_t mispredicted;
	uint64_t *counters;			/* NULL if the samples have none */
	GHashTable *threads;			/* the set of them, with COLUMN_GROUP */
	const struct trace_stack *stack;	/* NULL in a profile without stacks */
	uint8_t trigger;
	uint8_t activity;
	bool rootless;				/* its stack lacks its outer frames */
	uint8_t cell_count;
	struct cell cells[];			/* by column; those of frames are empty */
};

/* Of the chosen samples of one trigger. */
struct profile_totals {
	uint64_t samples, weight;
	uint64_t activities[ACTIVITIES];	/* weights */
	uint64_t walked;			/* samples with a stack */
	uint64_t cut[CUTS];			/* of those */
	unsigned int counters;			/* a bit for each that they have */
	bool thread_counters;
	bool predictions;			/* some branch has prediction flags */
};

/* Losses of one trigger, for one reason, that overlap in time. */
struct profile_gap {
	int64_t start, end;			/* since the run's start */
	uint64_t count;
	unsigned int trigger, reason;
};

struct profile {
	struct trace_reader *reader;
	struct column_list columns;
	bool stacks;
	GPtrArray *entries;			/* in order of first appearance */
	struct profile_totals totals[PMUSAMPLE_MAX_TRIGGERS + 1];
	struct profile_gap gaps[PROFILE_MAX_GAPS];
	unsigned int gap_count;
	uint64_t lost_later;			/* samples lost in gaps beyond those */

	GHashTable *index;
	struct profile_entry *probe;
	struct deltas *deltas;
};

/* With COLUMN_FROM it is a profile of branches, each with the weight of its sample. */
struct profile *profile_new(struct trace_reader *reader, const struct column_list *list,
			    bool stacks);
void profile_free(struct profile *profile);

/* Give it every event, and tell it which samples to count. Returns the entry of one that it has counted. */
const struct profile_entry *profile_add(struct profile *profile, const struct trace_event *event,
					bool chosen);
/* In a profile without stacks. NULL if there is none. */
const struct profile_entry *profile_find(const struct profile *profile, unsigned int trigger,
					 enum activity activity, const struct cell *cells);

const struct pmusample_trigger_record *profile_trigger(const struct profile *profile,
						       unsigned int id);
/* The entry's cell in a column that the profile has. */
struct cell profile_cell(const struct profile *profile, const struct profile_entry *entry,
			 enum column_id id);

/* Whether a view of these samples shows the share of @activity. */
bool profile_shows_activity(const struct pmusample_trigger_record *trigger,
			    const struct profile_totals *totals, enum activity activity);
uint64_t profile_cut_stacks(const struct profile_totals *totals);

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif
