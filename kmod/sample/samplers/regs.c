// SPDX-License-Identifier: GPL-2.0-only
/* The regs sampler. */

#include "arch/arch.h"
#include "sample/site.h"

static void *sample_regs(void *at, const struct pms_sample *sample)
{
	struct pmusample_regs_section *section = at;
	struct pt_regs *regs = sample->regs;
	unsigned int i;

	pms_arch_copy_regs(section->values, regs);
	section->present = GENMASK_ULL(PMS_ARCH_REGS - 1, 0);
	if (sample->site->partial_regs && !user_mode(regs)) {
		section->present = BIT_ULL(PMS_ARCH_IP) | BIT_ULL(PMS_ARCH_SP);
		for (i = 0; i < PMS_ARCH_REGS; i++)
			if (!(section->present & BIT_ULL(i)))
				section->values[i] = 0;
	}
	section->present |= pms_arch_copy_pmu_regs(section->values);

	section->section = (struct pmusample_section)
		PMS_SECTION(REGS, struct_size(section, values, PMS_ARCH_ALL_REGS),
			    PMUSAMPLE_REGS_HAS_VALUES);
	section->section.count = PMS_ARCH_ALL_REGS;
	section->section.info = user_mode(regs) && pms_arch_is_32bit(regs) ? PMUSAMPLE_REGS_32BIT : 0;
	return section->values + PMS_ARCH_ALL_REGS;
}

const struct pms_sampler pms_regs_sampler = {
	.name = "regs",
	.sample = sample_regs,
	.size = sizeof(struct pmusample_regs_section) + PMS_ARCH_ALL_REGS * sizeof(u64),
	.traits = PMS_SAMPLER_NEEDS_REGS,
	.lockdown_hides = "the registers",
};
