/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that a stream is saved in. What returns no errno exits on failure. */
#ifndef RECORD_SINK_H
#define RECORD_SINK_H

#include "cmd/cmd.h"
#include "record/writer.h"
#include "util/outfile.h"

/* Start it as all zero. */
struct sink {
	const char *path;		/* as the user gave it */
	const char *finished_path;	/* if set, it is renamed to this once it is finished */
	struct trace_writer_options options;
	struct trace_writer *writer;	/* from the first byte on */
	struct outfile file;		/* its path is the one to tell the user */
};

/* -z, --lines and --raw. Each verb has its own row for -o. */
extern const struct cmd_option sink_options[];
bool sink_option(struct sink *sink, int key);

bool sink_is_stdout(const struct sink *sink);
/* See that the file can be made. An earlier one is left alone until the first write. */
void sink_open(struct sink *sink);
/* Returns false if the output is a pipe that has been closed. */
bool sink_write(struct sink *sink, const void *data, size_t size);
uint64_t sink_size(const struct sink *sink);
/* Append the names, and see that the file is still there. @books is filled even on failure. */
int sink_finish(struct sink *sink, struct trace_books *books);
int sink_close(struct sink *sink);

#endif
