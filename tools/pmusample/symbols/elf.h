/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that needs elfutils or libiberty. Positions are offsets in the file. */
#ifndef SYMBOLS_ELF_H
#define SYMBOLS_ELF_H

#include <errno.h>

#include "symbols/symbols.h"

#define STUB_SUFFIX	"@plt"

#ifndef THIN

#define ELF_SUPPORTED	true

/* Find the traced file, and set image->elf and ->symbols. On failure error_text() says why. */
int elf_file_load(struct symbols *symbols, struct image *image);
void elf_file_close(struct elf_file *file);

/* Returns how many levels there are, the innermost first. */
unsigned int elf_file_lines(struct elf_file *file, uint64_t position,
			    struct source_line levels[MAX_INLINED]);
/* @rule has room for UNWIND_MAX_OPS. */
bool elf_file_rule(struct elf_file *file, uint64_t position, struct unwind_rule *rule);

/* C++ and Rust, without parameters and hashes. False for any other name, or one too long. */
bool elf_demangle(const char *name, char *result, size_t size);

#else /* THIN */

#define ELF_SUPPORTED	false

static inline int elf_file_load(struct symbols *symbols, struct image *image)
{
	return error_set(ENOTSUP, "a thin build reads no ELF files (use a full one, with --symfs)");
}

static inline void elf_file_close(struct elf_file *file)
{
}

static inline unsigned int elf_file_lines(struct elf_file *file, uint64_t position,
					  struct source_line levels[MAX_INLINED])
{
	return 0;
}

static inline bool elf_file_rule(struct elf_file *file, uint64_t position, struct unwind_rule *rule)
{
	return false;
}

static inline bool elf_demangle(const char *name, char *result, size_t size)
{
	return false;
}

#endif /* THIN */

#endif
