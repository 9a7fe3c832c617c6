/* SPDX-License-Identifier: GPL-2.0-only */
/* One run in a series of files: FILE.TIME, called FILE.TIME.part until it is finished. */
#ifndef RECORD_ROTATE_H
#define RECORD_ROTATE_H

#include <sys/types.h>

#include "record/capture.h"

/* Start it as all zero, and set @every and, for a limit, @keep. */
struct series {
	uint64_t every;
	unsigned int keep;

	const char *base;
	char name[PATH_MAX];		/* of the current file, once it is finished */
	char part[PATH_MAX + 8];
	char **kept;			/* the last @keep names, in a ring */
	uint64_t count;
	pid_t finisher;			/* is at work on the file before */
	bool failed;
};

/* In place of sink_open(). */
void series_open(struct series *series, struct sink *sink);
/* In place of capture_copy() and capture_finish(). */
int series_record(struct series *series, struct capture *capture);

#endif
