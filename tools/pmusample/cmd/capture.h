/* SPDX-License-Identifier: GPL-2.0-only */
/* The options and messages that record, drain and dump share. */
#ifndef CMD_CAPTURE_H
#define CMD_CAPTURE_H

#include "cmd/watch.h"
#include "record/capture.h"

/* -z, --lines, --raw, --strict and -q. Each verb has its own row for -o. */
extern const struct cmd_option capture_options[];
/* Returns whether @key was one of those, or -o or -d. */
bool capture_option(struct capture *capture, int key);

/* Once the options are parsed: have its warnings and its progress printed. */
void cmd_capture_prepare(struct capture *capture);
/* Finish the file, report what it holds and what was lost, and return the exit status. */
int cmd_capture_finish(struct capture *capture);

#endif
