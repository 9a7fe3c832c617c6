/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records that the tool appends to a stream, so that it needs no other file.
 * They hold what resolving the samples had to look up, and no more. Strings follow
 * a record's structure, each ending with a NUL. Files and rules are numbered from 0
 * in the order of their records, which come before any that uses them.
 */
#ifndef FORMAT_TRAILER_H
#define FORMAT_TRAILER_H

#include "pmusample.h"

enum trailer_type {
	TRAILER_FILE = PMUSAMPLE_RECORD_USER,
	TRAILER_SYMBOL,
	TRAILER_LINE,
	TRAILER_RULE,
	TRAILER_SITE,
	TRAILER_CGROUP,
	TRAILER_END,
};

enum trailer_file_kind {
	TRAILER_ELF,
	TRAILER_KERNEL,
	TRAILER_JIT,
	TRAILER_VDSO,
	TRAILER_VDSO32,
	TRAILER_KINDS
};

/* As in its MAP. For a JIT map, the inode is a PID and the mtime its process's start time. */
struct trailer_identity {
	__u64 device;
	__u64 inode;
	__u64 size;
	__s64 mtime;
	__u32 kind;
	__u32 padding;
};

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

/*
 * One for the function at a position, and one for each inlined there, inward.
 * Strings: the inlined function, or nothing; the source file, or nothing.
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

/* How to unwind from a position. */
struct trailer_site {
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

#endif
