// SPDX-License-Identifier: GPL-2.0-only
/* See language.h. */

#include "unwind/language.h"
#include "unwind/pages.h"

bool pms_interpreted_read(struct pms_interpreted_walk *walk, void *to, u64 address, size_t size)
{
	while (size) {
		size_t count = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));

		if (!pms_read_user(to, address, count, walk->in_switch)) {
			walk->faulted = true;
			return false;
		}
		to += count;
		address += count;
		size -= count;
	}
	return true;
}

static noinline u64 read_word(struct pms_interpreted_walk *walk, u64 address)
{
	u64 word;

	return pms_interpreted_read(walk, &word, address, sizeof(word)) ? word : 0;
}

u64 pms_interpreted_word(struct pms_interpreted_walk *walk, u64 address)
{
	int error = 0;
	u64 word;

	address = pms_interpreted_pointer(address);
	if (walk->in_switch || !pms_arch_user_begin())
		return read_word(walk, address);
	word = pms_arch_try_user(address, &error);
	pms_arch_user_end();
	return unlikely(error) ? read_word(walk, address) : word;
}
