// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/plan_options.h"
#include "cmd/watch.h"
#include "format/books.h"
#include "format/names.h"
#include "record/counting.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/units.h"

#define MIN_INTERVAL	NSEC_PER_MSEC

enum { OPTION_JSON = OPTION_LONG };

static const struct cmd_option options[] = {
	{ 'e', "event", "EVENTS", "what to count (those of a usual set that this machine has)" },
	{ 'a', "all-cpus", NULL, "every task on every CPU" },
	{ 'C', "cpu", "CPUS", "only on these CPUs, like 0,2-3" },
	{ .group = plan_filter_options },
	{ .group = watch_options },
	{ 'I', "interval", "TIME", "also print the counts of each interval, like 100 (ms) or 1s" },
	{ 'o', "output", "FILE", "write the counts there (standard output)" },
	{ OPTION_JSON, "json", NULL, "print one JSON object for each count" },
	{}
};

struct counting {
	struct plan plan;
	struct control control;
	struct watch watch;
	uint64_t interval;
	const char *path;
	FILE *out;
	bool json;
};

/* The caller frees the counts. */
static struct reading take_reading(struct counting *counting)
{
	struct reading reading;

	cmd_check(counting_read(&counting->plan, &counting->control, counting->watch.began,
				&reading));
	return reading;
}

static bool is_generic(const struct event *event, enum perf_hw_id id)
{
	return event->encodings[0].type == PERF_TYPE_HARDWARE && event->encodings[0].config[0] == id;
}

/* Print a count's ratio to the elapsed time, or to a related count of the same modes. */
static void print_ratio(const struct counting *counting, const struct span *span,
			unsigned int index)
{
	const struct run *run = &counting->plan.run;
	const struct event *event = &run->counters[index];
	double value = (double)span->sums[index].value;

	if (event->unit == PMUSAMPLE_UNIT_NANOSECONDS && span->time)
		fprintf(counting->out, "  # %.2f CPUs", value / (double)span->time);
	for (unsigned int i = 0; i < run->counter_count; i++) {
		const struct event *other = &run->counters[i];
		double base = (double)span->sums[i].value;

		if (other->flags != event->flags || !span->sums[i].known || base <= 0)
			continue;
		if (is_generic(event, PERF_COUNT_HW_INSTRUCTIONS) &&
		    is_generic(other, PERF_COUNT_HW_CPU_CYCLES))
			fprintf(counting->out, "  # %.2f for each cycle", value / base);
		if ((is_generic(event, PERF_COUNT_HW_BRANCH_MISSES) &&
		     is_generic(other, PERF_COUNT_HW_BRANCH_INSTRUCTIONS)) ||
		    (is_generic(event, PERF_COUNT_HW_CACHE_MISSES) &&
		     is_generic(other, PERF_COUNT_HW_CACHE_REFERENCES)))
			fprintf(counting->out, "  # %.2f%% of %s", 100 * value / base, other->name);
	}
}

static void print_text(const struct counting *counting, const struct span *span,
		       unsigned int index)
{
	const struct event *event = &counting->plan.run.counters[index];
	const struct estimate *sum = &span->sums[index];

	if (!sum->known)
		fprintf(counting->out, "%18s     ", "not counted");
	else if (event->unit == PMUSAMPLE_UNIT_NANOSECONDS)
		fprintf(counting->out, "%18.2f ms  ", (double)sum->value / NSEC_PER_MSEC);
	else
		fprintf(counting->out, "%18s     ", format_count(sum->value).text);
	text_print(counting->out, event->name);
	if (sum->known)
		print_ratio(counting, span, index);
	/* Rounded down, so that an estimate never reads 100%. */
	if (!sum->error && sum->share < 1)
		fprintf(counting->out, "  (%.2f%%)", floor(10000 * sum->share) / 100);
	fputc('\n', counting->out);
}

static void print_json(const struct counting *counting, const struct span *span,
		       unsigned int index)
{
	const struct event *event = &counting->plan.run.counters[index];
	const struct estimate *sum = &span->sums[index];

	fputs(",\"counter\":", counting->out);
	text_print_json(counting->out, event->name);
	fprintf(counting->out, ",\"unit\":\"%s\",\"value\":", trace_unit_name(event->unit));
	fprintf(counting->out, sum->known ? "%" PRIu64 : "null", sum->value);
	fprintf(counting->out, ",\"enabled\":%" PRIu64 ",\"running\":%" PRIu64, sum->enabled,
		sum->running);
	fprintf(counting->out, ",\"counted\":%" PRIu64 ",\"share\":%.9g}\n", sum->counted, sum->share);
}

