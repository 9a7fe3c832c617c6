// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "cmd/watch.h"

const struct cmd_option watch_options[] = {
	{ 'd', "duration", "SECONDS", "stop after this long, like 5 or 200ms" },
	{}
};

bool watch_option(struct watch *watch, int key)
{
	if (key != 'd')
		return false;
	watch->duration = cmd_duration_argument(NSEC_PER_SEC);
	if (!watch->duration || watch->duration > INT64_MAX)
		cmd_bad_argument("%s is out of range", optarg);
	return true;
}

void cmd_foresee_command(int argc, char **argv)
{
	while (cmd_next_option(argc, argv))
		;
	if (optind < argc)
		cmd_failure_status = EXIT_TOOL_FAILED;
	optind = 0;
}

void cmd_watch_begin(struct watch *watch)
{
	int err = watch_begin(watch);

	if (err)
		cmd_failure_status = err == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	cmd_check(err);
}

int cmd_watch_finish(struct watch *watch, bool failed)
{
	struct command_end end;

	if (!watch->command)
		return failed ? EXIT_FAILURE : EXIT_SUCCESS;
	cmd_check(watch_end_command(watch, &end));
	if (failed)
		return EXIT_TOOL_FAILED;
	if (!end.signal)
		return end.status;
	return end.by_watch ? EXIT_SUCCESS : 128 + end.signal;
}
