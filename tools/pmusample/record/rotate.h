/* SPDX-License-Identifier: GPL-2.0-only */
/* One run in a series of files: FILE.TIME, called FILE.TIME.part until it is finished. */
#ifndef RECORD_ROTATE_H
#define RECORD_ROTATE_H

#include <sys/types.h>

#include "record/capture.h"
#include "record/hook.h"

/* Start it as all zero, and set @every; for limits, @keep and @keep_size; and start @hook. */
struct series {
	uint64_t every;
	unsigned int keep;
	uint64_t keep_size;
	struct hook hook;

	const char *base;
	char name[PATH_MAX];		/* of the current file, once it is finished */
	char part[PATH_MAX + 8];
	char **kept;			/* the last @keep names, as a circular buffer */
	uint64_t count;
	pid_t finisher;			/* the child that is finishing the previous file, or 0 */
	bool overflowed;		/* the user knows that @keep_size has not held */
	bool failed;			/* a finisher failed, and has warned of it */
};

/* These return 0, or a negative errno with error_text(). */

/* In place of sink_open(). */
int series_open(struct series *series, struct sink *sink);
/* In place of capture_copy(). It leaves the last file to capture_finish(). */
int series_copy(struct series *series, struct capture *capture);
/* After capture_finish(): deal with the last file as with the others. */
int series_finish(struct series *series, const struct sink *sink);

#endif
