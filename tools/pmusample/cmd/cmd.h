/* SPDX-License-Identifier: GPL-2.0-only */
/* What the verbs share: their options, their messages and their exit statuses. */
#ifndef CMD_CMD_H
#define CMD_CMD_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdnoreturn.h>

#include "util/util.h"

#define DEFAULT_TRACE		"pmusample.pms"

#define EXIT_USAGE		2
#define EXIT_TOOL_FAILED	125	/* with a command, in place of EXIT_FAILURE */
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

/* Options with no letter have keys from here: a verb's own, and those in shared groups. */
#define OPTION_LONG		0x100
#define OPTION_SHARED		0x200

/**
 * struct cmd_option - a row of the table that drives both parsing and --help
 * @key: its letter, or a number from OPTION_LONG
 * @name: its long form
 * @argument: what it takes, like "FILE", or "[N]" if that is optional, or NULL
 * @help: one line
 * @group: alone in a row: another table, to stand in its place
 *
 * A table ends with an empty row.
 */
struct cmd_option {
	int key;
	const char *name;
	const char *argument;
	const char *help;
	const struct cmd_option *group;
};

/**
 * struct verb - one verb of the tool
 * @name: as typed
 * @summary: one line
 * @operands: as shown after the options in its usage; with NULL, any is refused
 * @options: its table, or NULL
 * @takes_command: options end at the first operand
 * @run: argv[0] is the verb; returns the exit status
 */
struct verb {
	const char *name;
	const char *summary;
	const char *operands;
	const struct cmd_option *options;
	bool takes_command;
	int (*run)(int argc, char **argv);
};

extern const struct verb *cmd_verb;

/*
 * The key of the next option, with its argument in optarg; or 0, with the
 * operands from argv[optind]. It exits on --help and on a misuse.
 */
int cmd_next_option(int argc, char **argv);
void cmd_print_help(const struct verb *verb);

/* Require exactly one operand, called @what in messages, and put it in optarg. */
void cmd_sole_operand(int argc, char **argv, const char *what);

/* The current option's argument; see util/units.h. A bad one is a usage error. */
uint64_t cmd_count_argument(uint64_t min, uint64_t max);
uint64_t cmd_size_argument(uint64_t min, uint64_t max);
uint64_t cmd_duration_argument(uint64_t bare);
noreturn void cmd_bad_argument(const char *format, ...) PRINTF_LIKE(1);

/*
 * The index of @word in @words, ignoring case. An unknown one is a usage error that names
 * its @kind.
 */
unsigned int cmd_choose(const char *kind, const char *word, const char *const *words,
			unsigned int count);

/* A line on standard error, after "pmusample: ". Control bytes are made harmless. */
void cmd_note(const char *format, ...) PRINTF_LIKE(1);
/* The same, as a warn_fn for the layers below. */
void cmd_warn(const char *message);
/* As cmd_note(), and exit with cmd_failure_status or EXIT_USAGE. */
noreturn void cmd_fail(const char *format, ...) PRINTF_LIKE(1);
noreturn void cmd_usage_error(const char *format, ...) PRINTF_LIKE(1);
/* Return @result unless it is negative. Then fail with error_text(); -EUSAGE is a usage error. */
int cmd_check(int result);

extern int cmd_failure_status;

#endif
