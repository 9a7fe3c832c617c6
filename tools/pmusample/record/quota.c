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

void quota_enforce(const char *base, uint64_t limit, warn_fn *warn)
{
	glob_t found = series_list(base, false, SERIES_ALL);
	size_t newest = found.gl_pathc;
	/* One step is for the current file, and one for the names of the one before. */
	uint64_t total = 2 * QUOTA_STEP(limit), *sizes = must(calloc(found.gl_pathc + 1, sizeof(*sizes)));

	for (size_t i = 0; i < found.gl_pathc; i++) {
		sizes[i] = size_of(found.gl_pathv[i]);
		total += sizes[i];
		newest = is_finished(found.gl_pathv[i]) ? i : newest;
	}
	for (size_t i = 0; i < found.gl_pathc && total > limit; i++) {
		const char *path = found.gl_pathv[i];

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
}
