// SPDX-License-Identifier: GPL-2.0-only
/* See copies.h. */

#include <linux/mm.h>

#include "unwind/copies.h"
#include "unwind/pages.h"

s64 pms_copies_margin(const struct pms_copies *copies, u64 position)
{
	smp_mb(); /* after the caller has read or written the copy */
	if (position < atomic64_read(&copies->spoiled_below))
		return -1;
	return position + PMS_COPIES_SIZE - atomic64_read(&copies->head);
}

static void spoil_all(struct pms_copies *copies)
{
	s64 old = atomic64_read(&copies->spoiled_below), head = atomic64_read(&copies->head);

	while (old < head && !atomic64_try_cmpxchg(&copies->spoiled_below, &old, head))
		;
}

/* A writer that has stalled stops as soon as it sees that it has been overtaken. */
static void copy_part(struct pms_copies *copies, u64 position, void *to, struct pms_copy_part part)
{
	size_t done, count;

	for (done = 0; done < part.size && pms_copies_margin(copies, position) >= 0; done += count) {
		count = min_t(size_t, part.size - done, PAGE_SIZE - offset_in_page(part.address + done));
		if (!pms_read_user(to + done, part.address + done, count, false))
			memset(to + done, 0xff, count);
	}
}

/* Copy these parts of the address space that is loaded. False if no room in one piece was found. */
bool pms_copies_add(struct pms_copies *copies, const u64 *regs, const struct pms_copy_part *parts,
		    u64 *position)
{
	size_t total = sizeof(struct pms_copy) + parts[0].size + parts[1].size;
	struct pms_copy *copy;
	int tries = 2;

	do {
		if (!tries--)
			return false;
		*position = atomic64_fetch_add(total, &copies->head);
	} while (*position % PMS_COPIES_SIZE + total > PMS_COPIES_SIZE);

	copy = copies->buffer + *position % PMS_COPIES_SIZE;
	memcpy(copy->regs, regs, sizeof(copy->regs));
	memcpy(copy->parts, parts, sizeof(copy->parts));
	copy_part(copies, *position, copy->words, parts[0]);
	copy_part(copies, *position, (void *)copy->words + parts[0].size, parts[1]);
	if (pms_copies_margin(copies, *position) < 0)
		spoil_all(copies);
	return true;
}
