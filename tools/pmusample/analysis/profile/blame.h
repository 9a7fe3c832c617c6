/* SPDX-License-Identifier: GPL-2.0-only */
/* From a thread that waits at one moment, through those that it waits for, to the cause. */
#ifndef ANALYSIS_PROFILE_BLAME_H
#define ANALYSIS_PROFILE_BLAME_H

#include "analysis/profile/history.h"

#define MAX_LINKS 24

/**
 * struct link - one thread of a path
 * @pose: its stack, and if it is blocked, its wait
 * @doing: as the pose's, but for a thread that has been woken
 * @by_process: the thread before it waits for its process, of which it is the only busy thread
 * @ended: its wait has ended within the recording
 * @woken: if so, when
 */
struct link {
	const struct pose *pose;
	enum doing doing;
	bool by_process, ended;
	int64_t woken;
};

/* With CAUSE_CPU the last link may be the thread that had the CPU. A deadlock's cycle begins at @cycle. */
struct path {
	enum cause cause;
	unsigned int count, cycle;
	struct link links[MAX_LINKS + 1];
};

struct blame;

/* @history must be complete. */
struct blame *blame_new(const struct history *history);
void blame_free(struct blame *blame);
/* @stay is the wait, or the look, that the thread is in at @time. */
void blame_follow(struct blame *blame, const struct life *life, const struct stay *stay, bool is_wait,
		  int64_t time, struct path *path);

#endif
