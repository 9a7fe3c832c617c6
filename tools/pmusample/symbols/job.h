/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A job is one question about a traced file, and its answer is a list of facts. Files are
 * untrusted, so a full build has them parsed by other processes: see worker.h.
 */
#ifndef SYMBOLS_JOB_H
#define SYMBOLS_JOB_H

#include <limits.h>
#include <stdio.h>

#include "format/trailer.h"
#include "symbols/frame.h"
#include "symbols/options.h"

#define MAX_NAME	TRAILER_MAX_STRING	/* longer symbols and paths are truncated */
#define MAX_INLINED	64
#define NEVER		UINT64_MAX

struct build_id {
	uint32_t size;
	uint8_t bytes[TRACE_BUILD_ID_SIZE];
};

/* One level of the functions at a position. Only an inlined one has a name. */
struct source_line {
	const char *name;
	const char *source;
	uint32_t line;
};

/* The same for all of a trace's jobs. @header is NULL while files are only being taken. */
struct job_setup {
	struct trace_options options;
	const struct pmusample_header_record *header;
	bool same_boot;
};

enum job_kind {
	JOB_TAKE, /* copy what names need of an ELF file into the spool; perhaps FACT_INTERPRETER */
	JOB_LOAD, /* FACT_FILE, each FACT_SYMBOL, and perhaps FACT_WANTED */
	JOB_BOUNDS, /* a FACT_FUNCTION for each entry of the unwind table */
	JOB_LINES, /* a FACT_LINE for each function at the position, the outermost first */
	JOB_RULE, /* the FACT_RULE at the position, if there is one */
	JOB_OVERLOADED, /* FACT_YES if the symbol that starts at the position is overloaded */
	JOB_TABLE, /* FACT_TABLE; then FACT_INTERPRETER, or FACT_WARNING for one that is not understood */
	JOB_JIT, /* FACT_FILE and each FACT_CODE; nothing if @jit.size is still its size */
};

/* The parts of a program that can be separate files. */
enum file_role { ROLE_MAIN, ROLE_DEBUG, ROLE_SHARED, ROLES };

/**
 * struct job - one question
 * @kind: what is asked
 * @file: a number that is the same in all jobs about this file
 * @position: an offset in the file
 * @identity: from the trace
 * @build_id: likewise
 * @holder: a live process that maps the file, or 0; it is set if one is found
 * @hung: the file's file system does not answer, so only copies may be used
 * @has_bias: the trace tells @bias, so that a debug file can serve without the file itself
 * @bias: an address in the file's own terms, less its position
 * @offer: for JOB_TAKE, the module's offer
 * @jit: for JOB_JIT, more about the process, whose times are NEVER if unknown
 * @stalled_at: for JOB_JIT, the time after which journals are incomplete, or NEVER
 * @path: as the process saw it; for JOB_JIT, that of its jitdump file
 * @fetched: for each role, a file that debuginfod has given, or nothing
 */
struct job {
	enum job_kind kind;
	uint32_t file;
	uint64_t position;
	struct trailer_identity identity;
	struct build_id build_id;
	uint32_t holder;
	bool hung, has_bias;
	uint64_t bias;
	struct {
		uint64_t serial, start, end;
	} offer;
	struct job_jit {
		uint32_t ns_pid;
		uint64_t exec_time, end_time;
		uint64_t dump_inode;
		uint64_t size;
	} jit;
	uint64_t stalled_at;
	char path[MAX_NAME + 1];
	char fetched[ROLES][PATH_MAX];
};

enum fact_kind {
	FACT_ERROR,	/* @number is an errno, and the text says why the job failed */
	FACT_WARNING,
	FACT_FILE,	/* @number is TRAILER_FILE_*, @end a JIT's size; the text a struct build_id */
	FACT_WANTED,	/* no file was found for the role @number; the text is its struct build_id */
	FACT_SYMBOL,	/* the text is its name */
	FACT_FUNCTION,	/* one with no name; @number is its address in the file's own terms */
	FACT_LINE,	/* @number is the line; the text is an inlined function's name and the source */
	FACT_RULE,	/* the text is a struct unwind_rule */
	FACT_YES,
	FACT_TABLE,	/* the text is as unwind_table_write() writes it */
	FACT_INTERPRETER, /* the text is a struct pmusample_interpreter */
	FACT_CODE,	/* generated code; the text is a struct code_times, and then its name */
	FACT_CODE_LINE,	/* of the last FACT_CODE, from @start on; otherwise as FACT_LINE */
};

/* @size bytes of text follow, and end in a NUL. */
struct fact {
	uint32_t kind;
	uint32_t size;
	uint64_t start, end;
	uint64_t number;
};

static inline const char *fact_text(const struct fact *fact)
{
	return (const char *)(fact + 1);
}

/* The facts of one answer, in memory that is the reader's to free. */
struct answer {
	char *data;
	size_t size;
};

/* The identity of the file that a MAP record with PMUSAMPLE_MAP_FILE describes. */
void identify_map(const struct pmusample_map_record *map, struct trailer_identity *identity,
		  struct build_id *build_id);
/* A JIT maps its jitdump file as code, only so that profilers learn of it. */
bool is_jit_dump(const char *path);
/* The length of a map's path, without the " (deleted)" that the kernel may have added. */
size_t undeleted_length(const char *path);
void job_set_path(struct job *job, const char *path);

/* Write @fact with @size bytes, and then @text if that is not NULL. */
void fact_put(FILE *out, struct fact fact, const void *bytes, size_t size, const char *text);
/* A FACT_ERROR with error_text(), if @err is one. */
void fact_put_error(FILE *out, int err);
void fact_put_line(FILE *out, struct fact fact, const char *name, const char *source);

/* The fact after @last, or with NULL the first. NULL at the end, or where the answer is damaged. */
const struct fact *fact_next(const struct answer *answer, const struct fact *last);
/* Its second string, which may be empty. */
const char *fact_source(const struct fact *fact);
/* False if it holds none. */
bool fact_build_id(const struct fact *fact, struct build_id *id);

#define for_each_fact(fact, answer) \
	for (const struct fact *(fact) = NULL; ((fact) = fact_next(answer, fact));)

/* In hexadecimal. */
struct build_id_text {
	char text[2 * TRACE_BUILD_ID_SIZE + 1];
} format_build_id(const struct build_id *id);

#endif
