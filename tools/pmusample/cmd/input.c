// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/input.h"
#include "util/access.h"
#include "util/error.h"
#include "util/pool.h"
#include "util/series.h"
#include "util/units.h"

enum {
	OPTION_SYMFS = OPTION_SHARED + 0x100,
	OPTION_KALLSYMS,
	OPTION_LINES,
	OPTION_INTERPRETER,
	OPTION_PYTHON
};

const struct cmd_option input_symbol_options[] = {
	{ OPTION_SYMFS, "symfs", "DIR", "look for the traced machine's files under DIR" },
	{ OPTION_KALLSYMS, "kallsyms", "FILE", "a copy of the traced boot's /proc/kallsyms" },
	{ OPTION_LINES, "lines", NULL, "find source lines and inlined functions" },
	{ OPTION_INTERPRETER, "interpreter", NULL, "show Python's own C functions too" },
	{ OPTION_PYTHON, "python-only", NULL, "show only Python frames" },
	{}
};

const struct cmd_option input_options[] = {
	{ 'i', "input", "FILE", "a trace, a series, - or " PMUSAMPLE_DEVICE " (default " DEFAULT_TRACE ")" },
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

void input_add(struct input *input, const char *name)
{
	input->names = array_extend(input->names, input->name_count, sizeof(*input->names));
	input->names[input->name_count++] = name;
}

bool input_option(struct input *input, int key)
{
	if (key == 'i')
		input_add(input, optarg);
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

static void add_file(struct input *input, const char *path)
{
	input->files = array_extend(input->files, input->file_count, sizeof(*input->files));
	input->files[input->file_count++] = must(strdup(path));
}

/* A name that stands for nothing is kept, for the reader to say what is wrong with it. */
static void add_files(struct input *input, const char *name)
{
	struct stat status = {};
	bool exists = !strcmp(name, "-") || !stat(name, &status), is_folder = S_ISDIR(status.st_mode);
	glob_t found = {};

	if (!exists || is_folder)
		found = series_list(name, is_folder, SERIES_FINISHED);
	if (!exists && !found.gl_pathc)
		glob(name, 0, NULL, &found);
	if (is_folder && access(name, R_OK | X_OK))
		cmd_check(access_error(errno, "read", name, name));
	if (is_folder && !found.gl_pathc)
		cmd_fail("%s is a directory, and has no finished file of a rotated series", name);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_file(input, found.gl_pathv[i]);
	if (!found.gl_pathc)
		add_file(input, name);
	globfree(&found);
}

void input_open(struct input *input)
{
	const struct sigaction action = { .sa_handler = interrupt,
					  .sa_flags = SA_RESTART | SA_RESETHAND };

	if (!input->name_count)
		input_add(input, DEFAULT_TRACE);
	for (size_t i = 0; i < input->name_count; i++)
		add_files(input, input->names[i]);
	input->options.warn = input->options.warn ?: cmd_warn;
	cmd_check(input->file_count == 1 ?
			  trace_reader_open(&input->reader, input->files[0], &input->options) :
			  trace_reader_open_files(&input->reader, input->files, input->file_count,
						  &input->options));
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
		    (input->result == -EINVAL || !trace_reader_config(input->reader)->header.version))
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

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS && !input->own_books; id++)
		note_books(config->triggers[id].name, &books->triggers[id]);
	if (books->lifecycle_lost)
		cmd_note("%s records of threads and maps were lost, so some names are unknown",
			 format_count(books->lifecycle_lost).text);
	if (config->header.record.flags & PMUSAMPLE_HEADER_NO_NEW_MAPS)
		cmd_note("the kernel had no kprobes, so names are limited to maps present at the start");

	/* Calling a failed reader again restores its error_text(). */
	if (input->result < 0 && trace_reader_next(input->reader, &event) < 0)
		cmd_note("%s", error_text());
	if (!books->complete && !books->files && !interrupted)
		cmd_note("the trace is incomplete: its %s samples are followed by no good summary",
			 format_count(books->total.delivered).text);
	trace_reader_close(input->reader);
	input->reader = NULL;
	while (input->file_count)
		free(input->files[--input->file_count]);
	free(input->files);
	free(input->names);
	return input->result < 0 ? cmd_failure_status : EXIT_SUCCESS;
}
