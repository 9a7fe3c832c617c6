/* SPDX-License-Identifier: GPL-2.0-only */
/* Who may open a file: the user behind sudo, and errors that name a file's owner. */
#ifndef UTIL_ACCESS_H
#define UTIL_ACCESS_H

#include <sys/types.h>

/* The user who ran sudo, or 0 unless the tool is root through sudo. */
uid_t sudo_user(void);

/* As openat(2), but with the rights of sudo_user(), who owns a file that it creates. */
int sudo_user_openat(int folder, const char *name, int flags, mode_t mode);

/*
 * error_set() for a failure to @verb ("read" or "write") @path. If permission
 * was denied, the text names the owner of @obstacle and the way out. That is
 * @path or its folder.
 */
int access_error(int number, const char *verb, const char *path, const char *obstacle);

#endif
