/* SPDX-License-Identifier: GPL-2.0-only */
/* Waits for the end of a run: a signal, its duration, or the exit of its command or last target. */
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
	int gate;		/* a socket: the child waits on it, and sends back exec's errno */
	unsigned int targets;
	int ids[PMUSAMPLE_MAX_FILTER_IDS];
	struct pollfd fds[2 + PMUSAMPLE_MAX_FILTER_IDS];
};

/**
 * struct command_end - how the command ended
 * @signal: that killed it, or 0 if it exited
 * @status: its exit status, if it exited
 * @by_watch: @signal is the SIGTERM that it was sent because the run was over
 */
struct command_end {
	int signal;
	int status;
	bool by_watch;
};

/* On failure these return a negative errno, with error_text(). */

/*
 * Catch signals. If @command has a word, fork it and hold it before its exec,
 * and have @plan follow it. With @divert its output goes to standard error.
 */
int watch_prepare(struct watch *watch, char **command, struct plan *plan, bool divert);
/* Start the clock, and let the command go. An error is that of its exec. */
int watch_begin(struct watch *watch);
/*
 * Wait until @fd, if not -1, is readable, or until @deadline, or until the run
 * turns out to be over. Returns 1 if @fd is readable, else 0.
 */
int watch_wait(struct watch *watch, int fd, uint64_t deadline);
/* Terminate the command if it still runs, and reap it. There must be one. */
int watch_end_command(struct watch *watch, struct command_end *end);
/* In a forked child: leave the command to the parent. */
void watch_disown(void);

#endif
