/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Saves a stream as a self-contained trace. While the run goes on it only
 * copies bytes. Afterwards it reads them back and appends the names they need.
 */
#ifndef RECORD_WRITER_H
#define RECORD_WRITER_H

#include <stddef.h>

#include "format/books.h"
#include "util/error.h"

/**
 * struct trace_writer_options - how to save a stream
 * @zstd_level: 0 for no compression. A thin build refuses any other value
 * @lines: also store source lines and inlined frames
 * @raw: append nothing
 * @in_series: it is a file of a rotation
 * @spool: what the live recorder has taken, or NULL
 * @warn: if set, called for each problem that leaves names unknown
 */
struct trace_writer_options {
	int zstd_level;
	bool lines;
	bool raw;
	bool in_series;
	struct spool *spool;
	warn_fn *warn;
};

struct trace_writer;

/*
 * Write to @fd, which stays the caller's; @name is for messages. What is not a
 * regular file cannot be read back, so a copy is kept in $TMPDIR or /var/tmp.
 */
int trace_writer_open(struct trace_writer **writer, int fd, const char *name,
		      const struct trace_writer_options *options);

/* Any number of bytes of the stream. They have reached @fd when this returns. */
int trace_writer_write(struct trace_writer *writer, const void *data, size_t size);

/*
 * Have the module write up to @size bytes of @device's stream to the file, which saves a
 * copy. Returns what a read would; or -ENOTSUP, and then the caller must read and write.
 */
int trace_writer_pull(struct trace_writer *writer, int device, size_t size);

/* Bytes written to the file so far. */
uint64_t trace_writer_size(const struct trace_writer *writer);

/*
 * Append the names if the stream reached its summary, and fill @books, even on
 * failure and after a failed write. It shares nothing with other writers, so a
 * forked child may finish one file while its parent drains into the next.
 */
int trace_writer_finish(struct trace_writer *writer, struct trace_books *books);

void trace_writer_free(struct trace_writer *writer);

#endif
