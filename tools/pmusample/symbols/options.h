/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SYMBOLS_OPTIONS_H
#define SYMBOLS_OPTIONS_H

#include <stdbool.h>

#include "util/error.h"

/* Which frames a stack with interpreted ones shows. */
enum shown_frames {
	FRAMES_USUAL,		/* all but the interpreter's own */
	FRAMES_ALL,
	FRAMES_INTERPRETED,
};

/**
 * struct trace_options - where to look for a trace's names
 * @symfs: a directory in which to look for files first, or NULL
 * @kallsyms: a copy of the traced boot's /proc/kallsyms, or NULL
 * @lines: find source lines and inlined frames
 * @frames: which to show
 * @spool: what a recorder has taken while the programs lived, or NULL
 * @recording: ask no debuginfod server, since that could delay the recording
 * @in_series: more files of this recording follow, so keep sorted symbols in @spool for them
 * @warn: if set, called once for each problem that leaves names unknown
 */
struct trace_options {
	const char *symfs;
	const char *kallsyms;
	bool lines;
	enum shown_frames frames;
	struct spool *spool;
	bool recording, in_series;
	warn_fn *warn;
};

#endif
