// SPDX-License-Identifier: GPL-2.0-only
/* The table of samplers. */

#include "arch/arch.h"
#include "sample/samplers/samplers.h"

#define FIXED(name) sizeof(struct pmusample_##name##_section)

static u32 kstack_room(const struct pms_action *action, unsigned int nr_counters)
{
	return (action->record.kstack_depth + PMS_KSTACK_SCRATCH) * sizeof(u64);
}

static u32 ustack_room(const struct pms_action *action, unsigned int nr_counters)
{
	return (action->record.ustack_depth + PMS_USTACK_SCRATCH) * sizeof(u64);
}

static u32 counters_room(const struct pms_action *action, unsigned int nr_counters)
{
	return nr_counters * sizeof(u64);
}

static u32 stackcopy_room(const struct pms_action *action, unsigned int nr_counters)
{
	return action->record.stackcopy_size;
}

/* A section takes at most its size, and what its room function adds for an action. */
static const struct sampler {
	const char *name;
	pms_sampler_fn sample;
	u32 size;
	u32 (*room)(const struct pms_action *action, unsigned int nr_counters);
} table[PMS_MAX_SAMPLERS + 1] = {
	[PMUSAMPLE_SECTION_THREAD] = { "thread", pms_sample_thread, FIXED(thread) },
	[PMUSAMPLE_SECTION_TASK] = { "task", pms_sample_task, FIXED(task) },
	[PMUSAMPLE_SECTION_KSTACK] = { "kstack", pms_sample_kstack, FIXED(stack), kstack_room },
	[PMUSAMPLE_SECTION_USTACK] = { "ustack", pms_sample_ustack, FIXED(stack), ustack_room },
	[PMUSAMPLE_SECTION_SCHED] = { "sched", pms_sample_sched, FIXED(sched) },
	[PMUSAMPLE_SECTION_MEM] = { "mem", pms_sample_mem, FIXED(mem) },
	[PMUSAMPLE_SECTION_SYSMEM] = { "sysmem", pms_sample_sysmem, FIXED(sysmem) },
	[PMUSAMPLE_SECTION_COUNTERS] = {
		"counters", pms_sample_counters, FIXED(counters), counters_room },
	[PMUSAMPLE_SECTION_THREAD_COUNTERS] = {
		"thread-counters", pms_sample_thread_counters, FIXED(counters), counters_room },
	[PMUSAMPLE_SECTION_BRANCHES] = {
		"branches", pms_sample_branches,
		FIXED(branches) + PMUSAMPLE_MAX_BRANCHES * sizeof(struct pmusample_branch) },
	[PMUSAMPLE_SECTION_REGS] = {
		"regs", pms_sample_regs, FIXED(regs) + PMS_ARCH_ALL_REGS * sizeof(u64) },
	[PMUSAMPLE_SECTION_STACKCOPY] = {
		"stackcopy", pms_sample_stackcopy,
		FIXED(stackcopy) + PMS_ARCH_REGS * sizeof(u64), stackcopy_room },
};

u64 pms_samplers_known(void)
{
	return GENMASK_ULL(PMS_MAX_SAMPLERS, 1);
}

const char *pms_sampler_name(unsigned int number)
{
	return table[number].name;
}

/* List the functions of a set, and NULL, so that the others cost nothing. */
void pms_samplers_select(pms_sampler_fn *list, u64 samplers)
{
	unsigned int i;

	for (i = 1; i <= PMS_MAX_SAMPLERS; i++)
		if (samplers & BIT_ULL(i))
			*list++ = table[i].sample;
	*list = NULL;
}

/* The room that one of an action's samples can take. */
u32 pms_samplers_size(const struct pms_action *action, unsigned int nr_counters)
{
	u32 size = sizeof(struct pmusample_sample_record) + FIXED(observed);
	unsigned int i;

	for (i = 1; i <= PMS_MAX_SAMPLERS; i++)
		if (action->record.samplers & BIT_ULL(i))
			size += table[i].size +
				(table[i].room ? table[i].room(action, nr_counters) : 0);
	return size;
}
