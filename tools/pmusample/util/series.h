/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of a rotated series: BASE.TIME, and BASE.TIME.part for a file that is not finished. */
#ifndef UTIL_SERIES_H
#define UTIL_SERIES_H

#include <glob.h>
#include <stdbool.h>

#define SERIES_PART ".part"

/* The name of a file that begins now. False if it is too long. */
bool series_name(char *name, size_t size, const char *base);

enum series_files { SERIES_FINISHED, SERIES_ALL };

/* The files of @base, the oldest first; or with @is_folder, of every series there. For globfree(). */
glob_t series_list(const char *base, bool is_folder, enum series_files which);

#endif
