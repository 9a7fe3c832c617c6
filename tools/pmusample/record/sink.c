// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "record/sink.h"
#include "util/error.h"

bool sink_is_stdout(const struct sink *sink)
{
	return !strcmp(sink->path, "-") || !strcmp(sink->path, "/dev/stdout");
}

int sink_open(struct sink *sink)
{
	int err;

	if (sink_is_stdout(sink))
		err = outfile_open_fd(&sink->file, STDOUT_FILENO, "standard output");
	else
		err = outfile_open(&sink->file, sink->path, 0600);
	if (!err && isatty(sink->file.fd))
		return error_set(EINVAL,
				 "a trace is binary, and is not written to a terminal (give -o FILE)");
	return err;
}

static int write_failed(const struct sink *sink, int err)
{
	return error_set(-err, "%s: %s%s", sink->file.path, strerror(-err),
			 sink_size(sink) ? "; the trace is incomplete" : "");
}

int sink_pull(struct sink *sink, int device, size_t size)
{
	int result = sink->writer ? trace_writer_pull(sink->writer, device, size) : -ENOTSUP;

	if (result == -EINTR)
		return -EAGAIN;
	if (result >= 0 || result == -EAGAIN || result == -ENOTSUP)
		return result;
	return write_failed(sink, result);
}

int sink_write(struct sink *sink, const void *data, size_t size)
{
	int err;

	if (!sink->writer) {
		err = trace_writer_open(&sink->writer, sink->file.fd, sink->file.path,
					&sink->options);
		if (err)
			return err;
	}
	err = trace_writer_write(sink->writer, data, size);
	/* The run has begun, so it goes on even if its file cannot be given the name. */
	if ((!err || sink_size(sink)) && outfile_place(&sink->file, OUTFILE_BACK_UP))
		warn_format(sink->options.warn, "%s", error_text());
	return err ? write_failed(sink, err) : 0;
}

uint64_t sink_size(const struct sink *sink)
{
	return sink->writer ? trace_writer_size(sink->writer) : 0;
}

int sink_finish(struct sink *sink, struct trace_books *books)
{
	const char *failure;
	int err, found;

	*books = (struct trace_books){};
	if (!sink->writer)
		return 0;
	err = trace_writer_finish(sink->writer, books);
	failure = strdupa(error_text());
	/* A trace that could not be finished is still worth keeping. */
	found = outfile_confirm(&sink->file);
	if (found < 0)
		return found;
	if (found)
		warn_format(sink->options.warn, "%s", error_text());
	if (err)
		return error_set(-err, "%s", failure);
	if (!sink->finished_path)
		return 0;
	/* A file that has its name must be whole, even after a power cut. */
	if (fdatasync(sink->file.fd) && errno != EINVAL)
		return write_failed(sink, -errno);
	return outfile_rename(&sink->file, sink->finished_path);
}

int sink_close(struct sink *sink)
{
	trace_writer_free(sink->writer);
	sink->writer = NULL;
	return outfile_close(&sink->file);
}
