// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/cgroup.h"

#define ROOT_ID	1

void cgroup_add(struct symbols *symbols, uint64_t id, const char *path)
{
	if (!table_get(&symbols->cgroups, &id, sizeof(id)))
		table_add(&symbols->cgroups, pool_copy(&symbols->pool, &id, sizeof(id)), sizeof(id),
			  (void *)symbols_string(symbols, path, MAX_NAME));
}

/* Not nftw(), which would stat each of the dozens of files in every cgroup. */
static void read_children(struct symbols *symbols, char path[PATH_MAX], size_t mount_length)
{
	size_t length = strlen(path);
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, "..") || length + strlen(entry->d_name) + 2 > PATH_MAX)
			continue;
		sprintf(path + length, "/%s", entry->d_name);
		cgroup_add(symbols, entry->d_ino, path + mount_length);
		read_children(symbols, path, mount_length);
	}
	closedir(folder);
}

static void read_hierarchy(struct symbols *symbols)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char path[PATH_MAX];
	struct stat status;

	if (!mounts)
		return;
	while ((mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, "cgroup2") != 0 || stat(mount->mnt_dir, &status))
			continue;
		cgroup_add(symbols, status.st_ino, "/");
		snprintf(path, sizeof(path), "%s", mount->mnt_dir);
		read_children(symbols, path, strlen(path));
		break;
	}
	endmntent(mounts);
}

const char *cgroup_path(struct symbols *symbols, uint64_t id)
{
	size_t count = symbols->asked_cgroups.count;
	const char **path = table_obtain(&symbols->asked_cgroups, &symbols->pool, &id, sizeof(id),
					 sizeof(*path));

	if (symbols->asked_cgroups.count == count)
		return *path;
	*path = id == ROOT_ID ? "/" : table_get(&symbols->cgroups, &id, sizeof(id));
	if (!*path && symbols->setup.same_boot && (symbols->live || !symbols->cgroups_read)) {
		symbols->cgroups_read = true;
		read_hierarchy(symbols);
		*path = table_get(&symbols->cgroups, &id, sizeof(id));
	}
	if (*path)
		trailer_put_cgroup(&symbols->trailer, id, *path);
	return *path;
}
