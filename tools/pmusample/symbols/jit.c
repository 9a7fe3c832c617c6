// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/jit.h"
#include "util/error.h"
#include "util/io.h"
#include "util/lines.h"

#define MAX_MAP_SIZE	(1LL << 30)
/* File times and /proc's start times come from clocks that move by ticks. */
#define TICKS		(20 * NSEC_PER_MSEC)

static bool parse_number(char **text, uint64_t *number)
{
	char *start = *text + strspn(*text, " \t");

	errno = 0;
	*number = strtoull(start, text, 16);
	return isxdigit((unsigned char)*start) && !errno && isblank((unsigned char)**text);
}

static bool parse_line(char *line, struct ranges *functions, struct pool *names)
{
	uint64_t start, size;

	if (!parse_number(&line, &start) || !parse_number(&line, &size))
		return false;
	line += strspn(line, " \t");
	if (*line && start + size > start)
		ranges_add(functions, &(struct range){ start, start + size,
			   pool_copy(names, line, strnlen(line, MAX_NAME - 1)) });
	return true;
}

static void drop_ambiguous(struct ranges *functions)
{
	struct range *items = functions->items;
	size_t kept = 0, next;

	ranges_sort(functions);
	for (size_t i = 0; i < functions->count; i = next) {
		struct range group = items[i];
		bool agreed = true;

		for (next = i + 1; next < functions->count && items[next].start < group.end; next++) {
			agreed = agreed && !strcmp(items[next].name, group.name);
			if (items[next].end > group.end)
				group.end = items[next].end;
		}
		if (agreed)
			items[kept++] = group;
	}
	functions->count = kept;
}

size_t jit_parse(FILE *file, bool growing, struct ranges *functions, struct pool *names)
{
	struct lines lines = { file };
	size_t ignored = 0;

	for (char *line; (line = lines_next(&lines));)
		ignored += (growing && lines.unended) || !parse_line(line, functions, names);
	drop_ambiguous(functions);
	return ignored;
}

/* Whether the traced process's PID now belongs to a later process. */
static bool is_reused(const struct symbols *symbols, const struct image *image)
{
	const struct pmusample_header_record *header = symbols->header;
	char text[1024];
	const char *field = NULL;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%llu/stat", image->identity.inode);
	file = image->identity.mtime < 0 ? NULL : fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = 0;
	fclose(file);

	/* The start time is field 22, in ticks of CLOCK_BOOTTIME; the name is field 2. */
	field = strrchr(text, ')');
	for (int i = 2; field && i < 22; i++)
		field = strchr(field + 1, ' ');
	return field && strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)) >
			image->identity.mtime + (header->boottime - header->record.time) + TICKS;
}

/* A map belongs to the traced process only if it was last written while that process lived. */
static bool is_its_own(const struct symbols *symbols, const struct image *image,
		       const struct stat *status)
{
	const struct pmusample_header_record *header = symbols->header;
	uint64_t written = status->st_mtim.tv_sec * NSEC_PER_SEC + status->st_mtim.tv_nsec;
	uint64_t to_realtime = header->realtime - header->record.time;

	if (image->identity.mtime >= 0 && written + TICKS < image->identity.mtime + to_realtime)
		return false;
	if (image->jit.end_time != UINT64_MAX)
		return written <= image->jit.end_time + to_realtime;
	return !is_reused(symbols, image);
}

static int open_map(char path[PATH_MAX], const char *root, uint32_t pid)
{
	snprintf(path, PATH_MAX, "%s/tmp/perf-%u.map", root, pid);
	return open_regular(path, O_NOFOLLOW);
}

static int open_local_map(char path[PATH_MAX], const struct image *image)
{
	uint32_t pid = image->identity.inode;
	char root[32];
	int fd = -1;

	snprintf(root, sizeof(root), "/proc/%u/root", pid);
	if (image->jit.end_time == UINT64_MAX)
		fd = open_map(path, root, image->jit.ns_pid ?: pid);
	return fd < 0 ? open_map(path, "", pid) : fd;
}

static int read_map(struct symbols *symbols, struct image *image, FILE *file, const char *path,
		    bool growing)
{
	bool first = !image->jit.size;
	size_t ignored;

	ranges_free(&image->symbols);
	ignored = jit_parse(file, growing, &image->symbols, &symbols->pool);
	if (ignored && !image->symbols.count)
		return error_set(EINVAL, "%s has no whole line 'START SIZE NAME' in UTF-8 text", path);
	if (ignored && first)
		warn_format(symbols->options.warn,
			    "%.500s: ignored %zu line%s not a whole 'START SIZE NAME'", path, ignored,
			    ignored == 1 ? " that is" : "s that are");
	return 0;
}

/* Most programs have no map, but one that is there and cannot be read is an error. */
static int open_error(const char *path)
{
	if (errno == ENOENT || errno == ENOTDIR)
		return 0;
	return error_set(errno, "%s: %s", path,
			 errno == EINVAL ? "it is empty, or not a regular file" : strerror(errno));
}

int jit_load(struct symbols *symbols, struct image *image)
{
	char path[PATH_MAX];
	struct stat status;
	int fd = -1, err = 0;
	bool given;
	FILE *file;

	if (symbols->options.symfs)
		fd = open_map(path, symbols->options.symfs, image->identity.inode);
	given = fd >= 0;
	if (symbols->options.symfs && !given)
		err = open_error(path);
	if (!given && symbols->same_boot) {
		fd = open_local_map(path, image);
		err = fd >= 0 ? 0 : err ?: open_error(path);
	}
	if (fd < 0)
		return err;

	file = must(fdopen(fd, "r"));
	if (fstat(fd, &status) || status.st_size > MAX_MAP_SIZE) {
		err = error_set(EFBIG, "%s is larger than 1 GiB", path);
	} else if (!given && !is_its_own(symbols, image, &status)) {
		err = error_set(ESTALE, "%s was not written while the process lived", path);
	} else if (status.st_size != image->jit.size) {
		/*
		 * A JIT may be in the middle of a line, or have died there. A file under
		 * --symfs is taken as complete.
		 */
		err = read_map(symbols, image, file, path, !given);
		image->jit.size = status.st_size;
	}
	fclose(file);
	return err;
}
