// SPDX-License-Identifier: GPL-2.0-only
/* kstack and ustack. What is printed is the frames that resolve/stack.c makes of them. */
#include "format/samplers/table.h"

const struct sampler kstack_sampler = {
	.name = "kstack",
	.entry_size = sizeof(__u64),
	.max_entries = PMUSAMPLE_MAX_DEPTH,
	.extra_entries = PMUSAMPLE_STACK_HAS_LINK | PMUSAMPLE_STACK_HAS_SAVED_LINK,
	.in_head = true,
};

const struct sampler ustack_sampler = {
	.name = "ustack",
	.entry_size = sizeof(__u64),
	.max_entries = PMUSAMPLE_MAX_DEPTH,
	.extra_entries = PMUSAMPLE_STACK_HAS_LINK | PMUSAMPLE_STACK_HAS_SAVED_LINK,
	.in_head = true,
};
