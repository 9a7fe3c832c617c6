// SPDX-License-Identifier: GPL-2.0-only
/* Not a sampler: the triggers wall and wait add this section. */
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_observed_section, member)

static const char *const flags[] = { "io", "throttled", NULL };

static const struct section_field fields[] = {
	{ "observed", AT(time), field_time, PMUSAMPLE_OBSERVED_HAS_TIME },
	{ "observed_cpu", AT(cpu), field_uint, PMUSAMPLE_OBSERVED_HAS_CPU },
	{ "observed_flags", AT(section.info), field_flags, .flags = flags },
	{}
};

const struct sampler observed_sampler = {
	.fields = fields,
	.in_head = true,
};
