// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/cmd/compare.h"
#include "analysis/cmd/keys.h"
#include "analysis/output/export.h"
#include "analysis/output/firefox.h"
#include "util/access.h"
#include "util/error.h"
#include "util/outfile.h"
#include "util/units.h"

#define SVG_MIN_PERCENT	0.01

enum { OPTION_WEIGHT = OPTION_LONG, OPTION_TITLE, OPTION_MIN_PERCENT, OPTION_BASE, OPTION_LABELS };

static const struct cmd_option options[] = {
	{ 'f', "format", "FORMAT", "perf, folded, pprof, svg or firefox" },
	{ 'o', "output", "FILE", "write there, not to standard output" },
	{ .group = view_options },
	{ OPTION_WEIGHT, "weight", "WEIGHT", "what folded and svg add up: samples, or period unscaled" },
	{ OPTION_TITLE, "title", "TEXT", "the flame graph's title" },
	{ OPTION_MIN_PERCENT, "min-percent", "PERCENT", "leave narrower frames out of it (0.01)" },
	{ OPTION_BASE, "base", "FILE", "have it show the changes since this older trace" },
	{ .group = compare_options },
	{ OPTION_LABELS, "labels", "LABELS", "those of pprof's samples (comm,pid,tid)" },
	{}
};

struct job {
	struct view view;
	struct compare compare;
	struct export export;
	const struct format *format;
	struct column_list labels;
	const char *path;	/* NULL for standard output */
	struct outfile file;
};

/* Each returns the number of samples. */
static uint64_t stream_samples(struct job *job);
static uint64_t fold_samples(struct job *job);
static uint64_t keep_samples(struct job *job);

static const struct format {
	const char *name;
	const char *suffix;	/* besides its name */
	uint64_t (*read)(struct job *job);
	void (*write)(struct export *export);	/* for fold_samples(), as are the columns */
	struct column_list columns;
} formats[] = {
	{ "perf", "perf.txt", stream_samples },
	{ "folded", "collapsed", fold_samples, export_folded, { 1, { COLUMN_COMM } } },
	{ "pprof", "pb.gz", fold_samples, export_pprof, { 3, { COLUMN_COMM, COLUMN_PID, COLUMN_TID } } },
	{ "svg", "svg", fold_samples, export_svg, { 1, { COLUMN_COMM } } },
	{ "firefox", "json", keep_samples },
};

static const struct format *format_by_name(const char *word)
{
	const char *names[ARRAY_SIZE(formats)];

	for (unsigned int i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i].name;
	return &formats[cmd_choose("format", word, names, ARRAY_SIZE(names))];
}

static const struct format *format_by_path(const char *path)
{
	for (const char *dot = path; dot && (dot = strchr(dot, '.')); dot++)
		for (unsigned int i = 0; i < ARRAY_SIZE(formats); i++)
			if (!strcasecmp(dot + 1, formats[i].name) ||
			    !strcasecmp(dot + 1, formats[i].suffix))
				return &formats[i];
	cmd_usage_error(
		"choose a format with -f: perf, folded, pprof, svg or firefox; or name a file, as in -o flame.svg");
}

static void add_labels(struct column_list *labels, char *list)
{
	const char *names[COLUMN_TAG + 1] = {};

	for (enum column_id id = COLUMN_PID; id <= COLUMN_TAG; id++)
		names[id] = id == COLUMN_STATE ? NULL : columns[id].name;
	for (char *word; (word = list_next(&list));)
		column_list_add(labels, cmd_choose("label", word, names, ARRAY_SIZE(names)));
}

static void parse_option(struct job *job, int key)
{
	static const char *const weights[] = { "samples", "period" };

	switch (key) {
	case 'f':
		job->format = format_by_name(optarg);
		break;
	case 'o':
		job->path = strcmp(optarg, "-") ? optarg : NULL;
		break;
	case OPTION_WEIGHT:
		job->export.weight = cmd_choose("weight", optarg, weights, ARRAY_SIZE(weights)) ?
				     EXPORT_PERIOD : EXPORT_SAMPLES;
		break;
	case OPTION_TITLE:
		job->export.title = optarg;
		break;
	case OPTION_MIN_PERCENT:
		job->export.min_percent = view_percent_argument();
		break;
	case OPTION_BASE:
		input_add(&job->compare.base.input, optarg);
		break;
	case OPTION_LABELS:
		add_labels(&job->labels, optarg);
		break;
	default:
		if (!compare_option(&job->compare, key))
			view_option(&job->view, key);
	}
}

