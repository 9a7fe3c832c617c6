/* SPDX-License-Identifier: GPL-2.0-only */
/* Several traces as one: their order, their common time axis, their configuration and their books. */
#ifndef RESOLVE_JOIN_H
#define RESOLVE_JOIN_H

#include "resolve/twins.h"

/**
 * struct join - the files, of which one at a time is read
 * @members: in order of time
 * @count: of those
 * @next: the index of the next to read
 * @span: of all of them
 * @config: the first file's. Its header's time moves with each file, so that trace_time() holds
 * @finished: the books of the files that have been read, with times on the common axis
 * @books: those and the current file's
 * @last_sample: the time of the last sample that was read, on its file's clock
 * @overlapped: the user has been told that two runs overlap
 * @twins: what outlives a file
 */
struct join {
	struct join_member *members;
	size_t count, next;
	struct trace_span span;
	struct trace_config config;
	struct trace_books finished, books;
	uint64_t last_sample;
	bool overlapped;
	struct twins twins;
};

/* Looks at the start of each file. It fails, with error_text(), unless they have the same events. */
int join_open(struct join **join, char *const *paths, size_t count, warn_fn *warn);
void join_free(struct join *join);
/* Leave out the files that have no sample from @start to @end. One always stays. */
void join_narrow(struct join *join, int64_t start, int64_t end);

/* Move on to the next file. Its path is NULL after the last. It fails if that file repeats samples. */
int join_advance(struct join *join, const char **path, warn_fn *warn);
/* Call at the end of each file. */
void join_add_books(struct join *join, const struct trace_books *books);
/* @current is NULL between files. */
const struct trace_books *join_books(struct join *join, const struct trace_books *current);

#endif
