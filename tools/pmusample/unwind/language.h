/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tool knows of each interpreted language. Each has a folder here, and a row in language.c. */
#ifndef UNWIND_LANGUAGE_H
#define UNWIND_LANGUAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmusample.h"

/**
 * struct program - a program or a library, which is not to be trusted
 * @machine: its e_machine
 * @is_native: it is 64-bit and little-endian
 * @context: for the functions
 * @symbol: finds one that it defines
 * @read: copies its initial contents at an address
 * @position: turns an address of its code into an offset in its file
 */
struct program {
	unsigned int machine;
	bool is_native;
	void *context;
	bool (*symbol)(void *context, const char *name, uint64_t *address, uint64_t *size);
	bool (*read)(void *context, uint64_t address, void *to, size_t size);
	bool (*position)(void *context, uint64_t address, uint64_t *position);
};

/**
 * struct language - one &enum pmusample_language
 * @name: in JSON
 * @evaluator: the name of the native function that evaluates its frames
 * @lock_frame: the name of the frame that shows a wait for its global lock
 * @describe: returns 1 if the program is its interpreter; 0 if not; or a negative errno, with
 *	an error_text() that names an interpreter that is not understood
 * @line_at: of a position in a function's bytecode; 0 if unknown
 * @is_hidden: whether a function is one of the interpreter's own, which its tracebacks leave out
 * @is_plumbing: whether a native function of the interpreter's file, whose @name may be NULL,
 *	is part of the interpreter and not of a program that embeds it
 * @only_waits: whether a source file is of the part of its library that waits for others
 */
struct language {
	const char *name;
	const char *evaluator;
	const char *lock_frame;
	int (*describe)(const struct program *program, struct pmusample_interpreter *interpreter);
	uint32_t (*line_at)(const struct pmusample_code_record *code, uint32_t position);
	bool (*is_hidden)(const char *name, const char *source);
	bool (*is_plumbing)(const char *path, const char *name);
	bool (*only_waits)(const char *source);
};

/* NULL for one that this version does not know. */
const struct language *language_of(unsigned int number);
/* As each language's describe(). */
int language_describe(const struct program *program, struct pmusample_interpreter *interpreter);

#endif
