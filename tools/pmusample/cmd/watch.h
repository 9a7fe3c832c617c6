/* SPDX-License-Identifier: GPL-2.0-only */
/* The option -d, and the exit statuses of the verbs that can run a command. */
#ifndef CMD_WATCH_H
#define CMD_WATCH_H

#include "cmd/cmd.h"
#include "record/watch.h"

/* The row of -d, for a verb's table. */
extern const struct cmd_option watch_options[];
/* Returns whether @key was that one. */
bool watch_option(struct watch *watch, int key);

/* Call before any option is handled: with a command, a failure exits with 125. */
void cmd_foresee_command(int argc, char **argv);
/* watch_begin(). If the command cannot run, exit with 126 or 127 as a shell does. */
void cmd_watch_begin(struct watch *watch);
/* End the command if it still runs, and return the tool's exit status. */
int cmd_watch_finish(struct watch *watch, bool failed);

#endif
