// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/input.h"
#include "util/error.h"
#include "util/units.h"

enum { OPTION_SYMFS = OPTION_SHARED + 0x100, OPTION_KALLSYMS, OPTION_LINES, OPTION_INTERPRETER, OPTION_PYTHON };

const struct cmd_option input_symbol_options[] = {
	{ OPTION_SYMFS, "symfs", "DIR", "look for the traced machine's files under DIR" },
	{ OPTION_KALLSYMS, "kallsyms", "FILE", "a copy of the traced boot's /proc/kallsyms" },
	{ OPTION_LINES, "lines", NULL, "find source lines and inlined functions" },
	{ OPTION_INTERPRETER, "interpreter", NULL, "show Python's own C functions too" },
	{ OPTION_PYTHON, "python-only", NULL, "show only Python frames" },
	{}
};

const struct cmd_option input_options[] = {
	{ 'i', "input", "FILE", "the trace, - or " PMUSAMPLE_DEVICE " (default " DEFAULT_TRACE ")" },
	{ .group = input_symbol_options },
	{}
};

static volatile sig_atomic_t interrupted;

static void choose_frames(struct trace_options *options, enum shown_frames frames)
{
	if (options->frames && options->frames != frames)
		cmd_usage_error("give only one of --interpreter and --python-only");
	options->frames = frames;
}

bool input_option(struct input *input, int key)
{
	if (key == 'i')
		input->path = optarg;
	else if (key == OPTION_SYMFS)
		input->options.symfs = optarg;
	else if (key == OPTION_KALLSYMS)
		input->options.kallsyms = optarg;
	else if (key == OPTION_LINES)
		input->options.lines = true;
	else if (key == OPTION_INTERPRETER || key == OPTION_PYTHON)
		choose_frames(&input->options, key == OPTION_PYTHON ? FRAMES_INTERPRETED : FRAMES_ALL);
	else
		return false;
	return true;
}

static void interrupt(int number)
{
	interrupted = 1;
}

void input_open(struct input *input)
{
	const struct sigaction action = { .sa_handler = interrupt,
					  .sa_flags = SA_RESTART | SA_RESETHAND };

	input->path = input->path ?: DEFAULT_TRACE;
	input->options.warn = input->options.warn ?: cmd_warn;
	cmd_check(trace_reader_open(&input->reader, input->path, &input->options));
	if (trace_reader_progress(input->reader) < 0)
		sigaction(SIGINT, &action, NULL);
}

static void wait_for_more(const struct input *input)
{
	struct pollfd source = { trace_reader_fd(input->reader), POLLIN };
	sigset_t blocked, before;

	fflush(stdout);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGINT);
	sigprocmask(SIG_BLOCK, &blocked, &before);
	if (!interrupted)
		ppoll(&source, 1, NULL, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

bool input_next(struct input *input, struct trace_event *event)
{
	while (!interrupted) {
		input->result = trace_reader_next(input->reader, event);
		if (input->result < 0 && input->result != -EAGAIN && input->result != -EINTR &&
		    !trace_reader_config(input->reader)->header.version)
			cmd_fail("%s", error_text());
		if (input->result != -EAGAIN && input->result != -EINTR)
			return input->result > 0;
		wait_for_more(input);
	}
	input->result = 0;
	return false;
}

static void note_books(const char *name, const struct pmusample_books *books)
{
	for (unsigned int reason = 0; reason < PMUSAMPLE_LOST_SLOTS; reason++)
		if (books->lost[reason])
			cmd_note("%s: %s samples were lost (%s)", name,
				 format_count(books->lost[reason]).text,
				 trace_lost_name(reason) ?: "for an unknown reason");
	if (books->throttle_episodes)
		cmd_note("%s: throttled %s, for %s in all", name,
			 format_times(books->throttle_episodes).text,
			 format_duration(books->throttle_duration).text);
	if (books->error)
		cmd_note("%s: it did not count on every CPU: %s", name,
			 books->error == EBUSY ? "the PMU had no room for it" :
						 strerror((int)books->error));
}

int input_close(struct input *input)
{
	const struct trace_config *config = trace_reader_config(input->reader);
	const struct trace_books *books = trace_reader_books(input->reader);
	struct trace_event event;

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		note_books(config->triggers[id].name, &books->triggers[id]);
	if (books->lifecycle_lost)
		cmd_note("%s records of threads and maps were lost, so some names are unknown",
			 format_count(books->lifecycle_lost).text);
	if (config->header.record.flags & PMUSAMPLE_HEADER_NO_NEW_MAPS)
		cmd_note("the kernel had no kprobes, so names are limited to maps present at the start");

	/* Calling a failed reader again restores its error_text(). */
	if (input->result < 0 && trace_reader_next(input->reader, &event) < 0)
		cmd_note("%s", error_text());
	if (!books->complete && !interrupted)
		cmd_note("the trace is incomplete: its %s samples are followed by no good summary",
			 format_count(books->total.delivered).text);
	trace_reader_close(input->reader);
	input->reader = NULL;
	return input->result < 0 ? cmd_failure_status : EXIT_SUCCESS;
}
