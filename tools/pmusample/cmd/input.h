/* SPDX-License-Identifier: GPL-2.0-only */
/* What the verbs that read a trace share. */
#ifndef CMD_INPUT_H
#define CMD_INPUT_H

#include "cmd/cmd.h"
#include "resolve/reader.h"

/*
 * Start it as all zero. @names are as the user gave them, and @files what input_open() has made of
 * those.
 */
struct input {
	const char **names;
	size_t name_count;
	char **files;
	size_t file_count;
	struct trace_options options;
	struct trace_reader *reader;
	bool own_books;		/* the verb tells of loss and throttling itself */
	int result;
};

/* Groups for a verb's table: how frames are named and shown; and those with -i. */
extern const struct cmd_option input_symbol_options[];
extern const struct cmd_option input_options[];

/* A file; or a series, by its base name, its folder or a pattern. */
void input_add(struct input *input, const char *name);
/* Returns whether @key was one of those. */
bool input_option(struct input *input, int key);

/* Exits on failure. From a live input, Ctrl-C then ends the events, not the program. */
void input_open(struct input *input);

/* Returns false at the end, or at damage. Exits if the input is no trace at all. */
bool input_next(struct input *input, struct trace_event *event);

/*
 * Warn of loss, throttling, counters in error, a missing summary and damage, and close the
 * reader. Returns the exit status, which is a failure only for damage.
 */
int input_close(struct input *input);

#endif
