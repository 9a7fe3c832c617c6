// SPDX-License-Identifier: GPL-2.0-only
/* The counters and thread-counters samplers. */

#include "count/counting.h"
#include "sample/site.h"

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

static void *sample_counters(void *at, const struct pms_sample *sample)
{
	struct pms_counting *counting = sample->site->counting;
	struct pmusample_counters_section *counters = at;

	return finish(counters, PMUSAMPLE_SECTION_COUNTERS, counting,
		      pms_counting_cpu_totals(counting, counters->values));
}

static void *sample_thread_counters(void *at, const struct pms_sample *sample)
{
	struct pms_counting *counting = sample->site->counting;
	struct pmusample_counters_section *counters = at;

	return finish(counters, PMUSAMPLE_SECTION_THREAD_COUNTERS, counting,
		      pms_counting_thread_totals(counting, counters->values));
}

static u32 counters_room(const struct pms_action *action, unsigned int nr_counters)
{
	return nr_counters * sizeof(u64);
}

const struct pms_sampler pms_counters_sampler = {
	.name = "counters",
	.sample = sample_counters,
	.size = sizeof(struct pmusample_counters_section),
	.room = counters_room,
	.traits = PMS_SAMPLER_NEEDS_CURRENT | PMS_SAMPLER_READS_COUNTERS,
};

const struct pms_sampler pms_thread_counters_sampler = {
	.name = "thread-counters",
	.sample = sample_thread_counters,
	.size = sizeof(struct pmusample_counters_section),
	.room = counters_room,
	.traits = PMS_SAMPLER_NEEDS_CURRENT | PMS_SAMPLER_READS_COUNTERS |
		  PMS_SAMPLER_READS_THREAD_TOTALS,
};
