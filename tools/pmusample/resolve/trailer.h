/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a trace's trailer, which format/trailer.h describes, into its symbols. */
#ifndef RESOLVE_TRAILER_H
#define RESOLVE_TRAILER_H

#include "symbols/symbols.h"

/* Start it as all zero, with @symbols. What it has loaded outlives it. */
struct trailer_loader {
	struct symbols *symbols;
	/* Later records refer to these by index. */
	struct numbered {
		void **items;
		size_t count;
	} files, rules;
};

/* @record has passed layout_check(). Returns false if it is invalid all the same. */
bool trailer_load(struct trailer_loader *loader, const struct pmusample_record *record);
void trailer_loader_free(struct trailer_loader *loader);

#endif
