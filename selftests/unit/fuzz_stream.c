// SPDX-License-Identifier: GPL-2.0-only
/* A trace, through the reader and both forms of script. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "output/script.h"
#include "util/io.h"

static ssize_t check_output(void *unused, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		assert((unsigned char)text[i] >= ' ' || text[i] == '\n' || text[i] == '\t');
	return (ssize_t)size;
}

/*
 * No path may lead the fuzzer to this machine's files: the reader opens only those
 * that begin with a slash, and looks in /proc only for a trace of this boot.
 */
static void write_without_slashes(int fd, const uint8_t *data, size_t size)
{
	char *copy = malloc(size + 1);

	assert(copy);
	for (size_t i = 0; i < size; i++)
		copy[i] = (char)(data[i] == '/' && i != 2 ? '|' : data[i]);
	write_all(fd, copy, size, NULL);
	lseek(fd, 0, SEEK_SET);
	free(copy);
}

static void check_sample(struct trace_reader *reader, const struct trace_sample *sample)
{
	const struct trace_stack *stack = trace_reader_stack_of(reader, sample);

	assert(stack->count && stack->count == sample->frame_count);
	assert(sample->kstack.first + sample->kstack.count <= sample->ustack.first);
	assert(sample->ustack.first + sample->ustack.count == sample->frame_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct trace_options options = { .lines = size % 16 < 8 };
	FILE *out = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = check_output });
	struct script script = { { out }, .lines = options.lines };
	int fd = memfd_create("trace", 0);
	struct trace_event event;
	uint64_t samples = 0;

	write_without_slashes(fd, data, size);
	if (!trace_reader_open_fd(&script.reader, fd, "input", &options)) {
		while (trace_reader_next(script.reader, &event) > 0) {
			script.fields.json = !script.fields.json;
			script_event(&script, &event);
			if (event.sample)
				check_sample(script.reader, event.sample);
			samples += !!event.sample;
		}
		assert(samples == trace_reader_books(script.reader)->total.delivered);
		script_summary(&script);
		trace_reader_close(script.reader);
	}
	close(fd);
	fclose(out);
	return 0;
}
