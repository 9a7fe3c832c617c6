/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address space is a persistent treap of extents that do not overlap. A change copies
 * the nodes on its path and leaves the old root valid, so a fork costs nothing and every
 * earlier state stays available. The empty space is NULL.
 */
#ifndef RESOLVE_SPACE_H
#define RESOLVE_SPACE_H

#include <stdint.h>

#include "util/pool.h"

struct extent {
	uint64_t start, end;
	uint64_t bias;		/* added to an address, gives its position in @owner */
	void *owner;
};

struct space;

/*
 * Returns @space with @extent replacing whatever it overlaps. Nodes created under the same
 * @stamp are changed in place, so use a new stamp whenever the old root must stay valid.
 */
struct space *space_cover(struct space *space, const struct extent *extent, uint64_t stamp,
			  struct pool *pool);
const struct extent *space_find(const struct space *space, uint64_t address);
/* The lowest extent that ends above @address, or NULL. */
const struct extent *space_find_from(const struct space *space, uint64_t address);

#endif
