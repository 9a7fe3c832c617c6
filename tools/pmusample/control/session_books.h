/* SPDX-License-Identifier: GPL-2.0-only */
/* A session and the books of its run, as the module has them now. */
#ifndef CONTROL_SESSION_BOOKS_H
#define CONTROL_SESSION_BOOKS_H

#include "control/control.h"
#include "format/books.h"

/**
 * struct session_books - a copy of the module's figures for a session
 * @session: its state
 * @triggers: @trigger_count of them
 * @sites: the books of each trigger on each CPU, @site_count of them
 * @counts: @count_count of them, one for each counter and CPU
 * @totals: the sums of @sites
 */
struct session_books {
	struct session session;
	struct trigger *triggers;
	struct pmusample_books *sites;
	struct count *counts;
	int trigger_count;
	int site_count;
	int count_count;
	struct trace_books totals;
};

/* On failure @run is left empty. */
int session_books_fetch(struct session_books *run, struct control *control);
void session_books_free(struct session_books *run);

/* A trigger's rate in Hz, averaged over the CPUs on which it was throttled. */
struct rates {
	double asked;
	double reached;
};

/* Returns false if it was never throttled. */
bool session_books_rates(const struct session_books *run, const struct trigger *trigger,
			 struct rates *rates);

#endif
