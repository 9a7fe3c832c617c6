// SPDX-License-Identifier: GPL-2.0-only
#include "format/samplers/table.h"

#define ROW(TYPE, key, layout)									\
	{ &key##_sampler, #key, PMUSAMPLE_SECTION_##TYPE,					\
	  sizeof(struct pmusample_##layout##_section), offsetof(struct trace_sections, key) },

#define CHECK_SIZE(TYPE, key, layout)								\
	_Static_assert(sizeof(struct pmusample_##layout##_section) % 8 == 0,			\
		       "pad the section " #key " to a multiple of 8 bytes");

SAMPLER_TABLE(CHECK_SIZE)

/* The rows are in the same order as the members. */
#define BY_TYPE(TYPE, key, layout)								\
	[PMUSAMPLE_SECTION_##TYPE] =								\
		&sampler_rows[offsetof(struct trace_sections, key) / sizeof(void *)],

const struct sampler_row sampler_rows[SAMPLER_ROWS] = { SAMPLER_TABLE(ROW) };
const struct sampler_row *const sampler_row_by_type[UINT8_MAX + 1] = { SAMPLER_TABLE(BY_TYPE) };

const char *sampler_name(unsigned int type)
{
	const struct sampler_row *row = type <= UINT8_MAX ? sampler_row_by_type[type] : NULL;

	return row ? row->sampler->name : NULL;
}

uint64_t samplers_needing_more(unsigned int offers)
{
	uint64_t set = 0;

	for_each_sampler(row)
		if (row->sampler->needs & ~offers)
			set |= 1ULL << row->type;
	return set;
}
