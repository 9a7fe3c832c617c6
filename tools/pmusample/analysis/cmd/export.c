// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/cmd/view.h"
#include "analysis/output/export.h"
#include "util/access.h"
#include "util/error.h"
#include "util/outfile.h"
#include "util/units.h"

#define SVG_MIN_PERCENT	0.01

enum { OPTION_WEIGHT = OPTION_LONG, OPTION_TITLE, OPTION_MIN_PERCENT };

static const struct cmd_option options[] = {
	{ 'f', "format", "FORMAT", "perf, folded, pprof or svg" },
	{ 'o', "output", "FILE", "write there, not to standard output" },
	{ .group = view_options },
	{ OPTION_WEIGHT, "weight", "WEIGHT", "what folded and svg add up: samples, or period unscaled" },
	{ OPTION_TITLE, "title", "TEXT", "the flame graph's title" },
	{ OPTION_MIN_PERCENT, "min-percent", "PERCENT", "leave narrower frames out of it (0.01)" },
	{}
};

static const struct format {
	const char *name;
	const char *suffix;	/* besides its name */
	void (*write)(struct export *export);
	struct column_list columns;
} formats[] = {
	{ "perf", "perf.txt" },
	{ "folded", "collapsed", export_folded, { 1, { COLUMN_COMM } } },
	{ "pprof", "pb.gz", export_pprof, { 3, { COLUMN_COMM, COLUMN_PID, COLUMN_TID } } },
	{ "svg", "svg", export_svg, { 1, { COLUMN_COMM } } },
};

struct job {
	struct view view;
	struct export export;
	const struct format *format;
	const char *path;	/* NULL for standard output */
	struct outfile file;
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
	cmd_usage_error("choose a format with -f: perf, folded, pprof or svg; or name a file, as in -o flame.svg");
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
	default:
		view_option(&job->view, key);
	}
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

/*
 * The file stays a draft until it is complete, so that a failure leaves an earlier one
 * alone. It reveals as much as the trace does, so it is private unless the trace is
 * public.
 */
static void open_output(struct job *job)
{
	struct stat trace, earlier;
	bool public;

	job->export.out = stdout;
	if (!job->path)
		return;
	if (fstat(trace_reader_fd(job->view.input.reader), &trace))
		cmd_fail("%s: %m", job->view.input.path);
	if (!stat(job->path, &earlier) && S_ISREG(earlier.st_mode)) {
		if (trace.st_dev == earlier.st_dev && trace.st_ino == earlier.st_ino)
			cmd_fail("%s is the trace itself: give -o another name", job->path);
		if (eaccess(job->path, W_OK))
			cmd_check(access_error(errno, "write", job->path, job->path));
	}
	public = S_ISREG(trace.st_mode) && trace.st_mode & S_IROTH && !sudo_user();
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
	struct profile *profile = profile_new(job->view.input.reader, &job->format->columns, true);
	struct trace_event event;
	uint64_t samples;
	bool chosen;

	while (view_next(&job->view, &event, &chosen))
		profile_add(profile, &event, chosen);
	job->export.profile = profile;
	job->export.trigger = MAX(g_bit_nth_lsf(job->view.selection.triggers, -1), 0);
	job->format->write(&job->export);
	if (job->export.unit > 1)
		note_unit(&job->export);
	samples = profile->totals[job->export.trigger].samples;
	profile_free(profile);
	return samples;
}

static int export_run(int argc, char **argv)
{
	struct job job = { .view = VIEW_INIT, .export.min_percent = SVG_MIN_PERCENT };
	bool terminal;
	int status;

	for (int key; (key = cmd_next_option(argc, argv));)
		parse_option(&job, key);
	job.format = job.format ?: format_by_path(job.path);
	terminal = !job.path && isatty(STDOUT_FILENO);
	if (terminal && job.format->write == export_pprof)
		cmd_usage_error("pprof is binary: name a file with -o, or redirect the output");
	job.view.one_trigger = true;
	job.view.quiet = terminal && !job.format->write;
	view_open(&job.view, argc, argv);
	open_output(&job);
	if (!(job.format->write ? fold_samples(&job) : stream_samples(&job)))
		cmd_note("there are no samples to export");
	close_output(&job);
	status = view_close(&job.view);
	/* Fail if the output ended up under another name, or a script would read the wrong file. */
	return job.path && strcmp(job.file.path, job.path) != 0 ? cmd_failure_status : status;
}

const struct verb export_verb = {
	.name = "export",
	.summary = "write a flame graph, or a trace for another viewer",
	.operands = "[FILE]",
	.options = options,
	.run = export_run,
};
