// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/cmd.h"
#include "util/suggest.h"

#define VERSION "1.0"

#define VERB(name) ({ extern const struct verb name##_verb; &name##_verb; })

static void print_verbs(FILE *out, const struct verb *const *verb)
{
	fputs("Usage: pmusample VERB [OPTION]...\n"
	      "Sample a machine on counter overflows, timers and tracepoints.\n\n", out);
	for (; *verb; verb++)
		fprintf(out, "  %-8s  %s\n", (*verb)->name, (*verb)->summary);
	fputs("\nSee 'pmusample VERB --help' and pmusample(8).\n", out);
}

static const struct verb *find_verb(const struct verb *const *verb, const char *name)
{
	struct suggestion suggestion = { .word = name };

	for (; *verb; verb++) {
		if (!strcasecmp(name, (*verb)->name))
			return *verb;
		suggest_consider(&suggestion, (*verb)->name);
	}
#ifdef THIN
	if (!suggestion.text[0])
		cmd_usage_error("this thin build has no verb '%s'", name);
#endif
	cmd_usage_error("unknown verb '%s'%s", name, suggestion.text);
}

int main(int argc, char **argv)
{
	const struct verb *const verbs[] = {
		VERB(record),
		VERB(stat),
		VERB(list),
		VERB(doctor),
		VERB(action),
		VERB(trigger),
		VERB(start),
		VERB(stop),
		VERB(reset),
		VERB(status),
		VERB(drain),
		VERB(dump),
		VERB(mark),
		VERB(script),
#ifndef THIN
		VERB(report),
		VERB(why),
		VERB(diff),
		VERB(export),
		VERB(top),
#endif
		NULL
	};
	int status = EXIT_SUCCESS;

	if (argc < 2) {
		print_verbs(stderr, verbs);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V") || !strcmp(argv[1], "version")) {
		puts("pmusample " VERSION);
	} else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		if (argc > 2)
			cmd_print_help(find_verb(verbs, argv[2]));
		else
			print_verbs(stdout, verbs);
	} else {
		cmd_verb = find_verb(verbs, argv[1]);
		status = cmd_verb->run(argc - 1, argv + 1);
	}
	if ((fflush(stdout) || ferror(stdout)) && !status)
		cmd_fail("standard output: %m");
	return status;
}
