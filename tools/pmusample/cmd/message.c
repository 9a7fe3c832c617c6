// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/cmd.h"
#include "util/error.h"
#include "util/text.h"

int cmd_failure_status = EXIT_FAILURE;

static __attribute__((format(printf, 1, 0))) void say(const char *format, va_list args)
{
	char text[ERROR_TEXT_SIZE], *escaped;

	vsnprintf(text, sizeof(text), format, args);
	escaped = text_escape(text);
	fprintf(stderr, "pmusample: %s\n", escaped);
	free(escaped);
}

void cmd_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

void cmd_warn(const char *message)
{
	cmd_note("%s", message);
}

void cmd_fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	exit(cmd_failure_status);
}

void cmd_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	fprintf(stderr, "Try 'pmusample %s%s--help'.\n", cmd_verb ? cmd_verb->name : "",
		cmd_verb ? " " : "");
	exit(EXIT_USAGE);
}

int cmd_check(int result)
{
	if (result == -EUSAGE)
		cmd_usage_error("%s", error_text());
	if (result < 0)
		cmd_fail("%s", error_text());
	return result;
}
