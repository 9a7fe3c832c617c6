/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kstack and ustack samplers share. */
#ifndef PMS_STACK_H
#define PMS_STACK_H

#include "arch/arch.h"

/*
 * The type of a sample whose user stack has yet to be finished from a copy. The complement of
 * the copy's position follows the frames. No reader gets one: see stream/finish.c.
 */
#define PMS_RECORD_UNFINISHED		0x7fff
#define PMS_RECORD_UNFINISHED_WAKING	0x7ffe

static inline bool pms_is_unfinished(const struct pmusample_record *record)
{
	return record->type >= PMS_RECORD_UNFINISHED_WAKING;
}

/* A section that the sample is known to have. */
static inline const void *pms_section_of(const struct pmusample_sample_record *sample, u8 type)
{
	const struct pmusample_section *section = (const void *)(sample + 1);

	while (section->type != type)
		section = (const void *)section + section->length;
	return section;
}

static __always_inline struct pms_walk pms_stack_begin(struct pmusample_stack_section *stack,
						       u32 depth)
{
	return (struct pms_walk) { .next = stack->frames, .limit = stack->frames + depth };
}

/* Finish a section of @type, and return its end. */
static __always_inline void *pms_stack_end(struct pmusample_stack_section *stack, u8 type,
					   const struct pms_walk *walk, u16 valid)
{
	u64 *end = walk->next;

	if (walk->link) {
		*end++ = walk->link;
		valid |= PMUSAMPLE_STACK_HAS_LINK;
		if (IS_ENABLED(CONFIG_PPC64) && walk->saved_link) {
			*end++ = walk->saved_link;
			valid |= PMUSAMPLE_STACK_HAS_SAVED_LINK;
		}
	}
	stack->section = (struct pmusample_section) {
		.type = type,
		.info = walk->end,
		.length = (void *)end - (void *)stack,
		.valid = valid,
		.count = walk->next - stack->frames,
	};
	return end;
}

#endif /* PMS_STACK_H */
