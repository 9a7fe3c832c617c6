/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a position in a file to its frame. Each question is put first to the trace's
 * trailer, and then to this machine, whose files count only if they are the same.
 */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include <stdio.h>

#include "format/trailer.h"
#include "resolve/reader.h"
#include "symbols/ranges.h"
#include "unwind/unwind.h"
#include "util/table.h"
#include "util/util.h"

#define MAX_NAME		4096	/* longer symbols and paths are cut */
#define MAX_INLINED		64

struct build_id {
	uint32_t size;
	uint8_t bytes[TRACE_BUILD_ID_SIZE];
};

/**
 * struct image - something that has symbols: an ELF file, the kernel or a JIT map
 * @file: what frames show of it
 * @identity: as the trace tells
 * @build_id: likewise, or as found in the file once it is identified
 * @stored: the trailer has it
 * @stored_problem: why it gave no names when the trailer was written, or NULL
 * @stored_symbols: from the trailer
 * @loaded: this machine has been asked for it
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

/* A position, and all that is known of it. */
struct site {
	struct trace_frame frame;	/* the innermost */
	const struct trace_function *function;	/* the outermost, which has the symbol */
	struct site_key {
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
	bool live;		/* what this machine has can still change */
	FILE *trailer;		/* if set, it gets all that is learnt from this machine */

	struct image **images;
	size_t image_count;
	struct image *kernel;
	struct table by_identity, by_build_id, modules, functions, sites, unknown;
	struct table strings, lines, rules, stored_rules;
	uint32_t file_count, function_count, frame_count, warnings;

	struct stored {
		void **items;
		size_t count;
	} trailer_files, trailer_rules;
	uint32_t saved_files;
	struct table saved_rules;

	struct kallsyms *kallsyms;
	struct table cgroups, asked_cgroups;
	bool cgroups_read;
	struct ranges mappings;		/* of live processes; see locate.c */
	bool mappings_read;
	struct pool pool;
};

/* @header must stay where it is. */
void symbols_begin(struct symbols *symbols, const struct pmusample_header_record *header);
void symbols_free(struct symbols *symbols);

/* The one image that this describes. */
struct image *symbols_image(struct symbols *symbols, const struct trailer_identity *identity,
			    const struct build_id *build_id, const char *path);

/*
 * With @returns, @position follows a call, and is named after the byte before it.
 * @era tells apart different code that was at one position at different times.
 */
struct site *symbols_site(struct symbols *symbols, struct image *image, uint64_t position,
			  bool returns, uint64_t era);
/* For an address that nothing maps, or with @module one in a module that is gone. */
struct site *symbols_unknown(struct symbols *symbols, bool kernel, const char *module);
const struct unwind_rule *symbols_rule(struct symbols *symbols, struct site *site);

/* The rest is for this directory, and for the trailer. */

const char *symbols_string(struct symbols *symbols, const char *string, size_t length);
void symbols_warn(struct symbols *symbols, const char *format, ...) PRINTF_LIKE(2);
void image_set_build_id(struct image *image, const struct build_id *build_id);
/* Add a level inside those that @position has. */
void symbols_add_line(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct source_line *line);
void symbols_add_rule(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct unwind_rule *rule);

#endif
