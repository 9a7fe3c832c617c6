/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sorted symbols that one file of a rotation leaves in the spool for the next. Listing the kernel's, or
 * parsing a program's, would cost each file far more than its samples do.
 */
#ifndef SYMBOLS_WORKER_SHELF_H
#define SYMBOLS_WORKER_SHELF_H

#include "symbols/ranges.h"
#include "symbols/worker/spool.h"

/* What is kept besides the symbols. */
struct shelf_label {
	struct build_id build_id;
	unsigned int flags;
};

/* Nothing is kept if there is no room. */
void shelf_put(struct spool *spool, const char *name, struct ranges *ranges,
	       const struct shelf_label *label);
/* False if there is none of that name. @ranges must be empty, and cannot be added to afterwards. */
bool shelf_get(const struct spool *spool, const char *name, struct ranges *ranges,
	       struct shelf_label *label);

/* It changes whenever a module is loaded or removed. */
struct spool_name shelf_kernel_name(void);

#endif
