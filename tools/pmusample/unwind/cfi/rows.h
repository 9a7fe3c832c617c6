/* SPDX-License-Identifier: GPL-2.0-only */
/* Sources of rows. Each adds those of the code from the offset @start in its file up to @end. */
#ifndef UNWIND_CFI_ROWS_H
#define UNWIND_CFI_ROWS_H

#include <elfutils/libdw.h>

#include "unwind/cfi/table.h"

/* A function's call frame information: its CIE, and the instructions of its FDE. */
struct cfi_program {
	const Dwarf_CIE *cie;
	const uint8_t *code, *code_end;
};

void cfi_add_rows(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		  const struct cfi_program *program);

/* For what linkers make, and mostly do not describe. @code is its bytes. */
void stubs_add_plt(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		   const uint8_t *code, bool has_header);
void stubs_add_init(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		    const uint8_t *code);

/* For the functions that compilers add to every file. How much of @code is such, up to STARTUP_MAX. */
#define STARTUP_MAX 512
size_t startup_size(unsigned int machine, const uint8_t *code, size_t size);
void startup_add_rows(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		      const uint8_t *code);

#endif
