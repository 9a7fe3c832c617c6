/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a position in a file to its frame. Each lookup tries the trace's trailer first, and
 * then this machine's files, if they are the very ones that were traced.
 */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include <stdio.h>

#include "format/rule.h"
#include "format/trailer.h"
#include "symbols/frame.h"
#include "symbols/options.h"
#include "symbols/ranges.h"
#include "util/table.h"
#include "util/util.h"

#define MAX_NAME		TRAILER_MAX_STRING	/* longer symbols and paths are truncated */
#define MAX_INLINED		64

struct build_id {
	uint32_t size;
	uint8_t bytes[TRACE_BUILD_ID_SIZE];
};

/**
 * struct image - something that has symbols: an ELF file, the kernel or a JIT map
 * @file: what frames show of it
 * @identity: from the trace
 * @build_id: likewise, or as found in the file once it is identified
 * @stored: the trailer has it
 * @stored_problem: why it gave no names when the trailer was written, or NULL
 * @stored_symbols: from the trailer
 * @loaded: it has been looked for on this machine
 * @symbols: from this machine
 * @elf: likewise
 * @number: in the trailer that is being written
 * @jit: for a JIT map, its process, and the size at which the map was read
 */
struct image {
	struct trace_file file;
	struct trailer_identity identity;
	struct build_id build_id;
	bool stored;
	const char *stored_problem;
	struct ranges stored_symbols;
	bool loaded;
	struct ranges symbols;
	struct elf_file *elf;
	uint32_t number;
	struct {
		uint32_t ns_pid;
		uint64_t end_time;
		int64_t size;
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

/* One level of the functions at a position. Only an inlined one has a name. */
struct source_line {
	const char *name;
	const char *source;
	uint32_t line;
};

/* Start it as all zero, with @options. */
struct symbols {
	struct trace_options options;
	const struct pmusample_header_record *header;
	bool same_boot;
	bool live;		/* the run goes on, so modules and JIT maps can change */
	struct trailer_writer trailer;	/* records what is looked up on this machine */

	struct image **images;
	size_t image_count;
	struct image *kernel;
	struct table by_identity, by_build_id, modules, functions, locations, unknown;
	struct table strings, lines, rules, stored_rules;
	uint32_t file_count, function_count, frame_count, warnings;

	struct kallsyms *kallsyms;
	struct table cgroups, asked_cgroups;
	bool cgroups_read;
	struct ranges mappings;		/* of live processes; see elf/locate.c */
	bool mappings_read;
	struct pool pool;
};

/* @header must stay where it is. */
void symbols_begin(struct symbols *symbols, const struct pmusample_header_record *header);
void symbols_free(struct symbols *symbols);

/* Find or create the image with this identity, build id and path. */
struct image *symbols_image(struct symbols *symbols, const struct trailer_identity *identity,
			    const struct build_id *build_id, const char *path);

/*
 * With @returns, @position is a return address, so the byte before it is looked up. @era
 * distinguishes code that was at the same position at different times, such as two kernel
 * modules.
 */
struct location *symbols_location(struct symbols *symbols, struct image *image, uint64_t position,
				  bool returns, uint64_t era);
/* For an address that nothing maps, or with @module one in a module that is gone. */
struct location *symbols_unknown(struct symbols *symbols, bool kernel, const char *module);
const struct unwind_rule *symbols_rule(struct symbols *symbols, struct location *location);

/* The rest is for this folder, and for loading a trailer. */

/* The one copy of @string, truncated to @length. It lives as long as @symbols. */
const char *symbols_string(struct symbols *symbols, const char *string, size_t length);
/* Give @file the next id. An empty @path makes it unknown. */
void symbols_init_file(struct symbols *symbols, struct trace_file *file, const char *path,
		       bool kernel);
void image_set_build_id(struct image *image, const struct build_id *build_id);
/* Add a level at @position, inlined into the levels that it has so far. */
void symbols_add_line(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct source_line *line);
void symbols_add_rule(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct unwind_rule *rule);

#endif
