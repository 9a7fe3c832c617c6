// SPDX-License-Identifier: GPL-2.0-only
/* The waker sampler. The wait trigger has noted all that it gives. */

#include "sample/samplers/list.h"

static void *sample_waker(void *at, const struct pms_sample *sample)
{
	struct pmusample_waker_section *section = at;

	*section = *sample->waker;
	return section + 1;
}

const struct pms_sampler pms_waker_sampler = {
	.name = "waker",
	.sample = sample_waker,
	.size = sizeof(struct pmusample_waker_section),
	.traits = PMS_SAMPLER_NEEDS_WAKER,
};
