// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/cmd/view.h"
#include "analysis/output/why.h"
#include "cmd/capture.h"
#include "cmd/plan_options.h"
#include "record/live.h"
#include "symbols/peers.h"
#include "util/io.h"
#include "util/units.h"

#define EVENTS		"wall/freq=49/,wait/period=1ms/"
#define RING_SIZE	(4 << 20)
#define DURATION	(3 * NSEC_PER_SEC)
#define SHOWN		4

enum { OPTION_JSON = OPTION_LONG };

static const struct cmd_option options[] = {
	{ 'p', "pid", "PIDS", "start from the threads of these processes" },
	{ 'G', "cgroup", "CGROUP", "start from those of this cgroup" },
	{ 'a', "all-cpus", NULL, "start from every thread, as with no other choice" },
	{ 'd', "duration", "SECONDS", "record for this long (3, or until the command ends)" },
	{ 'o', "output", "FILE", "keep the recording" },
	{ 'i', "input", "FILE", "explain a trace, or several, and record nothing" },
	{ .group = view_time_options },
	{ .group = input_symbol_options },
	{ 'n', "limit", "N", "at most N chains; 0 for all (4, or with --json all)" },
	{ OPTION_JSON, "json", NULL, "write JSON" },
	{}
};

struct why {
	struct view view;
	struct capture capture;
	struct plan choice;	/* only its filter counts */
	int limit;
	bool json;
};

static void parse_option(struct why *why, int key)
{
	if (key == OPTION_JSON)
		why->json = true;
	else if (key == 'n')
		why->limit = (int)cmd_count_argument(0, INT_MAX);
	else if (key == 'p' || key == 'G' || key == 'a')
		plan_option(&why->choice, key);
	else if (key == 'd' || key == 'o')
		capture_option(&why->capture, key);
	else
		view_option(&why->view, key);
}

/* The module is given no filter, so it does not check this. */
static void check_choice(const struct action *choice)
{
	g_autofree char *folder = g_strconcat("/sys/fs/cgroup", choice->cgroup, NULL);

	for (unsigned int i = 0; i < choice->id_count; i++)
		if (kill((pid_t)choice->ids[i], 0) && errno == ESRCH)
			cmd_fail("no such process: %u", choice->ids[i]);
	if (choice->cgroup[0] && !access("/sys/fs/cgroup/cgroup.controllers", F_OK) && access(folder, F_OK))
		cmd_fail("no such cgroup (v2): %s", choice->cgroup);
}

