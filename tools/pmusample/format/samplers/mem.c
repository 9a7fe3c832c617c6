// SPDX-License-Identifier: GPL-2.0-only
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_mem_section, member)

static const struct section_field fields[] = {
	{ "anon", AT(anon), field_uint, PMUSAMPLE_MEM_HAS_SIZES },
	{ "file", AT(file), field_uint, PMUSAMPLE_MEM_HAS_SIZES },
	{ "shared", AT(shared), field_uint, PMUSAMPLE_MEM_HAS_SIZES },
	{ "swap", AT(swap), field_uint, PMUSAMPLE_MEM_HAS_SIZES },
	{ "page_tables", AT(page_tables), field_uint, PMUSAMPLE_MEM_HAS_SIZES },
	{ "minor_faults", AT(minor_faults), field_uint, PMUSAMPLE_MEM_HAS_FAULTS },
	{ "major_faults", AT(major_faults), field_uint, PMUSAMPLE_MEM_HAS_FAULTS },
	{}
};

const struct sampler mem_sampler = {
	.name = "mem",
	.fields = fields,
};
