// SPDX-License-Identifier: GPL-2.0-only
/* counters and thread-counters. */
#include "format/samplers/table.h"

/* One value for each of the run's counters, under that counter's name. */
static void put_values(const struct section_printer *printer, const struct section_field *field,
		       const void *data)
{
	const struct pmusample_counters_section *counters = data;
	const struct trace_config *config = printer->config;

	for (unsigned int i = 0; i < config->counter_count; i++) {
		if (i < counters->section.count && counters->section.valid >> i & 1)
			fields_uint(printer->fields, config->counters[i].name, counters->values[i]);
		else
			fields_null(printer->fields, config->counters[i].name);
	}
}

static const struct section_field fields[] = {
	{ .put = put_values },
	{}
};

const struct sampler counters_sampler = {
	.name = "counters",
	.needs = TRIGGER_ON_CPU,
	.fields = fields,
	.entry_size = sizeof(__u64),
	.max_entries = PMUSAMPLE_MAX_COUNTERS,
};

const struct sampler thread_counters_sampler = {
	.name = "thread-counters",
	.needs = TRIGGER_ON_CPU,
	.fields = fields,
	.entry_size = sizeof(__u64),
	.max_entries = PMUSAMPLE_MAX_COUNTERS,
};
