/* SPDX-License-Identifier: GPL-2.0-only */
/* A session and the books of its run, as the module has them now. */
#ifndef CONTROL_SESSION_BOOKS_H
#define CONTROL_SESSION_BOOKS_H

#include "control/control.h"
#include "format/books.h"

/**
 * struct account - what the module says of a session
 * @session: its state
 * @triggers: @trigger_count of them
 * @books: @books_count of them, one for each trigger and CPU
 * @counts: @count_count of them, one for each counter and CPU
 * @totals: the sums of @books
 */
struct account {
	struct session session;
	struct trigger *triggers;
	struct pmusample_books *books;
	struct count *counts;
	int trigger_count;
	int books_count;
	int count_count;
	struct trace_books totals;
};

/* On failure the account is left empty. */
int account_fetch(struct account *account, struct control *control);
void account_free(struct account *account);

/* In Hz, on each of the CPUs where a trigger was throttled. */
struct rates {
	double asked;
	double reached;
};

/* Returns false if it was never throttled. */
bool account_rates(const struct account *account, const struct trigger *trigger,
		   struct rates *rates);

/* "full 12, busy 1", in @text. */
const char *account_reasons(const __u64 *counts, unsigned int slots,
			    const char *(*name)(unsigned int), char *text, size_t size);
/* Why a counter does not count, from the errno in its books. */
const char *account_error(uint32_t error);

/* Tell of loss, throttling and counters in error in @books. Returns whether there was any. */
bool account_warn(const struct account *account, const struct trace_books *books);

#endif
