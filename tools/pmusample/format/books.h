/* SPDX-License-Identifier: GPL-2.0-only */
/* The books of one stream: counted from its records, and held against its summary. */
#ifndef FORMAT_BOOKS_H
#define FORMAT_BOOKS_H

#include <stdbool.h>
#include <stdint.h>

#include "pmusample.h"

/**
 * struct trace_books - the account of one stream
 * @complete: it reached its summary. Until then only what records show is
 *	counted, so fired, filtered and events are unknown and hold 0
 * @running: the run went on after it (a rotated file, or a dump)
 * @begin: the time from which it covers the run, on CLOCK_MONOTONIC
 * @end: the time of its summary, or of its last event so far
 * @lifecycle_lost: lifecycle records that it lacks
 * @total: the sum of @triggers
 * @triggers: by id, summed over CPUs; the member trigger is 0 for an unused id
 */
struct trace_books {
	bool complete;
	bool running;
	uint64_t begin;
	uint64_t end;
	uint64_t lifecycle_lost;
	struct pmusample_books total;
	struct pmusample_books triggers[PMUSAMPLE_MAX_TRIGGERS + 1];
};

/* Sums over the reasons. */
uint64_t trace_books_filtered(const struct pmusample_books *books);
uint64_t trace_books_lost(const struct pmusample_books *books);

void trace_books_add(struct pmusample_books *sum, const struct pmusample_books *part);

/* What a decoder counts, for each trigger and CPU. Start it as all zero, and set @cpus. */
struct ledger {
	struct trace_books books;
	unsigned int cpus;
	struct pmusample_books *counted[PMUSAMPLE_MAX_TRIGGERS + 1];
};

void ledger_add_trigger(struct ledger *ledger, unsigned int trigger);
/* Where to count; NULL if there is no such trigger or CPU. */
struct pmusample_books *ledger_entry(struct ledger *ledger, unsigned int trigger, unsigned int cpu);
/* The books, brought up to date. */
const struct trace_books *ledger_books(struct ledger *ledger);
/* Take the books from a summary. -EBADMSG if they do not balance, or are not what was counted. */
int ledger_close(struct ledger *ledger, const struct pmusample_summary_record *summary);
void ledger_free(struct ledger *ledger);

#endif
