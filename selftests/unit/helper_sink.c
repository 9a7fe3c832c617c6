// SPDX-License-Identifier: GPL-2.0-only
/*
 * helper_sink FILE [FINISHED]: save standard input as record saves a stream. It
 * prints "open" when the file is open, and at the end the name to report.
 */
#include <stdio.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "record/sink.h"

int main(int argc, char **argv)
{
	static struct sink sink = { .options = { .raw = true, .warn = cmd_warn } };
	struct trace_books books;
	char data[4096];
	ssize_t size;

	sink.path = argv[1];
	sink.finished_path = argv[2];
	cmd_check(sink_open(&sink));
	puts("open");
	fflush(stdout);
	while ((size = read(STDIN_FILENO, data, sizeof(data))) > 0)
		cmd_check(sink_write(&sink, data, size));
	cmd_check(sink_finish(&sink, &books));
	cmd_check(sink_close(&sink));
	puts(sink.file.path);
	return 0;
}
