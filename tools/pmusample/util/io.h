/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UTIL_IO_H
#define UTIL_IO_H

#include <stddef.h>

/*
 * Returns 0 or a negative errno, with no error_text(). Adds the bytes written to
 * *@written, if given.
 */
int write_all(int fd, const void *data, size_t size, unsigned long long *written);

/* $TMPDIR, or else /var/tmp. */
const char *scratch_folder(void);
/* A file with no name in that folder, or a negative errno with error_text(). */
int open_scratch_file(void);

/* Open the file behind @fd again, for reading and with its own offset. Returns as open(2). */
int reopen(int fd);

/* As open(2) for reading, but a FIFO, a device or an empty file is left unopened: EINVAL. */
int open_regular(const char *path, int flags);

/* These return as open(2). */

/* The root folder of a process, for the next two. */
int open_root_of(unsigned int pid);
/* Neither ".." nor a symbolic link in @path leads out of the folder @root. */
int open_path_in(int root, const char *path, int flags);
int open_regular_in(int root, const char *path);

#endif
