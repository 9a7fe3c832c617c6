// SPDX-License-Identifier: GPL-2.0-only
/* The sysmem sampler. si_meminfo() would take a lock; these take none. */

#include <linux/mm.h>
#include <linux/vmstat.h>

#include "sample/samplers/list.h"

static void *sample_sysmem(void *at, const struct pms_sample *sample)
{
	struct pmusample_sysmem_section *sysmem = at;

	*sysmem = (struct pmusample_sysmem_section) {
		.section = PMS_SECTION(SYSMEM, sizeof(*sysmem), PMUSAMPLE_SYSMEM_HAS_SIZES),
		.total = totalram_pages() * PAGE_SIZE,
		.free = global_zone_page_state(NR_FREE_PAGES) * PAGE_SIZE,
		.available = si_mem_available() * PAGE_SIZE,
		.file = global_node_page_state(NR_FILE_PAGES) * PAGE_SIZE,
		.anon = global_node_page_state(NR_ANON_MAPPED) * PAGE_SIZE,
	};
	return sysmem + 1;
}

const struct pms_sampler pms_sysmem_sampler = {
	.name = "sysmem",
	.sample = sample_sysmem,
	.size = sizeof(struct pmusample_sysmem_section),
	.traits = PMS_SAMPLER_CHANGES_IN_SLEEP,
};