/* With no @before, the totals. */
static void print_counts(struct counting *counting, const struct reading *now,
			 const struct reading *before)
{
	struct span span = counting_span(&counting->plan, before ?: &(struct reading){}, now);
	double seconds = (double)now->time / NSEC_PER_SEC;

	for (unsigned int i = 0; i < counting->plan.run.counter_count; i++) {
		if (counting->json)
			fprintf(counting->out, "{\"type\":\"%s\",\"time\":%" PRIu64,
				before ? "interval" : "total", now->time);
		else if (before)
			fprintf(counting->out, "%10.3f ", seconds);
		(counting->json ? print_json : print_text)(counting, &span, i);
	}
	if (!before && !counting->json)
		fprintf(counting->out, "%18.6f s   elapsed\n", seconds);
}

/* Explain each total that is missing. Returns whether there was one. */
static bool note_failures(const struct counting *counting, const struct reading *now)
{
	struct span span = counting_span(&counting->plan, &(struct reading){}, now);
	bool failed = false;

	for (unsigned int i = 0; i < counting->plan.run.counter_count; i++) {
		const char *name = counting->plan.run.counters[i].name;
		const struct estimate *sum = &span.sums[i];

		if (sum->error)
			cmd_note("%s: did not count on CPU %u: %s", name, sum->cpu,
				 trace_books_error(sum->error));
		else if (!sum->known)
			cmd_note("%s: never had its turn on a counter (count for longer, or fewer events)",
				 name);
		failed |= !sum->known;
	}
	return failed;
}

/* Returns false if the output is a pipe that has been closed. */
static bool flush(struct counting *counting)
{
	if (!fflush(counting->out) && !ferror(counting->out))
		return true;
	if (errno != EPIPE)
		cmd_fail("%s: %m", counting->path ?: "standard output");
	clearerr(counting->out);
	return false;
}

static int count(struct counting *counting)
{
	struct watch *watch = &counting->watch;
	uint64_t due = counting->interval ? watch->began + counting->interval : WATCH_NEVER;
	struct reading before = {}, now;
	bool failed;

	for (;;) {
		cmd_check(watch_wait(watch, -1, due));
		if (watch->over)
			break;
		if (monotonic_now() < due)
			continue;
		now = take_reading(counting);
		print_counts(counting, &now, &before);
		free(before.counts);
		before = now;
		if (!flush(counting)) {
			free(before.counts);
			return cmd_watch_finish(watch, false);
		}
		while (due <= monotonic_now())
			due += counting->interval;
	}
	cmd_check(control_stop(&counting->control));
	now = take_reading(counting);
	if (counting->interval)
		print_counts(counting, &now, &before);
	print_counts(counting, &now, NULL);
	flush(counting);
	failed = note_failures(counting, &now);
	free(before.counts);
	free(now.counts);
	return cmd_watch_finish(watch, failed);
}

static void parse_options(struct counting *counting, int argc, char **argv)
{
	int key;

	cmd_foresee_command(argc, argv);
	while ((key = cmd_next_option(argc, argv))) {
		if (key == 'e') {
			cmd_check(plan_add_counters(&counting->plan, optarg, cmd_warn));
		} else if (key == 'I') {
			counting->interval = cmd_duration_argument(NSEC_PER_MSEC);
			if (counting->interval < MIN_INTERVAL || counting->interval > INT64_MAX)
				cmd_bad_argument("%s is out of range (1ms at least)", optarg);
		} else if (key == 'o') {
			counting->path = strcmp(optarg, "-") ? optarg : NULL;
		} else if (key == OPTION_JSON) {
			counting->json = true;
		} else if (!watch_option(&counting->watch, key)) {
			plan_option(&counting->plan, key);
		}
	}
}

static int run(int argc, char **argv)
{
	static struct counting counting;

	parse_options(&counting, argc, argv);
	cmd_check(watch_prepare(&counting.watch, argv + optind, &counting.plan, false));
	cmd_check(control_open(&counting.control, NULL, CONTROL_PRIVATE));
	cmd_check(counting_start(&counting.plan, &counting.control, cmd_warn));
	counting.out = counting.path ? fopen(counting.path, "we") : stdout;
	if (!counting.out)
		cmd_fail("cannot write %s: %m", counting.path);
	cmd_watch_begin(&counting.watch);
	return count(&counting);
}

const struct verb stat_verb = {
	.name = "stat",
	.summary = "count events of a command, some tasks or the machine",
	.operands = "[[--] COMMAND...]",
	.options = options,
	.takes_command = true,
	.run = run,
};
