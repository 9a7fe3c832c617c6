// SPDX-License-Identifier: GPL-2.0-only
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_sysmem_section, member)

static const struct section_field fields[] = {
	{ "total", AT(total), field_uint, PMUSAMPLE_SYSMEM_HAS_SIZES },
	{ "free", AT(free), field_uint, PMUSAMPLE_SYSMEM_HAS_SIZES },
	{ "available", AT(available), field_uint, PMUSAMPLE_SYSMEM_HAS_SIZES },
	{ "file", AT(file), field_uint, PMUSAMPLE_SYSMEM_HAS_SIZES },
	{ "anon", AT(anon), field_uint, PMUSAMPLE_SYSMEM_HAS_SIZES },
	{}
};

const struct sampler sysmem_sampler = {
	.name = "sysmem",
	.fields = fields,
};
