// SPDX-License-Identifier: GPL-2.0-only
/* A shelf has a head, the ranges, and their strings. A pointer is stored as its offset in the file. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/worker/shelf.h"
#include "util/io.h"
#include "util/pool.h"

struct head {
	uint64_t count;
	struct shelf_label label;
};

static const char *put_string(char *file, size_t *used, const char *string)
{
	size_t offset = *used;

	if (!string)
		return NULL;
	*used += strlen(string) + 1;
	if (file)
		memcpy(file + offset, string, *used - offset);
	return (const char *)offset; /* NOLINT(performance-no-int-to-ptr) */
}

/* Returns the size. With no @file, it only measures. */
static size_t lay_out(char *file, const struct ranges *ranges, const struct shelf_label *label)
{
	size_t used = sizeof(struct head) + ranges->count * sizeof(struct range);

	for (size_t i = 0; i < ranges->count; i++) {
		struct range range = ranges->items[i];

		range.name = put_string(file, &used, range.name);
		range.module = put_string(file, &used, range.module);
		if (file)
			memcpy(file + sizeof(struct head) + i * sizeof(range), &range, sizeof(range));
	}
	if (file)
		memcpy(file, &(struct head){ ranges->count, *label }, sizeof(struct head));
	return used;
}

void shelf_put(struct spool *spool, const char *name, struct ranges *ranges,
	       const struct shelf_label *label)
{
	size_t size = lay_out(NULL, ranges, label);
	char draft[SPOOL_NAME_SIZE + 8], *file;
	struct stat status;
	int fd;

	snprintf(draft, sizeof(draft), "%s.new", name);
	fd = size < spool_room(spool) ?
		     openat(spool->folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) :
		     -1;
	if (fd < 0)
		return;
	ranges_sort(ranges);
	file = must(malloc(size));
	lay_out(file, ranges, label);
	if (write_all(fd, file, size, NULL) || fstat(fd, &status) ||
	    renameat(spool->folder, draft, spool->folder, name))
		unlinkat(spool->folder, draft, 0);
	else
		spool->used += status.st_blocks * 512;
	free(file);
	close(fd);
}

bool shelf_get(const struct spool *spool, const char *name, struct ranges *ranges,
	       struct shelf_label *label)
{
	int fd = openat(spool->folder, name, O_RDONLY | O_CLOEXEC);
	struct head *head = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status))
		head = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0);
	futimens(fd, NULL);
	close(fd);
	if (head == MAP_FAILED)
		return false;
	*ranges = (struct ranges){ (struct range *)(head + 1), head->count, .map = head, .map_size = status.st_size };
	*label = head->label;
	return true;
}

/* A module's folder has a new inode each time that it is loaded. */
struct spool_name shelf_kernel_name(void)
{
	DIR *modules = opendir("/sys/module");
	struct spool_name name = {};
	uint64_t sum = 0, count = 0;

	if (!modules)
		return name;
	for (const struct dirent *entry; (entry = readdir(modules)); count++)
		sum += entry->d_ino;
	closedir(modules);
	snprintf(name.text, sizeof(name.text), "kernel-%llx-%llx", (__u64)count, (__u64)sum);
	return name;
}