static bool has_base(const struct job *job)
{
	return job->compare.base.input.name_count || job->compare.has_own_time;
}

static void check_options(const struct job *job)
{
	if (has_base(job) && job->format->write != export_svg)
		cmd_usage_error("--base is for a flame graph: give -f svg, or see 'pmusample diff'");
	if (has_base(job) && job->export.weight == EXPORT_SAMPLES)
		cmd_usage_error(
			"--base compares weights, since the two traces' rates may differ: give it without --weight");
	if (!has_base(job) && job->compare.per_second)
		cmd_usage_error("--per-second needs --base");
	if (job->labels.count && job->format->write != export_pprof)
		cmd_usage_error("--labels is for pprof");
}

/* A file that is mounted by itself, or is in a read-only folder, can only be written in place. */
static bool is_irreplaceable(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct statx status;

	return !statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &status) &&
	       S_ISREG(status.stx_mode) &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT || eaccess(folder, W_OK));
}

/* Returns whether all may read it. It exits if the output would replace it. */
static bool check_input(const struct input *input, const char *output)
{
	struct stat trace, earlier;
	bool public = true, exists = !stat(output, &earlier) && S_ISREG(earlier.st_mode);

	for (size_t i = 0; i < input->file_count; i++) {
		if (input->file_count > 1 ? stat(input->files[i], &trace) :
					    fstat(trace_reader_fd(input->reader), &trace))
			return false;
		if (exists && trace.st_dev == earlier.st_dev && trace.st_ino == earlier.st_ino)
			cmd_fail("%s is the trace itself: give -o another name", output);
		public &= S_ISREG(trace.st_mode) && trace.st_mode & S_IROTH;
	}
	return public;
}

/*
 * The file stays a draft until it is complete, so that a failure leaves an earlier one
 * alone. It reveals as much as the trace does, so it is private unless the trace is
 * public.
 */
static void open_output(struct job *job)
{
	struct stat earlier;
	bool public;

	job->export.out = stdout;
	if (!job->path)
		return;
	public = check_input(&job->view.input, job->path);
	public = check_input(&job->compare.base.input, job->path) && public && !sudo_user();
	if (!stat(job->path, &earlier) && S_ISREG(earlier.st_mode) && eaccess(job->path, W_OK))
		cmd_check(access_error(errno, "write", job->path, job->path));
	if (is_irreplaceable(job->path))
		cmd_check(outfile_open_in_place(&job->file, job->path));
	else
		cmd_check(outfile_open(&job->file, job->path, public ? 0666 : 0600));
	job->export.out = fdopen(fcntl(job->file.fd, F_DUPFD_CLOEXEC, 0), "w");
	if (!job->export.out)
		cmd_fail("%s: %m", job->path);
}

static noreturn void cannot_write(const struct job *job)
{
	cmd_fail("%s: %m", job->path ?: "standard output");
}

static void close_output(struct job *job)
{
	if (fflush(job->export.out) || ferror(job->export.out) ||
	    (job->path && fclose(job->export.out)))
		cannot_write(job);
	if (!job->path)
		return;
	if (outfile_place(&job->file, OUTFILE_REPLACE))
		cmd_note("%s", error_text());
	if (cmd_check(outfile_confirm(&job->file)))
		cmd_note("%s", error_text());
	cmd_check(outfile_close(&job->file));
}

