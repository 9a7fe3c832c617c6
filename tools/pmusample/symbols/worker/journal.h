/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A JIT's map has no times. So a recorder copies it as it grows into a journal: a list of
 * entries, each followed by its bytes, which say when those appeared.
 */
#ifndef SYMBOLS_WORKER_JOURNAL_H
#define SYMBOLS_WORKER_JOURNAL_H

#include "symbols/jit.h"

enum journal_kind {
	JOURNAL_LINES,		/* they appeared between @after and @by, the last of them at @time */
	JOURNAL_EXEC,		/* at @time the process began to generate code for a new program */
	JOURNAL_PARENT,		/* it was forked at @time from the process whose journal is named */
	JOURNAL_STALE,		/* the map began with the lines of an earlier process */
	JOURNAL_PROBLEM,	/* a message: why some lines were not copied */
};

struct journal_entry {
	uint32_t kind;
	uint32_t size;
	uint64_t after, by;
	uint64_t time;
};

/* Answer a JOB_JIT, from the spool if it has the process. Context: the parser. */
int journal_read(FILE *out, const struct job *job);

/**
 * struct code_scope - which of a process's generated code is asked about
 * @fork_time: NEVER for all of it; or else only what a child that was forked then has inherited
 * @until: no name holds after this time
 * @execs: when the process began to generate code for a new program
 * @exec_count: of those
 */
struct code_scope {
	uint64_t fork_time, until;
	uint64_t *execs;
	size_t exec_count;
};

/*
 * Set the times of code that appeared between @times' after and by, in the program that ran
 * at @time. False if it is outside the scope.
 */
bool scope_code(const struct code_scope *scope, uint64_t time, struct code_times *times);

/* Put the facts of a jitdump file, whose format perf defines. Returns the time of its last code, or 0. */
uint64_t jitdump_parse(FILE *out, FILE *file, const struct code_scope *scope);

#endif
