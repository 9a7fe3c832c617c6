/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's stacks, merged by their common beginnings. */
#ifndef ANALYSIS_PROFILE_CALLTREE_H
#define ANALYSIS_PROFILE_CALLTREE_H

#include "analysis/profile/change.h"

enum calltree_kind {
	CALLTREE_GROUP,		/* no function: the root, or a thread's name */
	CALLTREE_USER,
	CALLTREE_INTERPRETED,
	CALLTREE_KERNEL,
	CALLTREE_RUNNABLE,
	CALLTREE_BLOCKED,
	CALLTREE_IDLE,
	CALLTREE_KINDS
};

struct calltree_node {
	const char *name;	/* raw bytes */
	struct calltree_node *parent;
	GSList *children;
	enum calltree_kind kind;
	/* Of the stacks that pass through it. */
	uint64_t samples, weight;
	/* Only in a tree of changes. There @weight leaves each stack the room of its heavier side. */
	struct estimate sides[SIDES];
};

struct calltree;

/*
 * Whole stacks of @triggers, which has a bit for each id. They start with the
 * thread's name if the profile has that column, and for wall go on with
 * "[running]", "[runnable]" or "[blocked]". One that lacks its root goes on with "[cut]".
 */
struct calltree *calltree_of_stacks(const struct profile *profile, uint32_t triggers);
/* The same, for the stacks of both sides. */
struct calltree *calltree_of_changes(const struct comparison *comparison, unsigned int trigger);
/* What the function with this label calls, from its outermost frame inward. */
struct calltree *calltree_of_callees(const struct profile *profile, uint32_t triggers,
				     const char *label);
/* What calls it, from its innermost frame outward. */
struct calltree *calltree_of_callers(const struct profile *profile, uint32_t triggers,
				     const char *label);
void calltree_free(struct calltree *tree);

/* Each sorts the children of every node, and returns the root. */
const struct calltree_node *calltree_by_name(struct calltree *tree);
const struct calltree_node *calltree_by_weight(struct calltree *tree);

#endif
