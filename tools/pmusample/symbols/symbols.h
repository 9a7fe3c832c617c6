/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a position in a file to its frame. Each lookup tries the trace's trailer first, and
 * then this machine's files, if they are the very ones that were traced.
 */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include <stdio.h>

#include "format/rule.h"
#include "symbols/demangle.h"
#include "symbols/worker.h"

/**
 * struct image - something that has symbols: an ELF file, the kernel or a JIT
 * @file: its own
 * @shown: what frames show of it. Copies of one build at one path share that of the first
 * @identity: from the trace
 * @build_id: likewise, or as found in the file once it is identified
 * @flags: TRAILER_FILE_*
 * @stored: the trailer has it
 * @stored_problem: why it gave no names when the trailer was written, or NULL
 * @stored_symbols: from the trailer; a value is TRAILER_SYMBOL_*
 * @stored_overloads: among those
 * @stored_bounds: from the trailer: functions with no name. A value is an address
 * @stored_code: from the trailer, for a JIT
 * @loaded: it has been looked for on this machine
 * @problem: why that gave no names, or NULL
 * @readable: it is an ELF file that a worker can read
 * @holder: as in its last job
 * @fetched: by role, a file from debuginfod, or NULL
 * @names: holds those of @symbols or @code
 * @symbols: from this machine
 * @bounds: from this machine, of the functions that have no name
 * @bounds_read: @bounds has been fetched
 * @code: from this machine, for a JIT
 * @number: in the trailer that is being written
 * @jit: for a JIT: what jobs need, how to make its runtime name its code, and the state of @code
 */
struct image {
	struct trace_file file;
	struct trace_file *shown;
	struct trailer_identity identity;
	struct build_id build_id;
	unsigned int flags;

	bool stored;
	const char *stored_problem;
	struct ranges stored_symbols;
	struct overloads stored_overloads;
	struct ranges stored_bounds;
	struct timed stored_code;

	bool loaded;
	const char *problem;
	bool readable;
	uint32_t holder;
	const char *fetched[ROLES];
	struct answer names;
	struct ranges symbols, bounds;
	bool bounds_read;
	struct timed code;
	uint32_t number;
	struct {
		struct job_jit facts;
		const char *dump_path;
		const char *advice;
		uint64_t read_at;
		uint32_t next_order;
	} jit;
};

/* A position in an image, and all that is known of it. */
struct location {
	struct trace_frame frame;	/* the innermost */
	const struct trace_function *function;	/* the outermost, which has the symbol */
	struct location_key {
		uint64_t position;
		uint64_t era;
		uint32_t file;
		uint32_t returns;
	} key;
	struct image *image;		/* NULL if nothing is known to be there */
	const struct unwind_rule *rule;
	bool rule_sought;
};

/* Start it as all zero, with @setup.options. */
struct symbols {
	struct job_setup setup;
	bool live;		/* the run goes on, so modules and JIT maps can change */
	uint64_t end_time;	/* of the trace, unless it is live */
	struct trailer_writer trailer;	/* records what is looked up on this machine */

	struct image **images;
	size_t image_count;
	struct image *kernel;
	struct table by_identity, by_build_id, alike, modules, functions, locations, unknown;
	struct table strings, lines, rules, stored_rules, in_trailer, hung_devices;
	struct table codes, code_ids, sources, source_frames;	/* see interpreted.c */
	uint32_t file_count, function_count, frame_count, warnings;

	struct kallsyms *kallsyms;
	struct table cgroups, asked_cgroups;
	bool cgroups_read;
	struct table notes, holders;
	bool holders_read;
	struct worker worker;
	struct job job;
	char kernel_shelf[128];		/* its name when the symbols were sought */
	bool caught_up;			/* with the recorder's service */
	struct pool pool;
};

/* @header must stay where it is. */
void symbols_begin(struct symbols *symbols, const struct pmusample_header_record *header);
void symbols_free(struct symbols *symbols);

/* Find or create the image with this identity, build id and path. */
struct image *symbols_image(struct symbols *symbols, const struct trailer_identity *identity,
			    const struct build_id *build_id, const char *path);

/* Keep in the spool only what the traces after this one, which ends at @end, may need. */
void symbols_prune_spool(struct symbols *symbols, uint64_t end);

/*
 * With @returns, @position is a return address, so the byte before it is looked up. @era
 * distinguishes code that was at the same position at different times, such as two kernel
 * modules.
 */
struct location *symbols_location(struct symbols *symbols, struct image *image, uint64_t position,
				  bool returns, uint64_t era);
/* The same in a JIT's code, at @time. *@until is lowered to when the answer may change. */
struct location *symbols_jit_location(struct symbols *symbols, struct image *image, uint64_t address,
				      bool returns, uint64_t time, uint64_t *until);
/* The same in a kernel function that the stream has named. */
struct location *symbols_kernel_location(struct symbols *symbols, const struct timed_symbol *symbol,
					 uint64_t address, bool returns);
/* For an address that nothing maps, or with @module one in a module that is gone. */
struct location *symbols_unknown(struct symbols *symbols, bool kernel, const char *module);
const struct unwind_rule *symbols_rule(struct symbols *symbols, struct location *location);

/* The rest is for this folder, and for loading a trailer. */

/* The one copy of @string, truncated to @length. It lives as long as @symbols. */
const char *symbols_string(struct symbols *symbols, const char *string, size_t length);
/* Give @file the next id. An empty @path makes it unknown. */
void symbols_init_file(struct symbols *symbols, struct trace_file *file, const char *path,
		       bool kernel);
/* As symbols_image(), for a file of the trailer. */
struct image *symbols_stored_image(struct symbols *symbols, const struct trailer_identity *identity,
				   const struct build_id *build_id, const char *path);
void image_free(struct image *image);
void image_set_build_id(struct image *image, const struct build_id *build_id);
/* Add a level at @position, inlined into the levels that it has so far. */
void symbols_add_line(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct source_line *line);
void symbols_add_rule(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct unwind_rule *rule);

#endif
