// SPDX-License-Identifier: GPL-2.0-only
/* The stackcopy sampler: what it takes to unwind code that has no frame pointers. */

#include <linux/uaccess.h>

#include "arch/arch.h"
#include "sample/site.h"

/* Copy up to the first page that is not in memory, which is usually the stack's end. */
static size_t copy_stack(void *to, unsigned long address, size_t size)
{
	size_t copied = 0;

	while (copied < size) {
		size_t count = min(size - copied, PAGE_SIZE - offset_in_page(address + copied));

		if (pms_copy_from_user_nmi(to + copied, (const void __user *)address + copied, count))
			break;
		copied += count;
	}
	return copied;
}

static void *sample_stackcopy(void *at, const struct pms_sample *sample)
{
	struct pmusample_stackcopy_section *copy = at;
	struct pt_regs *regs = pms_sample_user_regs(sample);
	void *bytes = copy->values + PMS_ARCH_REGS;

	*copy = (struct pmusample_stackcopy_section) {
		.section = PMS_SECTION(STACKCOPY, sizeof(*copy), 0),
	};
	if (!regs)
		return copy->values;

	pms_arch_copy_regs(copy->values, regs);
	copy->present = GENMASK_ULL(PMS_ARCH_REGS - 1, 0);
	copy->address = ALIGN_DOWN(copy->values[PMS_ARCH_SP], 8);
	if (!pms_sample_in_switch(sample))
		copy->size = copy_stack(bytes, copy->address,
					sample->site->action->record.stackcopy_size);
	copy->section.info = pms_arch_is_32bit(regs) ? PMUSAMPLE_REGS_32BIT : 0;
	copy->section.length = bytes + copy->size - at;
	copy->section.valid = PMUSAMPLE_REGS_HAS_VALUES;
	copy->section.count = PMS_ARCH_REGS;
	return bytes + copy->size;
}

static u32 stackcopy_room(const struct pms_action *action, unsigned int nr_counters)
{
	return action->record.stackcopy_size;
}

const struct pms_sampler pms_stackcopy_sampler = {
	.name = "stackcopy",
	.sample = sample_stackcopy,
	.size = sizeof(struct pmusample_stackcopy_section) + PMS_ARCH_REGS * sizeof(u64),
	.room = stackcopy_room,
};
