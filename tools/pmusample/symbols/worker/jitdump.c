// SPDX-License-Identifier: GPL-2.0-only
/* A jitdump file is a header and then records, in the byte order of the machine that wrote it. */
#include <stdlib.h>
#include <string.h>

#include "symbols/worker/journal.h"

#define MAGIC		0x4a695444
#define ARCH_TIMESTAMP	(1 << 0)	/* its times are not CLOCK_MONOTONIC's */
/* A record's code is skipped, so only its name or its lines count toward this. */
#define MAX_KEPT	(16 << 20)
/* perf puts each function behind an ELF header, and V8 and LLVM shift their lines to suit. */
#define LINE_SHIFT	0x40
/* The JVM tells its agent of new code from another thread, so the code may have run already. */
#define LISTING_DELAY	NSEC_PER_SEC
/* In place of a time on another clock: it is after every exec, and every line of a map. */
#define UNTIMED		(NEVER / 2)

enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO };

struct header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct record {
	uint32_t type, size;
	uint64_t time;
};

/* Its name follows, and then its code. */
struct code_load {
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
};

struct code_move {
	uint32_t pid, tid;
	uint64_t vma, old_address, new_address, size, index;
};

/* It comes before its CODE_LOAD. Each line follows as a struct debug_line and a file's name. */
struct debug_info {
	uint64_t address, count;
};

struct debug_line {
	uint64_t address;
	uint32_t line, discriminator;
};

struct dump {
	FILE *out;
	const struct code_scope *scope;
	uint64_t last;		/* the time of the last code */
	bool has_times;
	char *lines;		/* the body of the last DEBUG_INFO */
	size_t lines_size;
	struct table names;	/* by index: a const char * */
	struct pool pool;
};

static bool put_code(struct dump *dump, uint64_t time, uint64_t start, uint64_t size,
		     const char *name)
{
	struct code_times times = { dump->has_times ? time : 0, dump->has_times ? time : NEVER };

	dump->last = dump->has_times ? time : UNTIMED;
	if (!*name || start + size <= start || !scope_code(dump->scope, dump->last, &times))
		return false;
	/* What ran there long before was other code. */
	if (times.after > LISTING_DELAY && times.after - LISTING_DELAY > times.from)
		times.from = times.after - LISTING_DELAY;
	fact_put(dump->out, (struct fact){ FACT_CODE, 0, start, start + size }, &times, sizeof(times),
		 name);
	return true;
}

static void put_lines(const struct dump *dump, uint64_t start)
{
	const char *at = dump->lines + sizeof(struct debug_info), *end = dump->lines + dump->lines_size;
	const char *source = "";
	struct debug_info info;
	struct debug_line line;
	uint64_t shift = 0;

	memcpy(&info, dump->lines, sizeof(info));
	for (uint64_t i = 0; info.address == start && i < info.count && end - at > (long)sizeof(line); i++) {
		memcpy(&line, at, sizeof(line));
		at += sizeof(line);
		if (!i && line.address >= start + LINE_SHIFT)
			shift = LINE_SHIFT;
		/* This name stands for the previous one. */
		if (strcmp(at, "\xff") != 0)
			source = at;
		at += strlen(at) + 1;
		fact_put_line(dump->out, (struct fact){ FACT_CODE_LINE, 0, line.address - shift, 0,
							line.line }, NULL, source);
	}
}

static const char **name_of(struct dump *dump, uint64_t index)
{
	return table_obtain(&dump->names, &dump->pool, &index, sizeof(index), sizeof(char *));
}

/* Takes @body, which has a NUL after its @size bytes. */
static void take(struct dump *dump, const struct record *record, char *body, size_t size)
{
	struct code_load load;
	struct code_move move;

	if (record->type == CODE_LOAD && size > sizeof(load)) {
		const char *name = body + sizeof(load);

		memcpy(&load, body, sizeof(load));
		*name_of(dump, load.index) = pool_copy(&dump->pool, name, strnlen(name, MAX_NAME));
		if (put_code(dump, record->time, load.address, load.size, name) && dump->lines)
			put_lines(dump, load.address);
		free(dump->lines);
		dump->lines = NULL;
	} else if (record->type == CODE_MOVE && size >= sizeof(move)) {
		memcpy(&move, body, sizeof(move));
		put_code(dump, record->time, move.new_address, move.size, *name_of(dump, move.index) ?: "");
	} else if (record->type == DEBUG_INFO && size >= sizeof(struct debug_info)) {
		free(dump->lines);
		dump->lines = body;
		dump->lines_size = size;
		return;
	}
	free(body);
}

/* False at the end of the file, which may be in the middle of a record. */
static bool read_record(struct dump *dump, FILE *file)
{
	struct record record;
	size_t size, kept;
	char *body;

	if (fread(&record, sizeof(record), 1, file) != 1 || record.size < sizeof(record))
		return false;
	size = record.size - sizeof(record);
	kept = record.type == DEBUG_INFO ? MAX_KEPT : sizeof(struct code_load) + MAX_NAME;
	kept = size < kept ? size : kept;
	body = must(malloc(kept + 1));
	if (fread(body, 1, kept, file) != kept) {
		free(body);
		return false;
	}
	body[kept] = 0;
	take(dump, &record, body, kept);
	return size == kept || !fseek(file, (long)(size - kept), SEEK_CUR);
}

uint64_t jitdump_parse(FILE *out, FILE *file, const struct code_scope *scope)
{
	struct dump dump = { out, scope };
	struct header header;

	if (fread(&header, sizeof(header), 1, file) != 1) {
		fact_put_error(out, error_set(EINVAL, "its jitdump file is still empty: the program buffers it"));
		return 0;
	}
	if (header.magic != MAGIC || header.size < sizeof(header) || fseek(file, header.size, SEEK_SET)) {
		fact_put_error(out, error_set(EINVAL, "its jitdump file has no valid header"));
		return 0;
	}
	dump.has_times = !(header.flags & ARCH_TIMESTAMP);
	while (read_record(&dump, file))
		;
	free(dump.lines);
	table_free(&dump.names);
	pool_free(&dump.pool);
	return dump.last;
}
