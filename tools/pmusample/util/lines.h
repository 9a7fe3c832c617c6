/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of a text file, whichever system or editor has saved it, in fixed memory. */
#ifndef UTIL_LINES_H
#define UTIL_LINES_H

#include <stdbool.h>
#include <stdio.h>

#define LINES_MAX_LENGTH	8192

/* Start it as all zero, but for @file. */
struct lines {
	FILE *file;
	bool unended;		/* the last line returned had no line end */
	bool cut;		/* that line was too long; skip the rest of it */
	size_t start, end;	/* of what is unread in @buffer */
	char buffer[LINES_MAX_LENGTH + 1];
};

/*
 * The next line that is not blank, or NULL. LF, CR LF and CR each end a line.
 * It has no byte order mark, and no white space at either end.
 */
char *lines_next(struct lines *lines);

#endif
