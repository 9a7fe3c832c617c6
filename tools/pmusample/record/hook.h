/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A user's command, run on each finished file in turn by a process of its own, so that it stalls
 * nothing.
 */
#ifndef RECORD_HOOK_H
#define RECORD_HOOK_H

#include <stdbool.h>

#include "util/error.h"

/* Start it as all zero. Without a @command, the functions do nothing. */
struct hook {
	const char *command;
	warn_fn *warn;
	int socket;
};

/* Call before anything else is open. Returns 0, or a negative errno with error_text(). */
int hook_start(struct hook *hook, warn_fn *warn);
/*
 * It never waits, and a forked child may call it. @spent is an earlier file, or NULL. Returns whether that
 * will be removed once the command has had it; if not, it is the caller's to remove.
 */
bool hook_give(const struct hook *hook, const char *path, const char *spent);
/* Wait a while for the files that are left. After that they are dealt with in the background. */
void hook_finish(struct hook *hook);

#endif
