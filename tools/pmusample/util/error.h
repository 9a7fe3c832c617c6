/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layers below cmd/ print no messages. They return a negative errno and leave
 * its explanation here, or pass a warning to their caller's hook.
 */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include "util/util.h"

#define ERROR_TEXT_SIZE	2048
/* Above every errno: the options are at fault, which cmd/ reports as a usage error. */
#define EUSAGE		4096

/* Each thread has its own text. */
void error_format(const char *format, ...) PRINTF_LIKE(1);
const char *error_text(void);

/* Set the text and evaluate to -@number. error_text() may be among the arguments. */
#define error_set(number, ...) ({	\
	int __number = (number);	\
					\
	error_format(__VA_ARGS__);	\
	__number > 0 ? -__number : -1;	\
})

/* A caller's hook for problems that do not stop the work. */
typedef void warn_fn(const char *message);

/* Format a message and pass it to @warn, unless that is NULL. */
void warn_format(warn_fn *warn, const char *format, ...) PRINTF_LIKE(2);

#endif
