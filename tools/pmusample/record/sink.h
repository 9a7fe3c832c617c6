/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that a stream is saved in. An int is 0, or a negative errno with error_text(). */
#ifndef RECORD_SINK_H
#define RECORD_SINK_H

#include "record/writer.h"
#include "util/outfile.h"

/* Start it as all zero, with @path and @options. Its own warnings go to @options.warn too. */
struct sink {
	const char *path;		/* as the user gave it */
	const char *finished_path;	/* if set, it is renamed to this once it is finished */
	struct trace_writer_options options;
	struct trace_writer *writer;	/* from the first byte on */
	struct outfile file;		/* its path is the one to show the user */
};

bool sink_is_stdout(const struct sink *sink);
/* Check that the file can be created. An earlier one is left alone until the first write. */
int sink_open(struct sink *sink);
/* -EPIPE if the output is a pipe that has been closed. */
int sink_write(struct sink *sink, const void *data, size_t size);
/* As trace_writer_pull(). The first bytes must come through sink_write(). */
int sink_pull(struct sink *sink, int device, size_t size);
uint64_t sink_size(const struct sink *sink);
/* Append the names, and check that the file is still there. @books is filled even on failure. */
int sink_finish(struct sink *sink, struct trace_books *books);
int sink_close(struct sink *sink);

#endif
