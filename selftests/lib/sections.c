// SPDX-License-Identifier: GPL-2.0-only
#include "checker.h"

#include <string.h>

static const struct {
	size_t fixed, entry;
	__u16 valid;
} layouts[] = {
	[PMUSAMPLE_SECTION_THREAD] = { sizeof(struct pmusample_thread_section), 0, 0x7 },
	[PMUSAMPLE_SECTION_TASK] = { sizeof(struct pmusample_task_section), 0, 0x1f },
	[PMUSAMPLE_SECTION_KSTACK] = { sizeof(struct pmusample_stack_section), 8, 0x3 },
	[PMUSAMPLE_SECTION_USTACK] = { sizeof(struct pmusample_stack_section), 8, 0x7 },
	[PMUSAMPLE_SECTION_SCHED] = { sizeof(struct pmusample_sched_section), 0, 0x1f },
	[PMUSAMPLE_SECTION_MEM] = { sizeof(struct pmusample_mem_section), 0, 0x3 },
	[PMUSAMPLE_SECTION_SYSMEM] = { sizeof(struct pmusample_sysmem_section), 0, 0x1 },
	[PMUSAMPLE_SECTION_COUNTERS] = { sizeof(struct pmusample_counters_section), 8, 0xffff },
	[PMUSAMPLE_SECTION_THREAD_COUNTERS] = { sizeof(struct pmusample_counters_section), 8, 0xffff },
	[PMUSAMPLE_SECTION_BRANCHES] = { sizeof(struct pmusample_branches_section),
					 sizeof(struct pmusample_branch), 0x1 },
	[PMUSAMPLE_SECTION_REGS] = { sizeof(struct pmusample_regs_section), 8, 0x1 },
	[PMUSAMPLE_SECTION_STACKCOPY] = { sizeof(struct pmusample_stackcopy_section), 8, 0x1 },
	[PMUSAMPLE_SECTION_WAKER] = { sizeof(struct pmusample_waker_section), 0, 0x7 },
	[PMUSAMPLE_SECTION_SYSCALL] = { sizeof(struct pmusample_syscall_section), 0, 0xf },
	[PMUSAMPLE_SECTION_FIELDS] = { sizeof(struct pmusample_fields_section), 1, 0x1 },
	[PMUSAMPLE_SECTION_OBSERVED] = { sizeof(struct pmusample_observed_section), 0, 0x3 },
	[PMUSAMPLE_SECTION_INTERPRETED] = { sizeof(struct pmusample_interpreted_section),
					    sizeof(struct pmusample_interpreted_frame), 0 },
};

static void check_layout(const struct pmusample_section *section)
{
	int type = section->type;
	size_t length, written;

	require(type < ARRAY_SIZE(layouts) && layouts[type].fixed, "a section of type %d", type);
	require(!(section->valid & ~layouts[type].valid), "section %d has the valid bits %#x",
		type, section->valid);
	length = layouts[type].fixed + section->count * layouts[type].entry;
	if ((type == PMUSAMPLE_SECTION_KSTACK || type == PMUSAMPLE_SECTION_USTACK) &&
	    section->valid & PMUSAMPLE_STACK_HAS_LINK)
		length += sizeof(__u64);
	if (type == PMUSAMPLE_SECTION_USTACK && section->valid & PMUSAMPLE_STACK_HAS_SAVED_LINK)
		length += sizeof(__u64);
	if (type == PMUSAMPLE_SECTION_STACKCOPY)
		length += ((const struct pmusample_stackcopy_section *)section)->size;
	if (type == PMUSAMPLE_SECTION_SYSCALL && section->length > length) {
		require_padded((const char *)section + length, section->length - length,
			       "an object's name");
		length += strlen((const char *)section + length) + 1;
	}
	length = (length + 7) & ~7;
	require(section->length == length, "section %d has %u bytes, not %zu", type,
		section->length, length);

	/* Whoever handles the poison has it in registers and on the stack. */
	written = type == PMUSAMPLE_SECTION_REGS || type == PMUSAMPLE_SECTION_STACKCOPY ?
		  layouts[type].fixed : length;
	require_unpoisoned(section, written, "section", type);
}

