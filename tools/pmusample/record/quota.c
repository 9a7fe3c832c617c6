// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/quota.h"
#include "util/outfile.h"
#include "util/pool.h"
#include "util/series.h"

static uint64_t size_of(const char *path)
{
	struct stat status;

	return lstat(path, &status) || !S_ISREG(status.st_mode) ?
		       0 : MAX(status.st_size, status.st_blocks * 512);
}

static bool is_finished(const char *path)
{
	return path[strlen(path) - 1] == 'Z';
}

/* Files that are named for a later time than now were written before the clock was set back. */
static size_t find_oldest(const glob_t *found, const char *base)
{
	char now[PATH_MAX];
	size_t oldest = 0;

	series_name(now, sizeof(now), base);
	while (oldest < found->gl_pathc && strcmp(found->gl_pathv[oldest], now) < 0)
		oldest++;
	return oldest;
}

bool quota_enforce(const char *base, uint64_t limit, warn_fn *warn)
{
	glob_t found = series_list(base, false, SERIES_ALL);
	size_t count = found.gl_pathc, oldest = find_oldest(&found, base), newest = count;
	uint64_t *sizes = must(calloc(count + 1, sizeof(*sizes)));
	/* One step is for the current file, and one for the names of the one before. */
	uint64_t total = 2 * QUOTA_STEP(limit);

	for (size_t i = 0; i < count; i++) {
		const char *path = found.gl_pathv[(oldest + i) % count];

		sizes[i] = size_of(path);
		total += sizes[i];
		newest = is_finished(path) ? i : newest;
	}
	for (size_t i = 0; i < count && total > limit; i++) {
		const char *path = found.gl_pathv[(oldest + i) % count];

		if (!sizes[i] || i == newest ||
		    (!is_finished(path) && outfile_is_being_written(AT_FDCWD, path)))
			continue;
		/* Whoever collects the files may have taken it already. */
		if (!unlink(path) || errno == ENOENT)
			total -= sizes[i];
		else
			warn_format(warn, "cannot remove %s: %m", path);
	}
	free(sizes);
	globfree(&found);
	return total - 2 * QUOTA_STEP(limit) <= limit;
}
