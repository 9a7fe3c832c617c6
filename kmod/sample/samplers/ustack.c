// SPDX-License-Identifier: GPL-2.0-only
/* The ustack sampler. */

#include "sample/samplers/stack.h"
#include "sample/site.h"
#include "unwind/interpreters.h"

static __always_inline struct pms_walk begin_walk(void *at, const struct pms_sample *sample)
{
	return pms_stack_begin(at, sample->site->action->record.ustack_depth);
}

static __always_inline void *walk_from(void *at, const struct pms_sample *sample,
				       struct pt_regs *regs, bool is_32bit)
{
	struct pms_walk walk = begin_walk(at, sample);

	pagefault_disable();
	pms_arch_walk_user(&walk, regs, is_32bit);
	pagefault_enable();
	return pms_stack_end(at, PMUSAMPLE_SECTION_USTACK, &walk, PMUSAMPLE_STACK_HAS_FRAMES);
}

static noinline void *walk_32bit(void *at, const struct pms_sample *sample, struct pt_regs *regs)
{
	return walk_from(at, sample, regs, true);
}

/* The thread is in the kernel, or asleep. */
static noinline void *sample_from_kernel(void *at, const struct pms_sample *sample)
{
	struct pt_regs *regs = pms_sample_user_regs(sample);
	u16 valid = PMUSAMPLE_STACK_HAS_FRAMES;
	struct pms_walk walk;

	if (likely(regs && !pms_sample_in_switch(sample)))
		return unlikely(pms_arch_is_32bit(regs)) ? walk_32bit(at, sample, regs) :
							   walk_from(at, sample, regs, false);

	walk = begin_walk(at, sample);
	if (regs) {
		*walk.next++ = instruction_pointer(regs);
		walk.end = PMUSAMPLE_STACK_FAULT;
	} else if (pms_task_has_user_side(sample->task)) {
		valid = 0;
	}
	return pms_stack_end(at, PMUSAMPLE_SECTION_USTACK, &walk, valid);
}

void *pms_sample_ustack(void *at, const struct pms_sample *sample)
{
	struct pt_regs *regs = sample->regs;

	if (!regs || !user_mode(regs))
		return sample_from_kernel(at, sample);
	if (unlikely(pms_arch_is_32bit(regs)))
		return walk_32bit(at, sample, regs);
	return walk_from(at, sample, regs, false);
}

/* The record that is being written. */
static struct pmusample_record *record_of(const struct pms_site *site)
{
	return pms_lane_next(&site->ring->lanes[in_nmi() ? PMS_LANE_NMI : PMS_LANE_IRQ]);
}

static noinline void follow_up(const struct pms_site *site, unsigned int result, struct pms_walk *walk,
			       u64 copy)
{
	if (result & PMS_WALK_NO_INDEX)
		pms_ring_kick_worker(site->ring);
	if (!(result & PMS_WALK_UNFINISHED))
		return;
	record_of(site)->type = PMS_RECORD_UNFINISHED;
	/* The copy's position goes where the link register would, and that must not be 0. */
	walk->link = ~copy;
	/* Have it read before newer copies overwrite it. */
	pms_ring_wake_reader(site->ring);
}

/* Returns the end of the section, and in @result the flags of pms_unwind_live(). */
static __always_inline void *walk_by_tables(void *at, const struct pms_sample *sample, struct pt_regs *regs,
					    const struct pms_index *index, u32 *sps, unsigned int *result)
{
	struct pms_walk walk = begin_walk(at, sample);
	u64 copy;

	walk.sps = sps;
	*result = pms_unwind_live(sample->site->unwinder, index, &walk, sample->task, regs,
				  pms_sample_in_switch(sample), &copy);
	if (unlikely(*result))
		follow_up(sample->site, *result, &walk, copy);
	return pms_stack_end(at, PMUSAMPLE_SECTION_USTACK, &walk, PMUSAMPLE_STACK_HAS_FRAMES);
}

static noinline void *walk_interpreter(struct pmusample_stack_section *stack,
				       const struct pms_sample *sample, struct pt_regs *regs,
				       const struct pms_index *index,
				       const struct pms_interpreter *interpreter, u64 anchor)
{
	struct pms_unwinder *unwinder = sample->site->unwinder;
	u32 *sps = this_cpu_ptr(unwinder->sps[!!in_nmi()])->sps;
	unsigned int result;
	void *section = walk_by_tables(stack, sample, regs, index, sps, &result);
	void *end = pms_interpreter_walk(unwinder, interpreter, anchor, sample->task, regs,
					 pms_sample_in_switch(sample), section,
					 sample->site->action->record.ustack_depth);

	if (end == section)
		return end;
	record_of(sample->site)->flags |= PMUSAMPLE_SAMPLE_INTERPRETED;
	if (!(result & PMS_WALK_UNFINISHED))
		pms_interpreted_place(section, sps, stack->section.count);
	return end;
}

static void *sample_by_tables(void *at, const struct pms_sample *sample)
{
	struct pms_unwinder *unwinder = sample->site->unwinder;
	struct pt_regs *regs = pms_sample_user_regs(sample);
	const struct pms_interpreter *interpreter;
	struct pms_index *index;
	unsigned int result;
	u64 anchor;

	if (unlikely(!regs || pms_arch_is_32bit(regs)))
		return pms_sample_ustack(at, sample);
	index = pms_index_for(&unwinder->indexes, sample->task);
	interpreter = pms_interpreter_of(&unwinder->tables,
					 index ?: pms_index_nearest(&unwinder->indexes, sample->task),
					 sample->task, &anchor);
	if (unlikely(interpreter))
		return walk_interpreter(at, sample, regs, index, interpreter, anchor);
	return walk_by_tables(at, sample, regs, index, NULL, &result);
}

static u32 ustack_room(const struct pms_action *action, unsigned int nr_counters)
{
	const struct pmusample_interpreted_section *interpreted;
	u32 depth = action->record.ustack_depth;

	return (depth + PMS_USTACK_SCRATCH) * sizeof(u64) +
	       (action->record.record.flags & PMUSAMPLE_ACTION_TABLES ?
		struct_size(interpreted, frames, depth + 1) : 0);
}

const struct pms_sampler pms_ustack_sampler = {
	.name = "ustack",
	.sample = pms_sample_ustack,
	.sample_by_tables = sample_by_tables,
	.size = sizeof(struct pmusample_stack_section),
	.room = ustack_room,
};
