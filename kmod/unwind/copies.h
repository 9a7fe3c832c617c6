/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies of the stacks whose walks must wait for a table. They never leave the module. All
 * CPUs write to one circular buffer, with no lock, and a new copy overwrites the oldest.
 */
#ifndef PMS_COPIES_H
#define PMS_COPIES_H

#include <linux/sizes.h>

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

/**
 * struct pms_copies - the buffer. A copy's position is the number of bytes that came before it
 * @buffer: %PMS_COPIES_SIZE bytes, or NULL if the run makes no copies
 * @head: the next position
 * @spoiled_below: a stalled writer may have overwritten any copy below this position
 */
struct pms_copies {
	void *buffer;
	atomic64_t head;
	atomic64_t spoiled_below;
};

/* Context: as in samplers.h. */
bool pms_copies_add(struct pms_copies *copies, const u64 *regs, const struct pms_copy_part *parts,
		    u64 *position);

static inline const struct pms_copy *pms_copies_at(const struct pms_copies *copies, u64 position)
{
	return copies->buffer + position % PMS_COPIES_SIZE;
}

/* How many bytes can be added before the copy is overwritten; negative if it may have been. */
s64 pms_copies_margin(const struct pms_copies *copies, u64 position);

#endif /* PMS_COPIES_H */
