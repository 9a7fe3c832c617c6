/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that a JIT writes to /tmp/perf-PID.map. */
#ifndef SYMBOLS_JIT_H
#define SYMBOLS_JIT_H

#include <errno.h>

#include "symbols/job.h"
#include "symbols/timed.h"

#define MAX_JIT_FILE	(1LL << 30)
/* File times and /proc's start times come from clocks that move by ticks. */
#define FILE_TIME_ERROR	(20 * NSEC_PER_MSEC)

/**
 * struct jit_source - a map that is read after the event, and so has no times of its own
 * @times: all that is known of when its lines were written
 * @growing: its last line may be unfinished
 * @path: for messages
 */
struct jit_source {
	struct code_times times;
	bool growing;
	char path[256];
};

/*
 * Open the map of the job's process. Returns a descriptor; -ENOENT if it has none; or
 * another error, with error_text(), if the map is unreadable or another process's.
 */
int jit_find_map(const struct job_setup *setup, const struct job *job, struct jit_source *source);
/* Answer a JOB_JIT from that map, and close @fd. */
void jit_read_map(FILE *out, const struct job *job, int fd, const struct jit_source *source);

/* How many lines of a map have given a FACT_CODE, and how many could not be parsed. */
struct jit_tally {
	size_t listed, ignored;
};

/* Lines of "START SIZE NAME". If the file is @growing, a last line with no line end is ignored. */
void jit_parse(FILE *out, FILE *file, bool growing, const struct code_times *times,
	       struct jit_tally *tally);
/* Put the error or the warning that a map's tally calls for. */
void jit_judge(FILE *out, const char *path, const struct jit_tally *tally);

#endif
