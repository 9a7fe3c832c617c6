/* SPDX-License-Identifier: GPL-2.0-only */
/* A private session, turned into pages of text one interval after another. */
#ifndef ANALYSIS_RECORD_FEED_H
#define ANALYSIS_RECORD_FEED_H

#include "analysis/output/report.h"
#include "record/plan.h"

enum page { PAGE_FUNCTIONS, PAGE_THREADS, PAGE_PROCESSES, PAGES };

/**
 * struct feed - start it as all zero, but for the first two members
 * @options: for its readers
 * @style: of its pages
 * @heading: the rate and the loss of the last interval
 * @pages: the rankings of the last interval
 * @control: the session
 * @reader: of its present stream
 * @profiles: of the interval under way
 * @began: when that began
 * @read_until: the time of the last event, since the run's start
 * @counted_until: likewise, of the last interval
 * @intervals: that this reader has served
 * @before: its books when the interval began
 * @lost: samples, in all intervals
 * @throttled: episodes, in all intervals
 */
struct feed {
	struct trace_options options;
	struct report_style style;
	GString *heading;
	GString *pages[PAGES];

	struct control control;
	struct trace_reader *reader;
	struct profile *profiles[PAGES];
	uint64_t began;
	int64_t read_until, counted_until;
	unsigned int intervals;
	struct pmusample_books before;
	uint64_t lost, throttled;
};

/* An int is 0, or a negative errno with error_text(). */

/*
 * @command, if not NULL, is about to be run. @warn is for the plan's warnings; those about names go
 * to @options.warn.
 */
int feed_start(struct feed *feed, const struct plan *plan, const char *command, warn_fn *warn);
void feed_stop(struct feed *feed);
/* Read the pending records, but return by about @deadline. */
int feed_read(struct feed *feed, uint64_t deadline);
/* End the interval, and with @last the run, and write the heading and perhaps the pages. */
int feed_turn(struct feed *feed, bool last, bool turn_pages);

#endif
