// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens a file through a process that has it mapped, which works even if the file is
 * deleted or in another mount namespace. Context: the opener.
 */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/worker/opener.h"
#include "util/clock.h"
#include "util/io.h"

#define MAX_HOLDERS	32
#define REREAD_AFTER	NSEC_PER_SEC

struct mapping {
	uint64_t inode, start, end;
	uint32_t pid;
};

static struct mapping *mappings;
static size_t mapping_count;
static uint64_t read_at;

/* Parse a line of /proc/PID/maps, "START-END r-xp OFFSET DEVICE INODE PATH". */
static void note_mapping(uint32_t pid, const char *line)
{
	char range[40], rights[8], inode[24], *end;
	struct mapping mapping = { .pid = pid };

	if (sscanf(line, "%39s %7s %*s %*s %23s", range, rights, inode) != 3 || !strchr(rights, 'x'))
		return;
	mapping.inode = strtoull(inode, NULL, 10);
	mapping.start = strtoull(range, &end, 16);
	mapping.end = strtoull(end + 1, NULL, 16);
	if (!mapping.inode)
		return;
	mappings = array_extend(mappings, mapping_count, sizeof(mapping));
	mappings[mapping_count++] = mapping;
}

static void read_mappings(void)
{
	char *line = NULL;
	size_t size = 0;
	glob_t maps;

	mapping_count = 0;
	if (glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &maps))
		return;
	for (size_t i = 0; i < maps.gl_pathc; i++) {
		uint32_t pid = strtoul(maps.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		FILE *file = fopen(maps.gl_pathv[i], "re");

		if (!file)
			continue;
		while (getline(&line, &size, file) > 0)
			note_mapping(pid, line);
		fclose(file);
	}
	free(line);
	globfree(&maps);
	read_at = monotonic_now();
}

static int open_through(const struct job *job, const struct mapping *mapping)
{
	int root = open_root_of(mapping->pid), fd = -errno;
	char link[80];

	if (root >= 0) {
		fd = opener_check(job, open_regular_in(root, job->path), false);
		close(root);
	}
	snprintf(link, sizeof(link), "/proc/%u/map_files/%llx-%llx", mapping->pid,
		 (__u64)mapping->start, (__u64)mapping->end);
	if (fd < 0)
		fd = opener_check(job, open_regular(link, 0), false);
	snprintf(link, sizeof(link), "/proc/%u/exe", mapping->pid);
	return fd < 0 ? opener_check(job, open_regular(link, 0), false) : fd;
}

int holders_open(struct job *job)
{
	unsigned int tries = 0;
	int fd = -1;

	/* An offer names its process, and must be quick. */
	if (job->kind == JOB_TAKE) {
		const struct mapping offered = { 0, job->offer.start, job->offer.end, job->holder };

		fd = job->holder ? open_through(job, &offered) : -1;
		return fd < 0 ? -ENOENT : fd;
	}
	if (!read_at || monotonic_now() - read_at > REREAD_AFTER)
		read_mappings();
	for (size_t i = 0; i < mapping_count && fd < 0 && tries < MAX_HOLDERS; i++) {
		if (mappings[i].inode != job->identity.inode)
			continue;
		tries++;
		fd = open_through(job, &mappings[i]);
		if (fd >= 0)
			job->holder = mappings[i].pid;
	}
	return fd < 0 ? -ENOENT : fd;
}
