/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <limits.h>

#include "symbols/elf.h"

/* An open ELF file; all zero if there is none. */
struct elf_handle {
	Elf *elf;
	FILE *file;		/* until all that is wanted has been read */
	struct build_id build_id;
};

struct elf_file {
	struct elf_handle main, debug, shared;	/* the last is dwz's */
	unsigned int machine;
	struct ranges segments;	/* by position; the value is the address of the start */
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf, *shared_dwarf;
	struct ranges units;	/* by address; the value is the offset of a DIE */
	bool units_read;
};

/* locate.c */
int elf_locate(struct symbols *symbols, const struct image *image, struct elf_handle *handle,
	       char root[PATH_MAX]);
/* @root is what elf_locate() gave: the prefix under which the main file was found. */
bool elf_locate_debug(const struct symbols *symbols, const struct image *image, const char *root,
		      struct elf_file *file);
bool elf_locate_shared(const struct symbols *symbols, const char *root, struct elf_file *file);
void elf_handle_detach(struct elf_handle *handle);
void elf_handle_close(struct elf_handle *handle);

/* load.c */
bool elf_file_address(struct elf_file *file, uint64_t position, uint64_t *address);

#endif
