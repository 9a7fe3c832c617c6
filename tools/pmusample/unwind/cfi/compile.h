/* SPDX-License-Identifier: GPL-2.0-only */
/* From libdw's row of call frame information to an unwind rule. */
#ifndef UNWIND_CFI_COMPILE_H
#define UNWIND_CFI_COMPILE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "format/rule.h"

/* glibc's lazy binding on arm64 leaves these bytes out of its frame, though its return address is there. */
#define PLT_PUSHED	16

/*
 * @frame is the row for @address, and @machine its file's e_machine. @rule has room
 * for UNWIND_MAX_OPS. Returns false if a rule cannot express the row.
 */
bool cfi_compile(Dwarf_Frame *frame, unsigned int machine, uint64_t address,
		 struct unwind_rule *rule);

#endif
