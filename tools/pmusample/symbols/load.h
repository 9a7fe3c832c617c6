/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting an image's names from this machine. */
#ifndef SYMBOLS_LOAD_H
#define SYMBOLS_LOAD_H

#include "symbols/symbols.h"

/* Once for each image: fill its symbols or its code, and enter it in the trailer. */
void image_load(struct symbols *symbols, struct image *image);
/* Once, after that: fill in the bounds of its functions that have no name. */
void image_load_bounds(struct symbols *symbols, struct image *image);
/* Call for each record that says that the kernel's code may have changed. */
void image_note_kernel_change(struct symbols *symbols);
/* After image_load(): make sure that the kernel's symbols are right for this address. */
void image_reach_kernel(struct symbols *symbols, uint64_t address);
/* In a live run, read a JIT's map again if it may have changed since before @time. */
void image_reload_code(struct symbols *symbols, struct image *image, uint64_t time);
/* Ask about an ELF file. The answer is empty if the file cannot be read. Free its data. */
struct answer image_ask(struct symbols *symbols, struct image *image, enum job_kind kind,
			uint64_t position);

#endif
