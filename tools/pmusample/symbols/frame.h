/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frames, functions and files that addresses resolve to. Each exists once, so they can
 * be compared by pointer, and lives as long as its reader. Ids count from 0, for indexing
 * arrays. Strings are raw bytes: print them through util/text.h.
 */
#ifndef SYMBOLS_FRAME_H
#define SYMBOLS_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#define TRACE_UNKNOWN		"[unknown]"
#define TRACE_KERNEL		"[kernel.kallsyms]"
#define TRACE_BUILD_ID_SIZE	20

/**
 * struct trace_file - something that holds code. Two of these can have the same path
 * @id: its number
 * @path: as the process saw it; or TRACE_KERNEL, "[MODULE]", "[vdso]", "[anon]"
 *	for JIT code, or TRACE_UNKNOWN
 * @known: @path is not TRACE_UNKNOWN
 * @kernel: it is the kernel or one of its modules
 * @build_id: in hexadecimal; empty if unknown
 * @why_unnamed: once some of its code has turned out to have no name, the reason
 * @stripped: that reason is that it has no symbols
 */
struct trace_file {
	uint32_t id;
	const char *path;
	bool known;
	bool kernel;
	char build_id[2 * TRACE_BUILD_ID_SIZE + 1];
	const char *why_unnamed;
	bool stripped;
};

/**
 * struct trace_function - a function, or all the code of one file that is in no known function
 * @id: its number
 * @name: demangled; NULL if unknown
 * @file: never NULL
 * @label: for a function that has bounds and no name, one like "xz+0x4a10"; else NULL
 * @start: with @label, its address in the file, as nm would give it. Otherwise it only tells
 *	functions of one name apart
 * @language: NULL unless it is interpreted. Then @file is its source file
 */
struct trace_function {
	uint32_t id;
	const char *name;
	const struct trace_file *file;
	const char *label;
	uint64_t start;
	const struct language *language;
};

/**
 * struct trace_frame - one place in the code, the same in every process
 * @id: its number
 * @function: never NULL
 * @file_offset: of the address in its file; for the kernel and JIT code, the
 *	address itself; 0 for an address that nothing maps
 * @offset: of the address from its function's start, if that has a name or a label
 * @source: with the option lines, or if it is interpreted, its source file; else or if unknown, NULL
 * @line: in @source; 0 if unknown
 * @inlined_into: with the option lines, if @function was inlined here: the next
 *	frame outward, at the same address
 */
struct trace_frame {
	uint32_t id;
	const struct trace_function *function;
	uint64_t file_offset;
	uint64_t offset;
	const char *source;
	uint32_t line;
	const struct trace_frame *inlined_into;
};

#endif
