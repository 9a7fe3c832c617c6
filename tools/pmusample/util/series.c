// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/pool.h"
#include "util/series.h"

#define TWO	"[0-9][0-9]"
#define STAMP	"." TWO TWO TWO TWO "T" TWO TWO TWO "." TWO TWO TWO "Z"

bool series_name(char *name, size_t size, const char *base)
{
	struct timespec now;
	char stamp[32];
	struct tm utc;

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &utc));
	return snprintf(name, size, "%s.%s.%06ldZ", base, stamp, now.tv_nsec / 1000) < (int)size;
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

glob_t series_list(const char *base, bool is_folder, enum series_files which)
{
	glob_t found = {};
	char *pattern;
	size_t size;
	FILE *out = must(open_memstream(&pattern, &size));

	for (; *base; base++)
		fprintf(out, strchr("*?[]{}\\", *base) ? "\\%c" : "%c", *base);
	fprintf(out, "%s" STAMP "%s", is_folder ? "/*" : "",
		which == SERIES_ALL ? "{," SERIES_PART "}" : "");
	fclose(out);
	glob(pattern, GLOB_BRACE, NULL, &found);
	free(pattern);
	/* Each of the braces' choices is sorted by itself. */
	if (found.gl_pathc)
		qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), compare_strings);
	return found;
}
