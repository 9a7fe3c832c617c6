// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/access.h"
#include "util/error.h"
#include "util/pool.h"

static bool id_from_environment(const char *variable, id_t *id)
{
	const char *text = getenv(variable);
	unsigned long long number;
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	number = strtoull(text, &end, 10);
	*id = number;
	return !*end && number < (id_t)-1;
}

static bool sudo_ids(id_t *user, id_t *group)
{
	return !geteuid() && id_from_environment("SUDO_UID", user) && *user &&
	       id_from_environment("SUDO_GID", group);
}

uid_t sudo_user(void)
{
	id_t user, group;

	return sudo_ids(&user, &group) ? user : 0;
}

static int become(uid_t user, gid_t group)
{
	const struct passwd *entry = getpwuid(user);

	return (entry ? initgroups(entry->pw_name, group) : setgroups(1, &group)) ?:
	       setegid(group) ?: seteuid(user);
}

int sudo_user_openat(int folder, const char *name, int flags, mode_t mode)
{
	int count = getgroups(0, NULL), fd, saved;
	gid_t own_group = getegid(), *own_groups;
	id_t user, group;

	if (count < 0 || !sudo_ids(&user, &group)) {
		errno = EPERM;
		return -1;
	}
	own_groups = must(calloc(count + 1, sizeof(*own_groups)));
	count = getgroups(count, own_groups);
	fd = become(user, group) ? -1 : openat(folder, name, flags, mode);
	saved = errno;
	if (seteuid(0) || setegid(own_group))
		abort();
	/* This fails only if become() could not change the groups either. */
	setgroups(count, own_groups);
	free(own_groups);
	errno = saved;
	return fd;
}

int access_error(int number, const char *verb, const char *path, const char *obstacle)
{
	const char *way_out = "use sudo, or have its owner give you access";
	char *seen = strdupa(obstacle), uid[16];
	const struct passwd *owner;
	struct stat status;

	if (number != EACCES && number != EPERM)
		return error_set(number, "cannot %s %s: %s", verb, path, strerror(number));
	/* A parent folder may be inaccessible too: find the deepest path that can be seen. */
	while (stat(seen, &status)) {
		if (errno != EACCES || !strcmp(seen, ".") || !strcmp(seen, "/"))
			return error_set(number, "cannot %s %s: %s", verb, path, strerror(number));
		seen = dirname(seen);
	}
	if (status.st_uid == geteuid())
		way_out = "change its mode with chmod";
	else if (!geteuid())
		way_out = "its file system does not trust root: use another folder";
	else if (S_ISREG(status.st_mode))
		way_out = "use sudo, or make it yours with 'sudo chown'";
	owner = getpwuid(status.st_uid);
	snprintf(uid, sizeof(uid), "user %u", status.st_uid);
	return error_set(number, "cannot %s %s: %s: %s%s belongs to %s and has mode %04o (%s)", verb,
			 path, strerror(number), S_ISDIR(status.st_mode) ? "the folder " : "",
			 strcmp(seen, path) ? seen : "it", owner ? owner->pw_name : uid,
			 status.st_mode & ALLPERMS, way_out);
}
