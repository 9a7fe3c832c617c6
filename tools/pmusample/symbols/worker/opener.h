/* SPDX-License-Identifier: GPL-2.0-only */
/* The opener: a worker's privileged process. It opens only what the current job allows. */
#ifndef SYMBOLS_WORKER_OPENER_H
#define SYMBOLS_WORKER_OPENER_H

#include <stdnoreturn.h>

#include "symbols/jit.h"

enum request_kind {
	/* The job's file, if it is at this place: */
	OPEN_SYMFS,		/* under --symfs */
	OPEN_SYMFS_NAME,	/* there, by its base name */
	OPEN_OFFERED,		/* from the module */
	OPEN_PATH,		/* at its path */
	OPEN_HELD,		/* through a process that maps it */
	/* The file of the request's role: */
	OPEN_COPY,		/* in the spool */
	OPEN_FETCHED,		/* from debuginfod */
	/* An ELF file at the request's path: */
	OPEN_IN_SYMFS,		/* under --symfs */
	OPEN_IN_HOLDER,		/* inside the root of the job's holder */
	OPEN_IN_OWN_ROOT,	/* in ours, if that is where the job's file is */
	OPEN_IN_DEBUG_ROOT,	/* in ours, if the path is under DEBUG_ROOT */
	COPY_TO_MEMORY,		/* the file whose descriptor comes with the request */
	/* For JOB_TAKE: */
	CREATE_COPY,		/* in the spool, for the request's role */
	KEEP_COPIES,		/* they are complete */
	DROP_COPIES,		/* they have failed */
	NOTE_NO_ROOM,
	/* For JOB_JIT: */
	OPEN_JOURNAL,		/* of the process that the request's path names */
	OPEN_JIT_DUMP,
	OPEN_JIT_MAP,
};

#define DEBUG_ROOT "/usr/lib/debug"

struct request {
	enum request_kind kind;
	enum file_role role;
	char path[PATH_MAX];
};

/**
 * struct reply - it comes with a descriptor, unless there is an error
 * @error: an errno. EINVAL: it is not a regular file. ESTALE: it is not the file that ran
 * @room: for CREATE_COPY, how many bytes may be written
 * @source: for OPEN_JIT_MAP
 * @text: likewise, what the error means
 */
struct reply {
	int error;
	uint64_t room;
	struct jit_source source;
	char text[512];
};

noreturn void opener_run(const struct job_setup *setup, struct job *job, int socket, int offers);

/* holders.c. Returns a descriptor or a negative errno, and sets the job's holder. */
int holders_open(struct job *job);
/* Takes @fd, which may be -1 with errno set. Returns it if it is the job's file. */
int opener_check(const struct job *job, int fd, bool copy);

#endif
