// SPDX-License-Identifier: GPL-2.0-only
/* See copies.h. */

#include <linux/mm.h>

#include "unwind/copies.h"
#include "unwind/pages.h"

/* A writer that has stalled stops as soon as it sees that it has been overtaken. */
static void copy_part(struct pms_arena *copies, u64 position, void *to, struct pms_copy_part part)
{
	size_t done, count;

	for (done = 0; done < part.size && pms_arena_margin(copies, position) >= 0; done += count) {
		count = min_t(size_t, part.size - done, PAGE_SIZE - offset_in_page(part.address + done));
		if (!pms_read_user(to + done, part.address + done, count, false))
			memset(to + done, 0xff, count);
	}
}

/* Copy these parts of the address space that is loaded. False if no room in one piece was found. */
bool pms_copies_add(struct pms_arena *copies, const u64 *regs, const struct pms_copy_part *parts,
		    u64 *position)
{
	struct pms_copy *copy =
		pms_arena_reserve(copies, sizeof(*copy) + parts[0].size + parts[1].size, position);

	if (!copy)
		return false;
	memcpy(copy->regs, regs, sizeof(copy->regs));
	memcpy(copy->parts, parts, sizeof(copy->parts));
	copy_part(copies, *position, copy->words, parts[0]);
	copy_part(copies, *position, (void *)copy->words + parts[0].size, parts[1]);
	pms_arena_commit(copies, *position);
	return true;
}
