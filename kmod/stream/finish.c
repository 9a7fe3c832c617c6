// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finishes the samples whose user stack had to be copied. When one is the oldest record, the census
 * has its process's maps just as they were then. If a table is still missing, the stream waits for
 * the recorder to load it, until the rings or the copies run short of room.
 */

#include "base/clock.h"
#include "base/queues.h"
#include "sample/samplers/stack.h"
#include "stream/finish.h"
#include "unwind/interpreters.h"

/* How old a sample may get while it waits, and how often the reader looks meanwhile. */
#define PATIENCE	(5 * NSEC_PER_SEC)
#define LOOK_EVERY	msecs_to_jiffies(10)

struct process {
	struct pms_names *names;
	u32 pid;
};

static bool find_code(void *data, u64 address, struct pms_code *code)
{
	const struct process *process = data;
	const struct pmusample_map_record *map;

	map = pms_census_find_map(&process->names->census, process->pid, address);
	if (map)
		*code = pms_code_of(process->names->unwinder, map);
	return map;
}

static bool can_wait(const struct pms_stream *stream)
{
	const struct pms_unwinder *unwinder = stream->run->unwinder;
	const struct pms_merge *merge = stream->merge;
	unsigned int i;

	for (i = 0; !pms_rings_stopped(&stream->run->rings) && i < merge->count; i++)
		if (pms_lane_used(merge->lanes[i]) > merge->lanes[i]->size / 2)
			return false;
	return pms_unwinder_is_served(unwinder) && pms_now() < stream->held.until &&
	       pms_arena_margin(&unwinder->copies, stream->held.copy) > PMS_COPIES_SIZE / 4;
}

/* Whether a stream that is held should try again. */
bool pms_finish_may_go_on(const struct pms_stream *stream)
{
	return READ_ONCE(stream->run->unwinder->tables.loads) != stream->held.loads ||
	       !can_wait(stream);
}

static void wake_reader(struct work_struct *work)
{
	struct pms_stream *stream = container_of(work, struct pms_stream, held.alarm.work);

	wake_up_interruptible_all(&pms_readers_wait);
	if (READ_ONCE(stream->held.waits))
		queue_delayed_work(pms_workqueue, &stream->held.alarm, LOOK_EVERY);
}

void pms_finish_init(struct pms_stream *stream)
{
	INIT_DELAYED_WORK(&stream->held.alarm, wake_reader);
}

/**
 * pms_finish_sample() - write an unfinished sample as a whole one
 * @stream: whose oldest record it is
 * @sample: the record
 * @to: room for the longest sample
 *
 * Context: under the rings' lock.
 * Return: its length, or 0 if the stream must wait.
 */
size_t pms_finish_sample(struct pms_stream *stream, const struct pmusample_sample_record *sample,
			 void *to)
{
	const struct pmusample_stack_section *begun = pms_section_of(sample, PMUSAMPLE_SECTION_USTACK);
	const void *rest = (const void *)begun + begun->section.length;
	size_t before = (const void *)begun - (const void *)sample;
	size_t after = (const void *)sample + sample->record.length - rest;
	struct pms_run *run = stream->run;
	struct process process = { &run->names, sample->pid };
	struct pmusample_stack_section *stack = to + before;
	struct pmusample_record *record = to;
	struct pms_walk walk;
	bool waits;
	void *end;
	int err;

	stream->held.copy = ~begun->frames[begun->section.count];
	stream->held.until = sample->record.time + PATIENCE;
	stream->held.loads = READ_ONCE(run->unwinder->tables.loads);
	smp_rmb(); /* a table that the walk misses changes the count later */
	walk = pms_stack_begin(stack, run->config.actions[sample->action - 1]->record.ustack_depth);
	walk.sps = run->unwinder->finishing.sps;
	waits = can_wait(stream);
	err = pms_unwind_copy(run->unwinder, &walk, stream->held.copy, !waits, find_code, &process);
	WRITE_ONCE(stream->held.waits, waits && err == -ENOENT);
	if (stream->held.waits) {
		/* So that a writer whose lane is half full wakes the reader. */
		WRITE_ONCE(run->rings.ready, false);
		queue_delayed_work(pms_workqueue, &stream->held.alarm, LOOK_EVERY);
		return 0;
	}
	/* The offer may have been missed, or the table dropped while the process had no index. */
	if (err == -ENOENT && pms_now() >= stream->held.next_repeat) {
		stream->held.next_repeat = pms_now() + PATIENCE;
		pms_offers_repeat(pms_names_offers(&run->names));
	}
	if (err == -ESTALE) {
		walk = pms_stack_begin(stack, 0);
		memcpy(walk.next, begun->frames, begun->section.count * sizeof(u64));
		walk.next += begun->section.count;
		walk.end = PMUSAMPLE_STACK_NO_TABLE;
	}

	unsafe_memcpy(to, sample, before, "sections follow");
	end = pms_stack_end(stack, PMUSAMPLE_SECTION_USTACK, &walk, PMUSAMPLE_STACK_HAS_FRAMES);
	memcpy(end, rest, after);
	if (record->flags & PMUSAMPLE_SAMPLE_INTERPRETED)
		pms_interpreted_place(end, run->unwinder->finishing.sps,
				      walk.sps ? stack->section.count : 0);
	record->type = record->type == PMS_RECORD_UNFINISHED ? PMUSAMPLE_RECORD_SAMPLE :
							       PMUSAMPLE_RECORD_WAKING;
	record->length = end + after - to;
	return record->length;
}
