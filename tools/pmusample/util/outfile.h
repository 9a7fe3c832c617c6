/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file that the tool writes. It starts as a draft: a temporary file in the same
 * folder. So an earlier file is left alone until there is something to replace it.
 * It is locked until it is closed, and no other run replaces a locked file.
 *
 * Under sudo the draft is created by the user who ran sudo, if they can write
 * in that folder. A device or a pipe is written directly, and for those the
 * functions that handle names do nothing.
 *
 * A process has one draft at a time. It is removed if the process ends.
 */
#ifndef UTIL_OUTFILE_H
#define UTIL_OUTFILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/**
 * struct outfile - an output
 * @fd: write here
 * @path: where the user finds the file. After a failure to give it its name,
 *	and if somebody has moved it, this is no longer what was asked for
 * @folder: its folder, or -1 if it is written directly
 * @place: the name that it is to have, with a symbolic link followed
 * @placed: it is no longer a draft
 */
struct outfile {
	int fd;
	char path[PATH_MAX];
	int folder;
	char place[PATH_MAX];
	bool placed;
};

/* What becomes of an earlier file of the same name. */
enum outfile_earlier {
	OUTFILE_BACK_UP,	/* it is renamed to NAME.old */
	OUTFILE_REPLACE,	/* the new file takes over its owner and mode */
	OUTFILE_LEAVE,		/* it stays, and the new file keeps the draft's name */
};

int outfile_open(struct outfile *file, const char *path, mode_t mode);
/* Empty the regular file @path, and write directly to it. */
int outfile_open_in_place(struct outfile *file, const char *path);
/* Write directly to a copy of @fd. @name is for messages. */
int outfile_open_fd(struct outfile *file, int fd, const char *name);

/* Rename the draft into place. On failure it keeps its temporary name, which the error gives. */
int outfile_place(struct outfile *file, enum outfile_earlier earlier);

/*
 * Make sure that the file can be found at @path: follow it if it was moved, and
 * save it again if it was removed. Returns 1 in those cases, with error_text().
 */
int outfile_confirm(struct outfile *file);

/* Give a confirmed file another name in its folder, which must be free. */
int outfile_rename(struct outfile *file, const char *path);

/* Whether some run has this file open as its output. */
bool outfile_is_being_written(int folder, const char *name);

/* A file that is still a draft is removed. */
int outfile_close(struct outfile *file);

#endif
