/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records that the tool appends to a stream, so that it needs no other file.
 * They hold what resolving the samples had to look up, and no more. Strings follow
 * a record's structure, each ending with a NUL. Files and rules are numbered from 0
 * in the order of their records, which come before any that uses them.
 */
#ifndef FORMAT_TRAILER_H
#define FORMAT_TRAILER_H

#include <stdio.h>

#include "format/rule.h"
#include "pmusample.h"
#include "util/table.h"

#define TRAILER_MAX_STRING	4096	/* longer ones are truncated */

enum trailer_type {
	TRAILER_FILE = PMUSAMPLE_RECORD_USER,
	TRAILER_SYMBOL,
	TRAILER_LINE,
	TRAILER_RULE,
	TRAILER_UNWIND,
	TRAILER_CGROUP,
	TRAILER_END,
	TRAILER_FUNCTION,
	TRAILER_CODE,
	TRAILER_NOTE,	/* a bare struct pmusample_record. Strings: its key; its text */
};

enum trailer_file_kind {
	TRAILER_ELF,
	TRAILER_KERNEL,
	TRAILER_JIT,
	TRAILER_VDSO,
	TRAILER_VDSO32,
	TRAILER_KINDS
};

/*
 * What identifies a file, from its MAP record. For a JIT map, @inode is the PID and @mtime
 * the process's start time. A file that was not seen to be ELF may be an archive of
 * several, so its @page is where in it the map began.
 */
struct trailer_identity {
	__u64 device;
	__u64 inode;
	__u64 size;
	__s64 mtime;
	__u32 kind;
	__u32 page;
};

#define TRAILER_PAGE_SIZE		4096

/* Flags of the records below. */
#define TRAILER_FILE_STRIPPED		(1 << 0)	/* no full table of its symbols was found */
#define TRAILER_FILE_LISTS_CODE		(1 << 1)	/* the JIT has named some of its code */
#define TRAILER_SYMBOL_OVERLOADED	(1 << 0)	/* only its parameters tell it from another */

/* Strings: its path; why it gave no names, or nothing. */
struct trailer_file {
	struct pmusample_record record;
	struct trailer_identity identity;
	__u32 build_id_size;
	__u8 build_id[20];
};

/* Positions are offsets in a file, or addresses. Strings: its name; its module, or nothing. */
struct trailer_symbol {
	struct pmusample_record record;
	__u64 start;
	__u64 end;
	__u32 file;
	__u32 padding;
};

/* A function that has no name. @address is that of its start, in the file's own terms. */
struct trailer_function {
	struct pmusample_record record;
	__u64 start;
	__u64 end;
	__u64 address;
	__u32 file;
	__u32 padding;
};

/*
 * A JIT's function, which appeared between @after and @by, in a program that ran from @from
 * to @until. A later one has a greater @order. Its lines have the positions that
 * TRAILER_CODE_POSITION() gives. Strings: its name.
 */
struct trailer_code {
	struct pmusample_record record;
	__u64 start;
	__u64 end;
	__u64 after;
	__u64 by;
	__u64 from;
	__u64 until;
	__u32 file;
	__u32 order;
};

#define TRAILER_CODE_POSITION(order, offset)	((uint64_t)(order) << 32 | (offset))

/*
 * A position has one of these for its function, and then one for each function inlined
 * there, outermost first. Strings: the inlined function, or nothing; the source file, or
 * nothing.
 */
struct trailer_line {
	struct pmusample_record record;
	__u64 position;
	__u32 file;
	__u32 line;
};

/* A struct unwind_rule follows. */
struct trailer_rule {
	struct pmusample_record record;
};

/* Which rule unwinds the frame at a position. */
struct trailer_unwind {
	struct pmusample_record record;
	__u64 position;
	__u32 file;
	__u32 rule;
};

/* Strings: its path. */
struct trailer_cgroup {
	struct pmusample_record record;
	__u64 id;
};

/* Start it as all zero. Until @out is set, the functions below write nothing. */
struct trailer_writer {
	FILE *out;
	uint32_t file_count;
	struct table rule_numbers;	/* by the rule's address */
	struct pool pool;
};

/* Returns the file's number, for the functions below. Any string may be NULL. */
uint32_t trailer_put_file(struct trailer_writer *writer, const struct trailer_identity *identity,
			  const uint8_t *build_id, uint32_t build_id_size, const char *path,
			  const char *problem, unsigned int flags);
void trailer_put_symbol(struct trailer_writer *writer, uint32_t file, uint64_t start, uint64_t end,
			const char *name, const char *module, unsigned int flags);
void trailer_put_function(struct trailer_writer *writer, struct trailer_function function);
void trailer_put_code(struct trailer_writer *writer, struct trailer_code code, const char *name);
void trailer_put_line(struct trailer_writer *writer, uint32_t file, uint64_t position,
		      const char *inlined, const char *source, uint32_t line);
/* A rule is written once. Equal rules must therefore be one object, which stays in place. */
void trailer_put_unwind(struct trailer_writer *writer, uint32_t file, uint64_t position,
			const struct unwind_rule *rule);
void trailer_put_cgroup(struct trailer_writer *writer, uint64_t id, const char *path);
void trailer_put_note(struct trailer_writer *writer, const char *key, const char *text);
void trailer_put_end(struct trailer_writer *writer);
/* @out stays the caller's. */
void trailer_writer_free(struct trailer_writer *writer);

#endif
