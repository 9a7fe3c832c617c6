// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "format/names.h"
#include "resolve/interleave.h"
#include "resolve/stack.h"
#include "resolve/verdict.h"
#include "unwind/unwind.h"

enum link_use { LINK_IGNORE, LINK_INSERT, LINK_REPLACE, LINK_INSERT_SAVED };

static void add(const struct resolver *resolver, struct trace_sample *sample,
		const struct location *location, uint64_t address)
{
	const struct trace_frame *frame = &location->frame;

	do {
		sample->frames[sample->frame_count] = frame;
		sample->addresses[sample->frame_count++] = address;
	} while (resolver->symbols.setup.options.lines && (frame = frame->inlined_into));
}

static void add_address(struct resolver *resolver, struct trace_sample *sample, uint64_t address,
			bool kernel, bool returns)
{
	add(resolver, sample, resolver_find(resolver, address, kernel, returns), address);
}

/*
 * Decide whether the link register holds a caller that the frame-pointer walk missed. CFI
 * says whether the return address has been saved, but not whether the frame record is
 * linked in yet. In that case, and where there is no CFI, symbols decide: once a function
 * has made a call, the link register points into that function itself.
 */
static enum link_use judge_link(struct resolver *resolver,
				const struct pmusample_stack_section *stack, bool kernel)
{
	uint64_t link = stack->frames[stack->section.count];
	bool listed = stack->section.count > 1 && stack->frames[1] == link;
	bool power = resolver->symbols.setup.header->machine == EM_PPC64;
	struct location *leaf = resolver_find(resolver, stack->frames[0], kernel, false);
	const struct location *caller = resolver_find(resolver, link, kernel, true);
	const struct unwind_rule *rule = symbols_rule(&resolver->symbols, leaf);
	bool named = (leaf->function->name || leaf->function->label) &&
		     (caller->function->name || caller->function->label);
	bool elsewhere = leaf->function != caller->function;

	if (rule && rule->flags & UNWIND_OUTERMOST)
		return LINK_IGNORE;
	if (rule && rule->flags & UNWIND_IN_SLOT && rule->flags & UNWIND_FRAMELESS &&
	    stack->section.valid & PMUSAMPLE_STACK_HAS_SAVED_LINK)
		return LINK_INSERT_SAVED;
	if (!caller->image)
		return LINK_IGNORE;
	if (rule && !(rule->flags & UNWIND_SAVED)) {
		if (power && !(rule->flags & UNWIND_FRAMELESS))
			return LINK_REPLACE;
		return listed && elsewhere ? LINK_IGNORE : LINK_INSERT;
	}
	if (rule && !(rule->flags & (power ? UNWIND_FRAMELESS : UNWIND_JUST_BEGUN)))
		return LINK_IGNORE;
	return named && elsewhere && !listed ? LINK_INSERT : LINK_IGNORE;
}

static unsigned int depth_limit(const struct trace_sample *sample, bool kernel)
{
	unsigned int depth = kernel ? sample->action->kstack_depth : sample->action->ustack_depth;

	return !depth ? PMUSAMPLE_DEFAULT_DEPTH :
	       depth < PMUSAMPLE_MAX_DEPTH ? depth : PMUSAMPLE_MAX_DEPTH;
}

static bool has_frames(const struct pmusample_stack_section *stack)
{
	return stack && stack->section.valid & PMUSAMPLE_STACK_HAS_FRAMES && stack->section.count;
}

static struct trace_walk follow_frames(struct resolver *resolver, struct trace_sample *sample,
				       const struct pmusample_stack_section *stack, bool kernel)
{
	struct trace_walk walk = { stack, .first = sample->frame_count };
	enum link_use link = LINK_IGNORE;
	unsigned int count;

	if (!stack || !(stack->section.valid & PMUSAMPLE_STACK_HAS_FRAMES))
		return walk;
	walk.present = true;
	walk.end = stack->section.info;
	count = stack->section.count;
	if (!count)
		return walk;

	add_address(resolver, sample, stack->frames[0], kernel, false);
	if (stack->section.valid & PMUSAMPLE_STACK_HAS_LINK)
		link = judge_link(resolver, stack, kernel);
	if (link != LINK_IGNORE && count >= depth_limit(sample, kernel) &&
	    (link != LINK_REPLACE || count == 1)) {
		walk.end = PMUSAMPLE_STACK_DEPTH;
		count--;
	}
	if (link != LINK_IGNORE && count)
		add_address(resolver, sample,
			    stack->frames[stack->section.count + (link == LINK_INSERT_SAVED)],
			    kernel, true);
	for (unsigned int i = link == LINK_REPLACE ? 2 : 1; i < count; i++)
		add_address(resolver, sample, stack->frames[i], kernel, true);
	walk.count = sample->frame_count - walk.first;
	return walk;
}

