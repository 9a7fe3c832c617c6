// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/books.h"
#include "format/names.h"
#include "util/error.h"
#include "util/pool.h"
#include "util/units.h"

uint64_t trace_books_filtered(const struct pmusample_books *books)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < PMUSAMPLE_FILTERED_SLOTS; i++)
		sum += books->filtered[i];
	return sum;
}

uint64_t trace_books_lost(const struct pmusample_books *books)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < PMUSAMPLE_LOST_SLOTS; i++)
		sum += books->lost[i];
	return sum;
}

void trace_books_add(struct pmusample_books *sum, const struct pmusample_books *part)
{
	sum->flags |= part->flags;
	if (!sum->error)
		sum->error = part->error;
	sum->fired += part->fired;
	sum->delivered += part->delivered;
	sum->pending += part->pending;
	for (unsigned int i = 0; i < PMUSAMPLE_FILTERED_SLOTS; i++)
		sum->filtered[i] += part->filtered[i];
	for (unsigned int i = 0; i < PMUSAMPLE_LOST_SLOTS; i++)
		sum->lost[i] += part->lost[i];
	sum->throttle_episodes += part->throttle_episodes;
	sum->throttle_duration += part->throttle_duration;
	sum->events += part->events;
}

const char *trace_books_reasons(const __u64 *counts, unsigned int slots,
				const char *(*name)(unsigned int), char *text, size_t size)
{
	size_t used = 0;

	text[0] = '\0';
	for (unsigned int i = 0; i < slots && used < size; i++)
		if (counts[i])
			used += snprintf(text + used, size - used, "%s%s %s", used ? ", " : "",
					 name(i) ?: "other", format_count(counts[i]).text);
	return text;
}

const char *trace_books_error(uint32_t error)
{
	return error == EBUSY ? "the PMU has no free counter" : strerror((int)error);
}

void counted_books_add_trigger(struct counted_books *books, unsigned int trigger)
{
	books->sites[trigger] = must(calloc(books->cpus, sizeof(struct pmusample_books)));
}

struct pmusample_books *counted_books_site(struct counted_books *books, unsigned int trigger,
					   unsigned int cpu)
{
	if (trigger > PMUSAMPLE_MAX_TRIGGERS || !books->sites[trigger] || cpu >= books->cpus)
		return NULL;
	return &books->sites[trigger][cpu];
}

const struct trace_books *counted_books_sum(struct counted_books *books)
{
	struct trace_books *sum = &books->sum;

	sum->total = (struct pmusample_books){};
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		if (!books->sites[id])
			continue;
		sum->triggers[id] = (struct pmusample_books){ .trigger = id };
		for (unsigned int cpu = 0; cpu < books->cpus; cpu++)
			trace_books_add(&sum->triggers[id], &books->sites[id][cpu]);
		trace_books_add(&sum->total, &sum->triggers[id]);
	}
	return sum;
}

static int disagree(const struct pmusample_books *stated, const char *what, __u64 said,
		    __u64 counted)
{
	return error_set(EBADMSG,
			 "the summary has %llu %s for trigger %u on CPU %u, but the stream has %llu",
			 said, what ?: "lost", stated->trigger, stated->cpu, counted);
}

static int check_entry(const struct pmusample_books *stated, const struct pmusample_books *counted)
{
	if (stated->delivered != counted->delivered)
		return disagree(stated, "delivered", stated->delivered, counted->delivered);
	for (unsigned int i = 0; i < PMUSAMPLE_LOST_SLOTS; i++)
		if (stated->lost[i] != counted->lost[i])
			return disagree(stated, trace_lost_name(i), stated->lost[i],
					counted->lost[i]);
	if (stated->pending || stated->fired != stated->delivered + trace_books_filtered(stated) +
						trace_books_lost(stated))
		return error_set(EBADMSG, "the books of trigger %u on CPU %u do not balance",
				 stated->trigger, stated->cpu);
	return 0;
}

static const struct pmusample_books *stated_entry(const struct pmusample_summary_record *summary,
						  size_t index)
{
	return (const void *)summary + summary->books_offset + index * summary->books_size;
}

static int check_summary(struct counted_books *books,
			 const struct pmusample_summary_record *summary)
{
	const struct pmusample_books *total = &counted_books_sum(books)->total;
	struct pmusample_books sum = {};

	for (size_t i = 0; i < summary->books_count; i++) {
		const struct pmusample_books *stated = stated_entry(summary, i);
		struct pmusample_books *counted = counted_books_site(books, stated->trigger,
								     stated->cpu);
		int err;

		if (!counted || counted->trigger)
			return error_set(EBADMSG, "the summary has stray books for trigger %u on CPU %u",
					 stated->trigger, stated->cpu);
		counted->trigger = stated->trigger;
		err = check_entry(stated, counted);
		if (err)
			return err;
		trace_books_add(&sum, stated);
	}
	if (sum.delivered != total->delivered || memcmp(sum.lost, total->lost, sizeof(sum.lost)))
		return error_set(EBADMSG, "the summary lacks the books of a CPU that has records");
	if (summary->lifecycle_lost != books->sum.lifecycle_lost)
		return error_set(EBADMSG,
				 "the summary has %llu lost lifecycle records, but the stream has %llu",
				 summary->lifecycle_lost, (__u64)books->sum.lifecycle_lost);
	return 0;
}

int counted_books_close(struct counted_books *books, const struct pmusample_summary_record *summary)
{
	int err = check_summary(books, summary);

	if (err)
		return err;
	for (size_t i = 0; i < summary->books_count; i++) {
		const struct pmusample_books *stated = stated_entry(summary, i);

		books->sites[stated->trigger][stated->cpu] = *stated;
	}
	books->sum.running = summary->record.flags & PMUSAMPLE_SUMMARY_RUNNING;
	books->sum.end = summary->record.time;
	return 0;
}

void counted_books_free(struct counted_books *books)
{
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		free(books->sites[id]);
}
