// SPDX-License-Identifier: GPL-2.0-only
/* What is printed is what resolve/tracepoint.c makes of its bytes. */
#include "format/samplers/table.h"

const struct sampler fields_sampler = {
	.name = "fields",
	.needs = TRIGGER_TRACEPOINT,
	.entry_size = 1,
	.max_entries = PMUSAMPLE_MAX_FIELDS,
	.in_head = true,
};
