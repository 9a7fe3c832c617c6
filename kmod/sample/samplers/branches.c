// SPDX-License-Identifier: GPL-2.0-only
/* The branches sampler. The PMU's driver has read the stack already. */

#include <linux/perf_event.h>

#include "sample/samplers/list.h"

static struct pmusample_branch convert(const struct perf_branch_entry *entry)
{
	return (struct pmusample_branch) {
		.from = entry->from,
		.to = entry->to,
		.flags = (entry->mispred ? PMUSAMPLE_BRANCH_MISPREDICTED : 0) |
			 (entry->predicted ? PMUSAMPLE_BRANCH_PREDICTED : 0) |
			 (entry->in_tx ? PMUSAMPLE_BRANCH_IN_TRANSACTION : 0) |
			 (entry->abort ? PMUSAMPLE_BRANCH_ABORT : 0) |
			 (entry->to ? 0 : PMUSAMPLE_BRANCH_NO_TARGET),
		.cycles = entry->cycles,
	};
}

static void *sample_branches(void *at, const struct pms_sample *sample)
{
	const struct perf_sample_data *data = sample->data;
	struct pmusample_branches_section *branches = at;
	bool present = data->sample_flags & PERF_SAMPLE_BRANCH_STACK && data->br_stack;
	unsigned int i, count = present ? min_t(u64, data->br_stack->nr, PMUSAMPLE_MAX_BRANCHES) : 0;

	for (i = 0; i < count; i++)
		branches->entries[i] = convert(&data->br_stack->entries[i]);
	branches->section = (struct pmusample_section)
		PMS_SECTION(BRANCHES, struct_size(branches, entries, count),
			    present ? PMUSAMPLE_BRANCHES_HAS_ENTRIES : 0);
	branches->section.count = count;
	return branches->entries + count;
}

const struct pms_sampler pms_branches_sampler = {
	.name = "branches",
	.sample = sample_branches,
	.size = sizeof(struct pmusample_branches_section) +
		PMUSAMPLE_MAX_BRANCHES * sizeof(struct pmusample_branch),
	.traits = PMS_SAMPLER_NEEDS_PMU,
};
