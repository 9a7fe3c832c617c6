// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/view.h"
#include "output/export.h"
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
	cmd_usage_error("choose a format with -f: perf, folded, pprof or svg");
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

static void refuse_to_overwrite(const char *input, const char *output)
{
	struct stat from, to;

	if (!(strcmp(input, "-") ? stat(input, &from) : fstat(STDIN_FILENO, &from)) &&
	    !stat(output, &to) && S_ISREG(to.st_mode) &&
	    from.st_dev == to.st_dev && from.st_ino == to.st_ino)
		cmd_fail("%s is the trace itself: give -o another name", output);
}

/* As late as can be, so that a bad input leaves an earlier file alone. */
static FILE *output(struct job *job)
{
	if (!job->export.out)
		job->export.out = job->path ? fopen(job->path, "we") : stdout;
	if (!job->export.out)
		cmd_fail("%s: %m", job->path);
	return job->export.out;
}

static noreturn void cannot_write(const struct job *job)
{
	cmd_fail("%s: %m", job->path ?: "standard output");
}

static uint64_t stream_samples(struct job *job)
{
	struct perf_text *text = NULL;
	struct trace_event event;
	uint64_t samples = 0;
	bool chosen;

	while (view_next(&job->view, &event, &chosen)) {
		if (!chosen)
			continue;
		text = text ?: perf_text_new(output(job));
		perf_text_add(text, event.sample);
		if (ferror_unlocked(job->export.out))
			cannot_write(job);
		samples++;
	}
	g_clear_pointer(&text, perf_text_free);
	return samples;
}

/* The folded format has no place for its unit. */
static void tell_unit(const struct export *export)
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
	output(job);
	job->format->write(&job->export);
	if (job->export.unit > 1)
		tell_unit(&job->export);
	samples = profile->totals[job->export.trigger].samples;
	profile_free(profile);
	return samples;
}

static int export_run(int argc, char **argv)
{
	struct job job = { .view = VIEW_INIT, .export.min_percent = SVG_MIN_PERCENT };
	bool terminal;

	for (int key; (key = cmd_next_option(argc, argv));)
		parse_option(&job, key);
	job.format = job.format ?: format_by_path(job.path);
	terminal = !job.path && isatty(STDOUT_FILENO);
	if (terminal && job.format->write == export_pprof)
		cmd_usage_error("pprof is binary: name a file with -o, or redirect the output");
	job.view.one_trigger = true;
	job.view.quiet = terminal && !job.format->write;
	view_open(&job.view, argc, argv);
	if (job.path)
		refuse_to_overwrite(job.view.input.path ?: DEFAULT_TRACE, job.path);
	if (!(job.format->write ? fold_samples(&job) : stream_samples(&job)))
		cmd_note("there are no samples to export");
	if (fflush(output(&job)) || ferror(job.export.out) || (job.path && fclose(job.export.out)))
		cannot_write(&job);
	return view_close(&job.view);
}

const struct verb export_verb = {
	.name = "export",
	.summary = "write a flame graph, or a trace for another viewer",
	.operands = "[FILE]",
	.options = options,
	.run = export_run,
};
