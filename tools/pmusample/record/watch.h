/* SPDX-License-Identifier: GPL-2.0-only */
/* What ends a run: a signal, its duration, its command, or the last of its targets. */
#ifndef RECORD_WATCH_H
#define RECORD_WATCH_H

#include <poll.h>

#include "record/plan.h"

#define WATCH_NEVER UINT64_MAX

/* Start it as all zero, and set @duration if there is one. */
struct watch {
	uint64_t duration;
	uint64_t began;
	bool over;

	char **command;
	int gate;		/* the command waits on it, and tells of a failed exec */
	unsigned int targets;
	int ids[PMUSAMPLE_MAX_FILTER_IDS];
	struct pollfd fds[2 + PMUSAMPLE_MAX_FILTER_IDS];
};

/* The row of -d, for a verb's table. */
extern const struct cmd_option watch_options[];
bool watch_option(struct watch *watch, int key);

/* Call before any option is handled: with a command, a failure exits with 125. */
void watch_foresee_command(int argc, char **argv);

/*
 * Catch signals. If @command has a word, fork it and hold it before its exec,
 * and have @plan follow it. With @divert its output goes to standard error.
 */
void watch_prepare(struct watch *watch, char **command, struct plan *plan, bool divert);
/* Start the clock, and let the command go. Exits if it cannot run. */
void watch_begin(struct watch *watch);
/*
 * Wait until @fd, if not -1, is readable, or until @deadline, or until the run
 * turns out to be over. Returns whether @fd is readable.
 */
bool watch_wait(struct watch *watch, int fd, uint64_t deadline);
/* End the command if it still runs, and return the tool's exit status. */
int watch_finish(struct watch *watch, bool failed);
/* In a forked child: leave the command to the parent. */
void watch_disown(void);

#endif
