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
#include "util/clock.h"
#include "util/io.h"
#include "util/lines.h"

#define MAX_LINES	8000000

static bool parse_number(char **text, uint64_t *number)
{
	char *start = *text + strspn(*text, " \t");

	errno = 0;
	*number = strtoull(start, text, 16);
	return isxdigit((unsigned char)*start) && !errno && isblank((unsigned char)**text);
}

static bool parse_line(FILE *out, char *line, const struct code_times *times)
{
	uint64_t start, size;

	if (!parse_number(&line, &start) || !parse_number(&line, &size))
		return false;
	line += strspn(line, " \t");
	line[strnlen(line, MAX_NAME - 1)] = 0;
	if (*line && start + size > start)
		fact_put(out, (struct fact){ FACT_CODE, 0, start, start + size }, times, sizeof(*times),
			 line);
	return true;
}

void jit_parse(FILE *out, FILE *file, bool growing, const struct code_times *times,
	       struct jit_tally *tally)
{
	struct lines lines = { file };

	for (char *line; tally->listed <= MAX_LINES && (line = lines_next(&lines));) {
		if (!(growing && lines.unended) && parse_line(out, line, times))
			tally->listed++;
		else
			tally->ignored++;
	}
}

void jit_judge(FILE *out, const char *path, const struct jit_tally *tally)
{
	if (tally->listed > MAX_LINES)
		fact_put_error(out, error_set(E2BIG, "%s has more than %d million lines", path,
					      MAX_LINES / 1000000));
	if (!tally->ignored)
		return;
	if (!tally->listed) {
		fact_put_error(out, error_set(EINVAL, "%s has no whole line 'START SIZE NAME' in UTF-8 text",
					      path));
		return;
	}
	error_format("%s: ignored %zu line%s not a whole 'START SIZE NAME'", path, tally->ignored,
		     tally->ignored == 1 ? " that is" : "s that are");
	fact_put(out, (struct fact){ FACT_WARNING }, NULL, 0, error_text());
}

void jit_read_map(FILE *out, const struct job *job, int fd, const struct jit_source *source)
{
	uint64_t size = lseek(fd, 0, SEEK_END);
	FILE *file = must(fdopen(fd, "r"));
	struct jit_tally tally = {};

	if (size != job->jit.size) {
		rewind(file);
		fact_put(out, (struct fact){ FACT_FILE, .end = size }, NULL, 0, NULL);
		jit_parse(out, file, source->growing, &source->times, &tally);
		jit_judge(out, source->path, &tally);
	}
	fclose(file);
}

/* Whether the traced process's PID now belongs to a later process. */
static bool is_reused(const struct pmusample_header_record *header, const struct job *job)
{
	char text[1024];
	const char *field = NULL;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%llu/stat", job->identity.inode);
	file = job->identity.mtime < 0 ? NULL : fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = 0;
	fclose(file);

	/* The start time is field 22, in ticks of CLOCK_BOOTTIME; the name is field 2. */
	field = strrchr(text, ')');
	for (int i = 2; field && i < 22; i++)
		field = strchr(field + 1, ' ');
	return field && strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)) >
			job->identity.mtime + (header->boottime - header->record.time) + FILE_TIME_ERROR;
}

/* When a file was last written, on the stream's clock, if the wall clock has not been set since. */
static uint64_t written_at(const struct pmusample_header_record *header, const struct stat *status)
{
	return status->st_mtim.tv_sec * NSEC_PER_SEC + status->st_mtim.tv_nsec -
	       (header->realtime - header->record.time);
}

static bool clock_was_set(const struct pmusample_header_record *header)
{
	return llabs(realtime_offset() - (int64_t)(header->realtime - header->record.time)) >
	       (int64_t)FILE_TIME_ERROR;
}

/* A map belongs to the traced process only if it was last written while that process lived. */
static bool is_its_own(const struct pmusample_header_record *header, const struct job *job,
		       int64_t written)
{
	if (job->identity.mtime >= 0 && written + (int64_t)FILE_TIME_ERROR < job->identity.mtime)
		return false;
	return job->jit.end_time == NEVER ? !is_reused(header, job) :
					    written <= (int64_t)job->jit.end_time;
}

/* If an exec has ended a JIT, the lines are of the program that ran when the last was written. */
static int date(const struct pmusample_header_record *header, const struct job *job,
		const struct stat *status, struct jit_source *source)
{
	uint64_t written = written_at(header, status), exec_time = job->jit.exec_time;

	if (!is_its_own(header, job, (int64_t)written))
		return error_set(ESTALE, "%s was not written while the process lived%s", source->path,
				 clock_was_set(header) ? ", or else the clock has been set since" : "");
	if (!clock_was_set(header))
		source->times.by = written + FILE_TIME_ERROR;
	if (exec_time != NEVER && written < exec_time)
		source->times.until = exec_time;
	else if (exec_time != NEVER)
		source->times.from = exec_time;
	return 0;
}

static int open_map(struct jit_source *source, const char *root, uint32_t pid)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/tmp/perf-%u.map", root, pid);
	snprintf(source->path, sizeof(source->path), "%.255s", path);
	return open_regular(path, O_NOFOLLOW);
}

static int open_local_map(struct jit_source *source, const struct job *job)
{
	uint32_t pid = job->identity.inode;
	int root = job->jit.end_time == NEVER ? open_root_of(pid) : -1, fd = -1;

	if (root >= 0) {
		snprintf(source->path, sizeof(source->path), "/tmp/perf-%u.map", job->jit.ns_pid ?: pid);
		fd = open_regular_in(root, source->path);
		close(root);
	}
	return fd < 0 ? open_map(source, "", pid) : fd;
}

/* Most programs have no map, but one that is there and cannot be read is an error. */
static int open_error(const char *path)
{
	if (errno == ENOENT || errno == ENOTDIR)
		return 0;
	return error_set(errno, "%s: %s", path,
			 errno == EINVAL ? "it is empty, or not a regular file" : strerror(errno));
}

int jit_find_map(const struct job_setup *setup, const struct job *job, struct jit_source *source)
{
	struct stat status;
	int fd = -1, err = 0;

	*source = (struct jit_source){ { .by = NEVER, .until = NEVER } };
	if (setup->options.symfs) {
		fd = open_map(source, setup->options.symfs, job->identity.inode);
		err = fd >= 0 ? 0 : open_error(source->path);
	}
	/* A JIT may be in the middle of a line, or have died there. A file under --symfs is complete. */
	source->growing = fd < 0;
	if (fd < 0 && setup->same_boot) {
		fd = open_local_map(source, job);
		err = fd >= 0 ? 0 : err ?: open_error(source->path);
	}
	if (fd < 0)
		return err ?: -ENOENT;

	if (fstat(fd, &status) || status.st_size > MAX_JIT_FILE)
		err = error_set(EFBIG, "%s is larger than 1 GiB", source->path);
	else if (source->growing)
		err = date(setup->header, job, &status, source);
	if (err)
		close(fd);
	return err ?: fd;
}
