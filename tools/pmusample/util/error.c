// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/error.h"

static __thread char text[ERROR_TEXT_SIZE];

void error_format(const char *format, ...)
{
	char next[sizeof(text)];
	va_list args;

	va_start(args, format);
	vsnprintf(next, sizeof(next), format, args);
	va_end(args);
	memcpy(text, next, strlen(next) + 1);
}

const char *error_text(void)
{
	return text;
}

void warn_format(warn_fn *warn, const char *format, ...)
{
	char message[ERROR_TEXT_SIZE];
	va_list args;

	if (!warn)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	warn(message);
}
