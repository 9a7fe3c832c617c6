/* SPDX-License-Identifier: GPL-2.0-only */
/* What symbols knows, to and from the records of format/trailer.h. */
#ifndef RESOLVE_TRAILER_H
#define RESOLVE_TRAILER_H

#include "symbols/symbols.h"

/* Each does nothing unless a trailer is being written. A file comes before its facts. */
void store_file(struct symbols *symbols, struct image *image, const char *problem);
void store_symbol(struct symbols *symbols, const struct image *image, const struct range *symbol);
void store_line(struct symbols *symbols, const struct image *image, uint64_t position,
		const struct source_line *line);
void store_rule(struct symbols *symbols, const struct image *image, uint64_t position,
		const struct unwind_rule *rule);
void store_cgroup(struct symbols *symbols, uint64_t id, const char *path);
void store_end(struct symbols *symbols);

/* Learn from a record whose layout is good. False if it makes no sense. */
bool store_load(struct symbols *symbols, const struct pmusample_record *record);

#endif