static void check_stack(const struct sample *sample, const struct pmusample_stack_section *stack,
			int mode, __u32 depth)
{
	const struct pmusample_section *section = &stack->section;

	require_between(section->info, PMUSAMPLE_STACK_END, PMUSAMPLE_STACK_NO_TABLE);
	require_between(section->count, 0, depth);
	if (!(section->valid & PMUSAMPLE_STACK_HAS_FRAMES)) {
		require_equal(section->count, 0);
		return;
	}
	if (section->info == PMUSAMPLE_STACK_DEPTH)
		require_equal(section->count, depth);
	if (mode == PMUSAMPLE_MODE_KERNEL && sample->mode == PMUSAMPLE_MODE_USER)
		require_equal(section->count, 0);
	if (mode == sample->mode && !(sample->flags & PMUSAMPLE_SAMPLE_NO_IP))
		require(section->count && stack->frames[0] == sample->ip,
			"a stack of %u frames does not start at the sample's ip, %#llx (trigger %d)",
			section->count, sample->ip, sample->trigger);
}

static void check_counters(const struct stream *stream,
			   const struct pmusample_counters_section *counters)
{
	require_equal(counters->section.count, stream->counter_count);
	require_equal(counters->section.valid >> stream->counter_count, 0);
}

static void check_contents(const struct stream *stream, const struct sample *sample)
{
	const struct pmusample_action_record *action = stream->actions[sample->action];

	if (sample->thread)
		require_padded(sample->thread->comm, PMUSAMPLE_COMM_SIZE, "a thread section's comm");
	if (sample->kstack)
		check_stack(sample, sample->kstack, PMUSAMPLE_MODE_KERNEL, action->kstack_depth);
	if (sample->ustack)
		check_stack(sample, sample->ustack, PMUSAMPLE_MODE_USER, action->ustack_depth);
	if (sample->counters)
		check_counters(stream, sample->counters);
	if (sample->thread_counters)
		check_counters(stream, sample->thread_counters);
	if (sample->branches)
		require_between(sample->branches->section.count, 0, PMUSAMPLE_MAX_BRANCHES);
	if (sample->regs)
		require_equal(sample->regs->present >> sample->regs->section.count, 0);
	if (sample->stackcopy)
		require_between(sample->stackcopy->size, 0, action->stackcopy_size);
	if (sample->waker) {
		require_between(sample->waker->runnable, 0, sample->period);
		require_padded(sample->waker->comm, PMUSAMPLE_COMM_SIZE, "a waker's comm");
		require(sample->waker->section.info != PMUSAMPLE_CONTEXT_IRQ || !sample->waker->tid,
			"an interrupt's wake-up is given to thread %u", sample->waker->tid);
	}
	if (sample->observed) {
		require_equal(sample->observed->padding, 0);
		require_between(sample->observed->time, stream->header->record.time, sample->time);
	}
}

void sections_check(const struct stream *stream, const struct pmusample_record *record,
		    struct sample *sample)
{
	const char *at = (const char *)record + sizeof(struct pmusample_sample_record);
	const char *end = (const char *)record + record->length;
	__u32 kind = stream->triggers[sample->trigger]->kind;
	__u64 samplers = 0;

	while (at < end) {
		const struct pmusample_section *section = (const void *)at;

		require_between(section->length, sizeof(*section), end - at);
		require_equal(section->length % 8, 0);
		check_layout(section);
		if (section->type == PMUSAMPLE_SECTION_OBSERVED) {
			sample->observed = (const void *)section;
		} else if (section->type == PMUSAMPLE_SECTION_INTERPRETED) {
			require(record->flags & PMUSAMPLE_SAMPLE_INTERPRETED && sample->ustack,
				"stray interpreted frames");
		} else {
			require(!(samplers >> section->type & 1), "two sections %d", section->type);
			samplers |= 1ULL << section->type;
			sample->sections[section->type] = section;
		}
		at += section->length;
	}
	require_equal(samplers, stream->actions[sample->action]->samplers);
	require_equal(!!sample->observed, kind == PMUSAMPLE_KIND_WALL || kind == PMUSAMPLE_KIND_WAIT);
	check_contents(stream, sample);
}

bool stack_has(const struct pmusample_stack_section *stack, struct span span)
{
	for (int i = 0; i < stack->section.count; i++) {
		if (within(span, stack->frames[i]))
			return true;
	}
	return false;
}
