// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/input.h"
#include "output/script.h"

enum { OPTION_JSON = OPTION_LONG, OPTION_ALL };

static const struct cmd_option options[] = {
	{ .group = input_options },
	{ OPTION_JSON, "json", NULL, "print every record as a JSON object on a line" },
	{ OPTION_ALL, "all", NULL, "as text, print the configuration, threads and maps too" },
	{}
};

static bool is_background(unsigned int type)
{
	return (type != PMUSAMPLE_RECORD_SAMPLE && type <= PMUSAMPLE_RECORD_MAP) ||
	       type == PMUSAMPLE_RECORD_UNMAP || type == PMUSAMPLE_RECORD_SYMBOL;
}

static int run(int argc, char **argv)
{
	struct script script = { { stdout } };
	struct input input = {};
	struct trace_event event;
	bool all = false;
	int key;

	while ((key = cmd_next_option(argc, argv))) {
		if (input_option(&input, key))
			continue;
		script.fields.json |= key == OPTION_JSON;
		all = true;
	}
	while (optind < argc)
		input_add(&input, argv[optind++]);
	input_open(&input);
	if (input.file_count > 1)
		cmd_usage_error("script prints one trace at a time, and these are %zu files",
				input.file_count);
	script.reader = input.reader;
	script.lines = input.options.lines;
	while (!ferror(stdout) && input_next(&input, &event))
		if (all || !is_background(event.type))
			script_event(&script, &event);
	if (trace_reader_config(input.reader)->header.version)
		script_summary(&script);
	if (fflush(stdout) || ferror(stdout))
		cmd_fail("standard output: %m");
	return input_close(&input);
}

const struct verb script_verb = {
	.name = "script",
	.summary = "print a trace's samples, as text or JSON",
	.operands = "[FILE]",
	.options = options,
	.run = run,
};
