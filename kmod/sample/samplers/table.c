// SPDX-License-Identifier: GPL-2.0-only
/* The samplers by number, and what follows from their descriptions. */

#include <linux/security.h>

#include "base/refuse.h"
#include "sample/samplers/list.h"

/* The first sampler of @set after the number @after, or 0. */
static unsigned int next_sampler(u64 set, unsigned int after)
{
	set &= pms_samplers_known() & ~GENMASK_ULL(after, 0);
	return set ? __ffs64(set) : 0;
}

#define for_each_sampler(number, set) \
	for ((number) = next_sampler(set, 0); (number); (number) = next_sampler(set, number))

u64 pms_samplers_known(void)
{
	return GENMASK_ULL(PMS_NR_SAMPLERS, 1);
}

/* The samplers that have any of these traits. */
u64 pms_samplers_with(u32 traits)
{
	unsigned int i;
	u64 set = 0;

	for_each_sampler(i, U64_MAX)
		if (pms_samplers[i]->traits & traits)
			set |= BIT_ULL(i);
	return set;
}

const char *pms_sampler_name(unsigned int number)
{
	return pms_samplers[number]->name;
}

/* Check that every sampler of a set exists, and is allowed on this kernel now. */
int pms_samplers_check(u64 samplers, struct netlink_ext_ack *extack)
{
	u64 unknown = samplers & ~pms_samplers_known();
	unsigned int i;

	if (unknown)
		return pms_refuse(extack, -EINVAL, "unknown sampler number %lu", __ffs64(unknown) + 0UL);
	for_each_sampler(i, samplers)
		if (pms_samplers[i]->lockdown_hides && security_locked_down(LOCKDOWN_PERF))
			return pms_refuse(extack, -EPERM, "%s: kernel lockdown hides %s",
					  pms_samplers[i]->name, pms_samplers[i]->lockdown_hides);
	return 0;
}

/*
 * List the functions of an action that are @among a set, and then NULL, so that the other samplers
 * cost nothing.
 */
void pms_samplers_select(pms_sampler_fn *list, const struct pms_action *action, u64 among)
{
	bool tables = action->record.record.flags & PMUSAMPLE_ACTION_TABLES;
	unsigned int i;

	for_each_sampler(i, action->record.samplers & among)
		*list++ = (tables ? pms_samplers[i]->sample_by_tables : NULL) ?: pms_samplers[i]->sample;
	*list = NULL;
}

/* The most bytes that one of an action's samples can take. */
u32 pms_samplers_size(const struct pms_action *action, unsigned int nr_counters)
{
	u32 size = sizeof(struct pmusample_sample_record) + sizeof(struct pmusample_observed_section);
	unsigned int i;

	for_each_sampler(i, action->record.samplers)
		size += pms_samplers[i]->size +
			(pms_samplers[i]->room ? pms_samplers[i]->room(action, nr_counters) : 0);
	return size;
}
