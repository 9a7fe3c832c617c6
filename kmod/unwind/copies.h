/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies of the stacks whose walks must wait for a table. They never leave the module. */
#ifndef PMS_COPIES_H
#define PMS_COPIES_H

#include <linux/sizes.h>

#include "ring/arena.h"
#include "unwind/step.h"

#define PMS_COPIES_SIZE SZ_16M

/* A thread on its alternate signal stack needs the top of its own stack too. */
#define PMS_COPY_PARTS 2

struct pms_copy_part {
	u64 address, size;
};

/**
 * struct pms_copy - one stack
 * @regs: the thread's
 * @parts: what has been copied; sizes are multiples of 8
 * @words: of each part in turn. A page that was not in memory has all bits set
 */
struct pms_copy {
	u64 regs[PMS_FRAME_REGS];
	struct pms_copy_part parts[PMS_COPY_PARTS];
	u64 words[];
};

/* Context: as in samplers.h. */
bool pms_copies_add(struct pms_arena *copies, const u64 *regs, const struct pms_copy_part *parts,
		    u64 *position);

#endif /* PMS_COPIES_H */
