/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <stddef.h>

#include "util/util.h"

/* Read the first line of a small file, as in /sys. Its path is given as a printf format. */
int file_read_line(char *line, size_t size, const char *format, ...) PRINTF_LIKE(3);

#endif
