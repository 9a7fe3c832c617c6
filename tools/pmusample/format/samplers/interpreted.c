// SPDX-License-Identifier: GPL-2.0-only
/* Not a sampler: ustack adds this section. resolve/interleave.c puts its frames among the others. */
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_interpreted_section, member)
#define IN_FRAME(member) MEMBER_OF(struct pmusample_interpreted_frame, member)

static const struct section_field fields[] = {
	{ "language", AT(language), field_uint },
	{ "flags", AT(flags), field_uint },
	{}
};

static const struct section_field frame_fields[] = {
	{ "code", IN_FRAME(code), field_uint },
	{ "position", IN_FRAME(position), field_uint },
	{}
};

const struct sampler interpreted_sampler = {
	.fields = fields,
	.entry_size = sizeof(struct pmusample_interpreted_frame),
	.entry_fields = frame_fields,
	.max_entries = PMUSAMPLE_MAX_DEPTH + 1,
	.in_head = true,
};