static uint64_t stream_samples(struct job *job)
{
	struct perf_text *text = perf_text_new(job->export.out);
	struct trace_event event;
	uint64_t samples = 0;
	bool chosen;

	while (view_next(&job->view, &event, &chosen)) {
		if (!chosen)
			continue;
		/* The text of a live input can be followed as it grows. */
		if (!samples && job->path && trace_reader_progress(job->view.input.reader) < 0 &&
		    outfile_place(&job->file, OUTFILE_REPLACE))
			cmd_note("%s", error_text());
		perf_text_add(text, event.sample);
		if (ferror_unlocked(job->export.out))
			cannot_write(job);
		samples++;
	}
	perf_text_free(text);
	return samples;
}

/* The folded format has no place for its unit. */
static void note_unit(const struct export *export)
{
	if (profile_trigger(export->profile, export->trigger)->unit == PMUSAMPLE_UNIT_NANOSECONDS)
		cmd_note("each count stands for %s", format_duration(export->unit).text);
	else
		cmd_note("each count stands for %s events", format_count(export->unit).text);
}

static uint64_t fold_samples(struct job *job)
{
	struct profile *profile =
		profile_new(job->view.input.reader,
			    job->labels.count ? &job->labels : &job->format->columns, true);
	struct trace_event event;
	uint64_t samples;
	bool chosen;

	while (view_next(&job->view, &event, &chosen))
		profile_add(profile, &event, chosen);
	keys_check(profile);
	job->export.profile = profile;
	job->export.trigger = MAX(g_bit_nth_lsf(job->view.selection.triggers, -1), 0);
	job->format->write(&job->export);
	if (job->export.unit > 1)
		note_unit(&job->export);
	samples = profile->totals[job->export.trigger].samples;
	profile_free(profile);
	return samples;
}

static uint64_t compare_samples(struct job *job)
{
	const struct comparison *result = &job->compare.result;
	unsigned int id;

	compare_read(&job->compare, &job->view, &job->format->columns);
	id = MAX(g_bit_nth_lsf(job->view.selection.triggers, -1), 0);
	job->export.comparison = result;
	job->export.profile = result->profiles[NEW];
	job->export.trigger = id;
	export_svg(&job->export);
	return result->profiles[NEW]->totals[id].samples +
	       result->profiles[OLD]->totals[result->partners[id]].samples;
}

static uint64_t keep_samples(struct job *job)
{
	struct firefox *firefox = firefox_new(job->view.input.reader, &job->view.selection);
	struct trace_event event;
	uint64_t samples = 0;
	bool chosen;

	for (; view_next(&job->view, &event, &chosen); samples += chosen)
		firefox_add(firefox, &event, chosen);
	firefox_finish(firefox, job->export.out, job->export.title);
	return samples;
}

static int export_run(int argc, char **argv)
{
	struct job job = { .view = VIEW_INIT,
			   .compare = COMPARE_INIT,
			   .export.min_percent = SVG_MIN_PERCENT };
	bool terminal;
	int status;

	for (int key; (key = cmd_next_option(argc, argv));)
		parse_option(&job, key);
	job.format = job.format ?: format_by_path(job.path);
	check_options(&job);
	terminal = !job.path && isatty(STDOUT_FILENO);
	if (terminal && job.format->write == export_pprof)
		cmd_usage_error("pprof is binary: name a file with -o, or redirect the output");
	job.view.one_trigger = job.format->read != keep_samples;
	job.view.quiet = terminal && job.format->read == stream_samples;
	if (has_base(&job))
		compare_open(&job.compare, &job.view, argc, argv);
	else
		view_open(&job.view, argc, argv);
	open_output(&job);
	if (!(has_base(&job) ? compare_samples : job.format->read)(&job))
		cmd_note("there are no samples to export");
	close_output(&job);
	status = has_base(&job) ? compare_close(&job.compare, &job.view) : view_close(&job.view);
	/* Fail if the output ended up under another name, or a script would read the wrong file. */
	return job.path && strcmp(job.file.path, job.path) != 0 ? cmd_failure_status : status;
}

const struct verb export_verb = {
	.name = "export",
	.summary = "write a flame graph, or a trace for another viewer",
	.operands = "[FILE]...",
	.options = options,
	.run = export_run,
};
