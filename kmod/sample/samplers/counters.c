// SPDX-License-Identifier: GPL-2.0-only
/* The counters and thread-counters samplers. */

#include "count/counting.h"

static void *finish(struct pmusample_counters_section *counters, u8 type,
		    const struct pms_counting *counting, u16 valid)
{
	unsigned int count = pms_counting_count(counting);

	counters->section = (struct pmusample_section) {
		.type = type,
		.length = struct_size(counters, values, count),
		.valid = valid,
		.count = count,
	};
	return counters->values + count;
}

void *pms_sample_counters(void *at, const struct pms_sample *sample)
{
	struct pms_counting *counting = sample->site->run->counting;
	struct pmusample_counters_section *counters = at;

	return finish(counters, PMUSAMPLE_SECTION_COUNTERS, counting,
		      pms_counting_cpu_totals(counting, counters->values));
}

void *pms_sample_thread_counters(void *at, const struct pms_sample *sample)
{
	struct pms_counting *counting = sample->site->run->counting;
	struct pmusample_counters_section *counters = at;

	return finish(counters, PMUSAMPLE_SECTION_THREAD_COUNTERS, counting,
		      pms_counting_thread_totals(counting, counters->values));
}
