// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "symbols/worker/journal.h"
#include "symbols/worker/request.h"
#include "symbols/worker/spool.h"

#define MAX_ANCESTORS	8

/* One that is being read. */
struct journal {
	struct spool_name name;
	FILE *file;
	struct code_scope scope;
};

static FILE *open_in_spool(const char *name, const char *suffix)
{
	char whole[SPOOL_NAME_SIZE + sizeof(SPOOL_DUMP)];
	int fd;

	snprintf(whole, sizeof(whole), "%s%s", name, suffix);
	fd = request_open(OPEN_JOURNAL, ROLE_MAIN, whole, NULL);
	return fd < 0 ? NULL : must(fdopen(fd, "r"));
}

/* The job's @own process may have ended before its jitdump file was offered. */
static FILE *open_dump(const char *name, bool own)
{
	FILE *copy = open_in_spool(name, SPOOL_DUMP);
	int fd = !copy && own ? request_open(OPEN_JIT_DUMP, ROLE_MAIN, NULL, NULL) : -1;

	return fd < 0 ? copy : must(fdopen(fd, "r"));
}

static uint64_t size_of(FILE *file)
{
	long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : 0;

	if (file)
		rewind(file);
	return size;
}

/* Returns the entry's bytes, with a NUL after them, for free(); or NULL at the end. */
static char *next_entry(FILE *file, struct journal_entry *entry)
{
	char *bytes;

	if (fread(entry, sizeof(*entry), 1, file) != 1)
		return NULL;
	bytes = must(calloc(1, entry->size + 1UL));
	if (fread(bytes, 1, entry->size, file) == entry->size)
		return bytes;
	free(bytes);
	return NULL;
}

/* The time for which the program ran that the process was running at @time. */
static struct code_times program_at(const struct code_scope *scope, uint64_t time)
{
	struct code_times times = { .until = NEVER };

	for (size_t i = 0; i < scope->exec_count; i++) {
		if (scope->execs[i] <= time)
			times.from = MAX(times.from, scope->execs[i]);
		else
			times.until = MIN(times.until, scope->execs[i]);
	}
	return times;
}

bool scope_code(const struct code_scope *scope, uint64_t time, struct code_times *times)
{
	struct code_times program = program_at(scope, time);

	if (scope->fork_time == NEVER) {
		times->from = program.from;
		times->until = MIN(program.until, scope->until);
		return true;
	}
	if (times->after >= scope->fork_time || program.from > scope->fork_time ||
	    program.until <= scope->fork_time)
		return false;
	/* Code from about the time of the fork may or may not be in the child. */
	*times = (struct code_times){ .by = times->by <= scope->fork_time ? 0 : NEVER,
				      .until = scope->until };
	return true;
}

static void put_lines(FILE *out, const struct code_scope *scope, const struct journal_entry *entry,
		      char *bytes, struct jit_tally *tally)
{
	struct code_times times = { entry->after, entry->by };
	FILE *text;

	if (!entry->size || !scope_code(scope, entry->time, &times))
		return;
	text = must(fmemopen(bytes, entry->size, "r"));
	jit_parse(out, text, true, &times, tally);
	fclose(text);
}

/* Read its execs, and set up @parent. False if it has none. */
static bool survey(struct journal *journal, struct journal *parent)
{
	struct code_scope *scope = &journal->scope;
	struct journal_entry entry;

	*parent = (struct journal){ .scope.until = scope->until };
	for (char *bytes; (bytes = next_entry(journal->file, &entry)); free(bytes)) {
		if (entry.kind == JOURNAL_PARENT) {
			snprintf(parent->name.text, sizeof(parent->name.text), "%s", bytes);
			parent->scope.fork_time = entry.time;
		} else if (entry.kind == JOURNAL_EXEC) {
			scope->execs = array_extend(scope->execs, scope->exec_count, sizeof(uint64_t));
			scope->execs[scope->exec_count++] = entry.time;
		}
	}
	rewind(journal->file);
	if (scope->fork_time == NEVER)
		parent->scope.until = MIN(scope->until, program_at(scope, 0).until);
	if (*parent->name.text && (scope->fork_time == NEVER || !program_at(scope, scope->fork_time).from))
		parent->file = open_in_spool(parent->name.text, "");
	return parent->file;
}

