// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "record/sink.h"
#include "util/error.h"

#define DEFAULT_ZSTD_LEVEL	1
#define MAX_ZSTD_LEVEL		22

enum {
	OPTION_LINES = OPTION_SHARED + 0x80,
	OPTION_RAW,
};

const struct cmd_option sink_options[] = {
	{ 'z', "compression-level", "[N]", "compress with zstd, at level 1 to 22 (1)" },
	{ OPTION_LINES, "lines", NULL, "also store source lines and inlined frames" },
	{ OPTION_RAW, "raw", NULL, "store no names of addresses" },
	{}
};

bool sink_option(struct sink *sink, int key)
{
	switch (key) {
	case 'o':
		if (!*optarg)
			cmd_bad_argument("the name is empty");
		sink->path = optarg;
		return true;
	case 'z':
#ifdef THIN
		cmd_bad_argument("this thin build cannot compress");
#endif
		sink->options.zstd_level = optarg ? (int)cmd_count_argument(0, MAX_ZSTD_LEVEL) :
						    DEFAULT_ZSTD_LEVEL;
		return true;
	case OPTION_LINES:
		sink->options.lines = true;
		return true;
	case OPTION_RAW:
		sink->options.raw = true;
		return true;
	}
	return false;
}

bool sink_is_stdout(const struct sink *sink)
{
	return !strcmp(sink->path, "-") || !strcmp(sink->path, "/dev/stdout");
}

void sink_open(struct sink *sink)
{
	if (sink_is_stdout(sink))
		cmd_check(outfile_open_fd(&sink->file, STDOUT_FILENO, "standard output"));
	else
		cmd_check(outfile_open(&sink->file, sink->path, 0600));
	if (isatty(sink->file.fd))
		cmd_fail("a trace is binary, and is not written to a terminal (give -o FILE)");
}

static void warn(const char *message)
{
	cmd_note("%s", message);
}

bool sink_write(struct sink *sink, const void *data, size_t size)
{
	int err;

	sink->options.warn = warn;
	if (!sink->writer)
		cmd_check(trace_writer_open(&sink->writer, sink->file.fd, sink->file.path,
					    &sink->options));
	err = trace_writer_write(sink->writer, data, size);
	/* The run has begun, so it goes on even if its file cannot have the name. */
	if ((!err || sink_size(sink)) && outfile_place(&sink->file, OUTFILE_BACK_UP))
		warn(error_text());
	if (err && err != -EPIPE)
		cmd_fail("%s: %s%s", sink->file.path, strerror(-err),
			 sink_size(sink) ? "; the trace is incomplete" : "");
	return !err;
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
		warn(error_text());
	if (err)
		return error_set(-err, "%s", failure);
	return sink->finished_path ? outfile_rename(&sink->file, sink->finished_path) : 0;
}

int sink_close(struct sink *sink)
{
	trace_writer_free(sink->writer);
	sink->writer = NULL;
	return outfile_close(&sink->file);
}
