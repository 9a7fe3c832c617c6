// SPDX-License-Identifier: GPL-2.0-only
/* The fields sampler: a tracepoint's record, as tracefs describes it. */

#include <linux/perf_event.h>

#include "sample/samplers/list.h"

static void *sample_fields(void *at, const struct pms_sample *sample)
{
	const struct perf_sample_data *data = sample->data;
	const struct perf_raw_record *raw = data->sample_flags & PERF_SAMPLE_RAW ? data->raw : NULL;
	size_t size = raw ? min_t(size_t, raw->frag.size, PMUSAMPLE_MAX_FIELDS) : 0;
	struct pmusample_fields_section *section = at;

	section->section = (struct pmusample_section)PMS_SECTION(FIELDS, sizeof(*section) + ALIGN(size, 8),
								 raw ? PMUSAMPLE_FIELDS_HAS_DATA : 0);
	section->section.count = size;
	if (raw)
		memcpy_and_pad(section->data, ALIGN(size, 8), raw->frag.data, size, 0);
	return section->data + ALIGN(size, 8);
}

const struct pms_sampler pms_fields_sampler = {
	.name = "fields",
	.sample = sample_fields,
	.size = sizeof(struct pmusample_fields_section) + PMUSAMPLE_MAX_FIELDS,
	.traits = PMS_SAMPLER_NEEDS_TRACEPOINT,
	.lockdown_hides = "tracepoints' fields",
};
