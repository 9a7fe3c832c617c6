// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "resolve/interleave.h"
#include "symbols/interpreted.h"
#include "unwind/language.h"

#define NO_FRAMES "[no Python]"

/* A copy of the sample's native user frames, which are put back one by one. */
struct natives {
	const struct trace_frame **frames;
	uint64_t *addresses;
	unsigned int count, next;
	/* How many of the section's frames are behind @next. */
	unsigned int passed;
	const struct language *language;
	/* Unless its frames are to be shown. */
	const struct trace_file *interpreter;
};

static void add(struct trace_sample *sample, const struct trace_frame *frame, uint64_t address)
{
	sample->frames[sample->frame_count] = frame;
	sample->addresses[sample->frame_count++] = address;
}

/* The outermost frame stays, so that all of a process's stacks have one root. */
static void put_back(struct trace_sample *sample, struct natives *natives, unsigned int end)
{
	for (; natives->next < end; natives->next++) {
		const struct trace_function *function = natives->frames[natives->next]->function;

		if (!natives->interpreter || function->file != natives->interpreter ||
		    !natives->language->is_plumbing(function->file->path, function->name) ||
		    (natives->next + 1 == natives->count && !sample->ustack.end))
			add(sample, natives->frames[natives->next], natives->addresses[natives->next]);
	}
}

/*
 * Where the frames for the section's entry at @position begin, or the count if there are none. The tool
 * may have added the link register's frame, and inlined ones. Positions only rise.
 */
static unsigned int find_native(const struct natives *natives, const struct pmusample_stack_section *stack,
				uint32_t position, unsigned int from)
{
	unsigned int at = from;

	if (position >= stack->section.count)
		return natives->count;
	for (unsigned int i = natives->passed; i <= position; i++) {
		unsigned int match = at;

		while (match < natives->count && natives->addresses[match] != stack->frames[i])
			match++;
		if (i == position)
			return match;
		while (match < natives->count && natives->frames[match]->inlined_into)
			match++;
		at = match < natives->count ? match + 1 : at;
	}
	return natives->count;
}

/* For a run so long that the module did not find its end: the next frame that evaluates any. */
static unsigned int find_evaluator(const struct natives *natives)
{
	for (unsigned int at = natives->next + !!natives->passed; at < natives->count; at++)
		if (!strcmp(natives->frames[at]->function->name ?: "", natives->language->evaluator))
			return at;
	return natives->count;
}

static void add_run(struct resolver *resolver, struct trace_sample *sample, const struct language *language,
		    const struct pmusample_interpreted_frame *entry, uint64_t address)
{
	for (; entry->code; entry++) {
		const struct trace_frame *frame = interpreted_frame(&resolver->symbols, language, entry);

		if (frame)
			add(sample, frame, address);
	}
}

/* False if a run has no place in a stack that is whole. */
static bool merge(struct resolver *resolver, struct trace_sample *sample, struct natives *natives)
{
	const struct pmusample_interpreted_section *section = sample->sections.interpreted;
	const struct pmusample_interpreted_frame *run = section->frames,
						 *end = run + section->section.count;
	bool waits = section->flags & PMUSAMPLE_INTERPRETED_WAITS_FOR_LOCK;

	for (const struct pmusample_interpreted_frame *entry = run; entry < end; entry++) {
		unsigned int at;
		uint64_t address;

		if (entry->code)
			continue;
		at = find_native(natives, sample->sections.ustack, entry->position, natives->next);
		if (at == natives->count && entry + 1 == end &&
		    section->section.info == PMUSAMPLE_STACK_DEPTH)
			at = find_evaluator(natives);
		if (at == natives->count && !sample->ustack.end)
			return false;
		address = at < natives->count ? natives->addresses[at] : 0;
		if (address && resolver->symbols.setup.options.frames != FRAMES_ALL)
			natives->interpreter = natives->frames[at]->function->file;
		put_back(sample, natives, at);
		natives->passed = entry->position;
		if (waits)
			add(sample, interpreted_note(&resolver->symbols, natives->language,
						     natives->language->lock_frame), address);
		waits = false;
		add_run(resolver, sample, natives->language, run, address);
		run = entry + 1;
	}
	return true;
}

void interleave(struct resolver *resolver, struct trace_sample *sample)
{
	const struct pmusample_interpreted_section *section = sample->sections.interpreted;
	struct trace_walk *walk = &sample->ustack;
	struct natives natives = { .count = walk->count, .language = language_of(section->language) };
	unsigned int end = section->section.info;

	if (!natives.language || !natives.count)
		return;
	natives.frames = memcpy(must(malloc(natives.count * sizeof(void *))), sample->frames + walk->first,
				natives.count * sizeof(void *));
	natives.addresses = memcpy(must(malloc(natives.count * sizeof(uint64_t))),
				   sample->addresses + walk->first, natives.count * sizeof(uint64_t));
	sample->frame_count = walk->first;
	/* A thread that has no frames yet has nothing to put the wait under. */
	if (!section->section.count && section->flags & PMUSAMPLE_INTERPRETED_WAITS_FOR_LOCK)
		add(sample,
		    interpreted_note(&resolver->symbols, natives.language,
				     natives.language->lock_frame),
		    natives.addresses[0]);
	if (!merge(resolver, sample, &natives))
		end = end ?: PMUSAMPLE_STACK_BAD_FRAME;
	/* What lies beyond the cut of a deep stack is not its caller. */
	if (end != PMUSAMPLE_STACK_DEPTH || sample->frame_count == walk->first)
		put_back(sample, &natives, natives.count);
	walk->end = walk->end && walk->end != PMUSAMPLE_STACK_UNVERIFIED ? walk->end : end ?: walk->end;
	if (sample->frame_count == walk->first)
		add(sample, natives.frames[0], natives.addresses[0]);
	walk->count = sample->frame_count - walk->first;
	free(natives.frames);
	free(natives.addresses);
}

/* A leaf may not have begun its first frame yet. */
void check_uninterpreted(struct resolver *resolver, struct trace_sample *sample)
{
	struct trace_walk *walk = &sample->ustack;

	resolver->evaluator = resolver->evaluator ?:
		symbols_string(&resolver->symbols, language_of(PMUSAMPLE_LANGUAGE_PYTHON)->evaluator, MAX_NAME);
	for (unsigned int i = 1; !walk->end && i < walk->count; i++)
		if (sample->frames[walk->first + i]->function->name == resolver->evaluator)
			walk->end = TRACE_STACK_NO_PYTHON;
}

void keep_interpreted(struct resolver *resolver, struct trace_sample *sample)
{
	unsigned int count = sample->frame_count;

	sample->frame_count = 0;
	for (unsigned int i = 0; i < count; i++)
		if (sample->frames[i]->function->language)
			add(sample, sample->frames[i], sample->addresses[i]);
	if (!sample->frame_count)
		add(sample, interpreted_note(&resolver->symbols, NULL, NO_FRAMES), 0);
	sample->kstack = (struct trace_walk){ sample->kstack.sampled, sample->kstack.present };
	sample->ustack.present = sample->ustack.sampled;
	sample->ustack.first = 0;
	sample->ustack.count = sample->frame_count;
}
