/* SPDX-License-Identifier: GPL-2.0-only */
/* The books of one stream: counted from its records, and checked against its summary. */
#ifndef FORMAT_BOOKS_H
#define FORMAT_BOOKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmusample.h"

/**
 * struct trace_books - the books of one stream, summed over CPUs
 * @complete: it reached its summary. Until then only what records show is
 *	counted, so fired, filtered and events are unknown and hold 0
 * @running: the run went on after it (a rotated file, or a dump)
 * @begin: the time from which it covers the run, on CLOCK_MONOTONIC
 * @end: the time of its summary, or of its last event so far
 * @files: if several have been added up, how many; else 0
 * @uncovered: the time between those that none of them covers
 * @lifecycle_lost: lifecycle records that it lacks
 * @total: the sum of @triggers
 * @triggers: by id, summed over CPUs; the member trigger is 0 for an unused id
 */
struct trace_books {
	bool complete;
	bool running;
	uint64_t begin;
	uint64_t end;
	uint64_t files, uncovered;
	uint64_t lifecycle_lost;
	struct pmusample_books total;
	struct pmusample_books triggers[PMUSAMPLE_MAX_TRIGGERS + 1];
};

/* The time that its samples are from. */
static inline uint64_t trace_books_duration(const struct trace_books *books)
{
	return (int64_t)(books->end - books->begin) > 0 ? books->end - books->begin - books->uncovered : 0;
}

/* Sums over the reasons. */
uint64_t trace_books_filtered(const struct pmusample_books *books);
uint64_t trace_books_lost(const struct pmusample_books *books);

void trace_books_add(struct pmusample_books *sum, const struct pmusample_books *part);

/* The counts that are not 0, as in "full 12, busy 1". @name gives each slot's. Returns @text. */
const char *trace_books_reasons(const __u64 *counts, unsigned int slots,
				const char *(*name)(unsigned int), char *text, size_t size);
/* Why a counter does not count, from the errno in its books. */
const char *trace_books_error(uint32_t error);

/**
 * struct counted_books - the books that a decoder keeps; start it as all zero, and set @cpus
 * @sum: its totals are current only after counted_books_sum()
 * @cpus: as in the stream's header
 * @sites: for each trigger's id, NULL or an array by CPU
 */
struct counted_books {
	struct trace_books sum;
	unsigned int cpus;
	struct pmusample_books *sites[PMUSAMPLE_MAX_TRIGGERS + 1];
};

void counted_books_add_trigger(struct counted_books *books, unsigned int trigger);
/* The books of one trigger on one CPU; NULL if the run had no such trigger or CPU. */
struct pmusample_books *counted_books_site(struct counted_books *books, unsigned int trigger,
					   unsigned int cpu);
const struct trace_books *counted_books_sum(struct counted_books *books);
/* Adopt a summary's books. -EBADMSG if they do not balance, or differ from what was counted. */
int counted_books_close(struct counted_books *books, const struct pmusample_summary_record *summary);
void counted_books_free(struct counted_books *books);

#endif
