// SPDX-License-Identifier: GPL-2.0-only
/* helper_save [zstd|lines|raw]...: standard input through the writer to standard output. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/writer.h"
#include "util/error.h"

static void warn(const char *message)
{
	fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv)
{
	struct trace_writer_options options = { .warn = warn };
	struct trace_writer *writer = NULL;
	struct trace_books books = {};
	char data[1001];
	ssize_t size;
	int err;

	while (*++argv) {
		options.zstd_level |= !strcmp(*argv, "zstd");
		options.lines |= !strcmp(*argv, "lines");
		options.raw |= !strcmp(*argv, "raw");
	}
	err = trace_writer_open(&writer, STDOUT_FILENO, "output", &options);
	while (!err && (size = read(STDIN_FILENO, data, sizeof(data))) > 0)
		err = trace_writer_write(writer, data, size);
	if (!err)
		err = trace_writer_finish(writer, &books);
	trace_writer_free(writer);
	if (err)
		warn(error_text());
	fprintf(stderr, "delivered=%llu complete=%d\n", books.total.delivered, books.complete);
	return !!err;
}