static const struct unwind_rule *find_rule(struct resolver *resolver, const struct unwind *unwind,
					   struct location *location)
{
	if (location->image && location->image->identity.kind == TRAILER_JIT)
		return unwind_generated_rule(unwind);
	return symbols_rule(&resolver->symbols, location);
}

static struct trace_walk unwind_copy(struct resolver *resolver, struct trace_sample *sample,
				     bool swap)
{
	struct trace_walk walk = { true, .first = sample->frame_count };
	unsigned int left = depth_limit(sample, false);
	struct unwind unwind;
	struct location *location;
	bool more;

	if (!unwind_begin(&unwind, sample->sections.stackcopy, resolver->symbols.setup.header->machine,
			  swap))
		return walk;
	do {
		location = resolver_find(resolver, unwind.pc, false, unwind.returns);
		add(resolver, sample, location, unwind.pc);
		more = unwind_step(&unwind, find_rule(resolver, &unwind, location));
	} while (more && --left);
	walk.present = true;
	walk.end = more ? PMUSAMPLE_STACK_DEPTH : unwind.end;
	walk.count = sample->frame_count - walk.first;
	return walk;
}

/* Interpreted frames have their places in the module's walk. */
static bool uses_copy(const struct trace_sample *sample)
{
	return sample->sections.stackcopy && !sample->sections.interpreted;
}

static struct trace_walk user_walk(struct resolver *resolver, struct trace_sample *sample, bool swap)
{
	const struct pmusample_stack_section *ustack = sample->sections.ustack;

	if (uses_copy(sample)) {
		struct trace_walk walk = unwind_copy(resolver, sample, swap);

		if (!ustack || walk.count > 1)
			return walk;
		sample->frame_count = walk.first;
	}
	return follow_frames(resolver, sample, ustack, false);
}

/* The module's tables and a copy's rules both know a root when they meet one. */
static bool is_verified(const struct trace_sample *sample)
{
	if (uses_copy(sample))
		return sample->ustack.end != TRACE_STACK_NO_CFI && sample->ustack.count > 1;
	return sample->action->record.flags & PMUSAMPLE_ACTION_TABLES;
}

void stack_build(struct resolver *resolver, struct trace_sample *sample, bool swap)
{
	const struct pmusample_sample_record *record = &sample->record;
	bool kernel = record->mode == PMUSAMPLE_MODE_KERNEL;
	bool has_ip = !(record->record.flags & PMUSAMPLE_SAMPLE_NO_IP);

	sample->frame_count = 0;
	if (kernel && has_ip && !has_frames(sample->sections.kstack))
		add_address(resolver, sample, record->ip, true, false);
	sample->kstack = follow_frames(resolver, sample, sample->sections.kstack, true);
	sample->ustack = user_walk(resolver, sample, swap);
	if (sample->ustack.count && !is_verified(sample))
		verdict_give(resolver, sample,
			     resolver_find(resolver, sample->addresses[sample->frame_count - 1], false,
					   sample->ustack.count > 1));
	if (sample->sections.interpreted && sample->sections.ustack)
		interleave(resolver, sample);
	else if (sample->action->record.flags & PMUSAMPLE_ACTION_TABLES && !uses_copy(sample))
		check_uninterpreted(resolver, sample);
	if (!sample->frame_count) {
		add_address(resolver, sample, has_ip ? record->ip : 0, kernel, false);
		sample->kstack.first = sample->frame_count;
		sample->ustack.first = sample->frame_count;
	}
	if (resolver->symbols.setup.options.frames == FRAMES_INTERPRETED)
		keep_interpreted(resolver, sample);
}