/* Returns the trace's path, to be freed. */
static char *open_output(struct sink *sink)
{
	int fd;

	if (sink->path && sink_is_stdout(sink))
		cmd_usage_error("standard output is for the answer: give -o a file");
	if (sink->path) {
		cmd_check(sink_open(sink));
		return NULL;
	}
	fd = cmd_check(open_scratch_file());
	sink->path = "the recording";
	cmd_check(outfile_open_fd(&sink->file, cmd_check(fcntl(fd, F_DUPFD_CLOEXEC, 0)), sink->path));
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* A culprit can be anywhere, so this records the whole machine. Returns the trace's path, to be freed. */
static char *record(struct why *why, char **command)
{
	static struct plan plan = { .all_cpus = true, .run.ring_size = RING_SIZE };
	struct capture *capture = &why->capture;
	struct capture_result result;
	char *path;

	check_choice(&why->choice.action);
	capture->owner = true;
	capture->program = *command;
	capture->watch.duration = capture->watch.duration ?: *command ? 0 : DURATION;
	cmd_capture_prepare(capture);
	cmd_check(plan_add_events(&plan, EVENTS, cmd_warn));
	cmd_check(watch_prepare(&capture->watch, command, &why->choice, why->json));
	cmd_check(control_open(&capture->control, NULL, CONTROL_PRIVATE));
	path = open_output(&capture->sink);
	cmd_check(plan_prepare(&plan, &capture->control, cmd_warn));
	cmd_check(capture_launch(capture, &plan.run, LIVE_LONG_WAIT));
	cmd_watch_begin(&capture->watch);
	cmd_check(capture_copy(capture, WATCH_NEVER));
	cmd_check(capture_finish(capture, &result));
	session_books_free(&result.run);
	return path ?: g_strdup(capture->sink.file.path);
}

/* Only what was lost in the chosen time matters. */
static void read_history(struct view *view, struct history *history)
{
	uint64_t samples = 0, lost = 0;
	struct trace_event event;
	bool chosen;

	history->not_before = view->selection.start;
	while (view_next(view, &event, &chosen)) {
		history_add(history, &event, chosen);
		samples += chosen;
		if (event.type == PMUSAMPLE_RECORD_LOST && event.time >= view->selection.start &&
		    event.time < view->selection.end)
			lost += ((const struct pmusample_lost_record *)event.record)->count;
	}
	history->begin = MAX(history->begin, view->selection.start);
	view->input.own_books = true;
	if (lost)
		cmd_note("%s of %s samples were lost, so some times are too low, and a rare chain may be missing",
			 format_count(lost).text, format_count(samples + lost).text);
}

static void explain(struct why *why, const struct origin *origin)
{
	struct history *history = history_new(why->view.input.reader);
	unsigned int limit = why->limit >= 0 ? (unsigned int)why->limit : why->json ? 0 : SHOWN;
	struct chains chains;

	read_history(&why->view, history);
	if (!history->wall && !history->wait)
		cmd_fail("the trace has no waits (record it with 'pmusample why -o FILE', or with -a -e wall,wait)");
	if (!history->wall || !history->wait)
		cmd_note("the trace lacks the event %s", history->wall ? "wait, so no waker is known" :
			 "wall, so it shows no wait that never ends, and no thread that was preempted");
	for (unsigned int i = 0; !origin->in_namespace && i < origin->count; i++)
		if (!history_life(history, origin->pids[i]) && !history_family(history, origin->pids[i]))
			cmd_fail("the trace has no process %u", origin->pids[i]);
	if (history->end < history->begin)
		cmd_fail("the trace has no sample in that time");
	chains = chains_find(history, origin);
	(why->json ? why_json : why_text)(stdout, history, &chains, limit);
	fflush(stdout);
	chains_free(&chains);
	history_free(history);
}

/* After -i, operands are traces, and options may follow them. */
static void parse_options(struct why *why, int argc, char **argv)
{
	g_autofree char *program = NULL;
	struct stat status;

	for (;;) {
		int key = cmd_next_option(argc, argv);

		if (key)
			parse_option(why, key);
		else if (optind < argc && why->view.input.name_count)
			input_add(&why->view.input, argv[optind++]);
		else
			break;
	}
	program = optind < argc ? g_find_program_in_path(argv[optind]) : NULL;
	if (optind < argc && !program && !stat(argv[optind], &status) &&
	    (S_ISDIR(status.st_mode) || !(status.st_mode & 0111)))
		cmd_usage_error("%s is no program: to explain a trace, give it with -i", argv[optind]);
}

static int why_run(int argc, char **argv)
{
	static struct why why = { .view = VIEW_INIT, .limit = -1 };
	const struct action *choice = &why.choice.action;
	g_autofree char *path = NULL;
	bool live, chosen;
	int status;

	cmd_foresee_command(argc, argv);
	parse_options(&why, argc, argv);
	live = !why.view.input.name_count;
	chosen = choice->filter;
	if (!live && (why.capture.watch.duration || why.capture.sink.path))
		cmd_usage_error("-i records nothing: give it without -d and -o");
	if (live) {
		path = record(&why, argv + optind);
		input_add(&why.view.input, path);
		optind = argc;
	} else {
		cmd_failure_status = EXIT_FAILURE;
	}
	view_open(&why.view, argc, argv);
	explain(&why,
		&(struct origin){ choice->ids, choice->id_count, live && !in_first_pid_namespace(),
				  !chosen, choice->cgroup[0] ? choice->cgroup : NULL });
	status = view_close(&why.view);
	return live ? cmd_watch_finish(&why.capture.watch, status) : status;
}

const struct verb why_verb = {
	.name = "why",
	.summary = "explain what threads wait for, and who is to blame",
	.operands = "[[--] COMMAND...]",
	.options = options,
	.takes_command = true,
	.run = why_run,
};