/*
 * Put its facts, and close it. A jitdump file has exact times, so it replaces the map as far as
 * it goes. A JIT may buffer it, and then only the map has the newest code.
 */
static void put_journal(FILE *out, struct journal *journal, const char *map_name)
{
	const struct code_scope *scope = &journal->scope;
	FILE *dump = open_dump(journal->name.text, map_name);
	bool has_dump = size_of(dump), stale = false;
	uint64_t last = has_dump ? jitdump_parse(out, dump, scope) : 0;
	uint64_t first = program_at(scope, last).from;
	struct journal_entry entry;
	struct jit_tally tally = {};

	for (char *bytes; (bytes = next_entry(journal->file, &entry)); free(bytes)) {
		stale |= entry.kind == JOURNAL_STALE;
		if (entry.kind == JOURNAL_LINES &&
		    (!last || entry.time < first || entry.time > last + FILE_TIME_ERROR))
			put_lines(out, scope, &entry, bytes, &tally);
		else if (entry.kind == JOURNAL_PROBLEM && map_name)
			fact_put(out, (struct fact){ FACT_ERROR, .number = EINVAL }, NULL, 0, bytes);
	}
	if (map_name)
		jit_judge(out, map_name, &tally);
	if (map_name && stale && !tally.listed && !has_dump)
		fact_put_error(out, error_set(ESTALE, "%s was not written while the process lived", map_name));
	/* This says that it is empty. */
	if (dump && !has_dump && map_name && !tally.listed)
		jitdump_parse(out, dump, scope);
	if (dump)
		fclose(dump);
	fclose(journal->file);
	free(scope->execs);
}

/* With no recorder, the process's own files are all that there is. */
static int read_afterwards(FILE *out, const struct job *job)
{
	int fd = request_open(OPEN_JIT_DUMP, ROLE_MAIN, NULL, NULL);
	struct reply reply;
	uint64_t size;
	FILE *dump;

	if (fd < 0) {
		fd = request_open(OPEN_JIT_MAP, ROLE_MAIN, NULL, &reply);
		if (fd < 0)
			return fd == -ENOENT ? 0 : error_set(-fd, "%s", reply.text);
		jit_read_map(out, job, fd, &reply.source);
		return 0;
	}
	dump = must(fdopen(fd, "r"));
	size = size_of(dump);
	if (size != job->jit.size) {
		fact_put(out, (struct fact){ FACT_FILE, .end = size }, NULL, 0, NULL);
		jitdump_parse(out, dump, &(struct code_scope){ NEVER, NEVER });
	}
	fclose(dump);
	return 0;
}

int journal_read(FILE *out, const struct job *job)
{
	struct journal line[MAX_ANCESTORS + 1] = {
		{ spool_journal_name(job->identity.inode, job->identity.mtime), NULL, { NEVER, job->stalled_at } } };
	char map_name[32];
	size_t count = 1;
	uint64_t size;
	FILE *dump;

	line[0].file = open_in_spool(line[0].name.text, "");
	if (!line[0].file)
		return read_afterwards(out, job);
	dump = open_dump(line[0].name.text, true);
	size = size_of(line[0].file) + size_of(dump);
	if (dump)
		fclose(dump);
	if (size == job->jit.size) {
		fclose(line[0].file);
		return 0;
	}

	fact_put(out, (struct fact){ FACT_FILE, .end = size }, NULL, 0, NULL);
	while (count <= MAX_ANCESTORS && survey(&line[count - 1], &line[count]))
		count++;
	snprintf(map_name, sizeof(map_name), "/tmp/perf-%u.map",
		 job->jit.ns_pid ?: (uint32_t)job->identity.inode);
	while (count--)
		put_journal(out, &line[count], count ? NULL : map_name);
	if (job->stalled_at < job->jit.end_time)
		return error_set(EIO, "%s was not followed to the end: some JIT's file system does not answer, or TMPDIR is full",
				 map_name);
	return 0;
}
