/* SPDX-License-Identifier: GPL-2.0-only */
/* All of a history's time, added up by the paths that it leads down, the costliest first. */
#ifndef ANALYSIS_PROFILE_CHAINS_H
#define ANALYSIS_PROFILE_CHAINS_H

#include "analysis/profile/blame.h"

/**
 * struct origin - where chains start; all zero for the whole machine
 * @pids: these processes, or those of these threads
 * @count: of @pids
 * @in_namespace: they are numbered in another PID namespace than the first
 * @with_descendants: and all of theirs alike. Otherwise those count only if nothing holds these up
 * @cgroup: or this one and its descendants
 */
struct origin {
	const uint32_t *pids;
	unsigned int count;
	bool in_namespace, with_descendants;
	const char *cgroup;
};

/* How near a chain is to what was asked about. */
enum circle { CIRCLE_CHOSEN, CIRCLE_DESCENDANT, CIRCLE_BEHIND, CIRCLE_NONE };

/**
 * struct chain - threads that did the same, for the same reason
 * @path: the commonest
 * @time: of all those threads
 * @threads: how many they are
 * @circle: how its first thread is related to what was asked about
 * @cost: the part of @time that counts as lost; 0 for a thread that ran, or was idle
 */
struct chain {
	struct path path;
	uint64_t time;
	unsigned int threads;
	enum circle circle;
	double cost;
};

/* Both have a struct chain each. */
struct chains {
	GArray *held_up, *others;
};

struct chains chains_find(const struct history *history, const struct origin *origin);
void chains_free(struct chains *chains);

#endif
