// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "analysis/output/clock.h"
#include "analysis/output/report.h"
#include "analysis/profile/unnamed.h"
#include "format/triggers.h"
#include "util/text.h"
#include "util/units.h"
#include "util/util.h"

/* Code with no name is told of above this share, in at most so many lines. */
#define UNNAMED_PERCENT	1
#define UNNAMED_LINES	5

static void append_text(GString *text, const char *untrusted)
{
	g_autofree char *escaped = text_escape(untrusted);

	g_string_append(text, escaped);
}

static void begin_line(GString *text, const char *label, const char *subject)
{
	g_string_append_printf(text, "%-11s", label);
	append_text(text, subject);
}

static void append_files(GString *text, const struct trace_config *config, const struct trace_books *books)
{
	uint64_t origin = config->header.realtime;

	begin_line(text, "Files:", format_count(books->files).text);
	g_string_append_printf(
		text, ", from %s to %s",
		format_clock((int64_t)(origin + trace_time(config, books->begin)), CLOCK_IN_FULL).text,
		format_clock((int64_t)(origin + trace_time(config, books->end)), CLOCK_IN_FULL).text);
	if (books->uncovered)
		g_string_append_printf(text, "; none covers %s of that",
				       format_duration(books->uncovered).text);
	g_string_append_c(text, '\n');
}

static void append_trace(GString *text, const char *label, const struct trace_config *config,
			 const struct trace_books *books)
{
	begin_line(text, label, "Linux ");
	append_text(text, config->header.release);
	g_string_append_printf(text, " on %s, %s%s\n",
			       trace_machine_name(config->header.machine) ?: "an unknown machine",
			       format_duration(trace_books_duration(books)).text,
			       books->complete ? "" : "; incomplete: it ends before its summary");
	if (books->files)
		append_files(text, config, books);
	if (books->lifecycle_lost) {
		begin_line(text, "Names:", format_count(books->lifecycle_lost).text);
		g_string_append(text, " records of threads and maps were lost: some are unknown\n");
	}
}

static void append_books(GString *text, const char *name, const struct pmusample_books *books,
			 bool complete)
{
	const char *separator = " (";

	begin_line(text, "Books:", name);
	if (complete)
		g_string_append_printf(text, ": %s fired = %s delivered + %s filtered + ",
				       format_count(books->fired).text,
				       format_count(books->delivered).text,
				       format_count(trace_books_filtered(books)).text);
	else
		g_string_append_printf(text, ": %s delivered, at least ",
				       format_count(books->delivered).text);
	g_string_append_printf(text, "%s lost", format_count(trace_books_lost(books)).text);
	for (unsigned int reason = 0; reason < PMUSAMPLE_LOST_SLOTS; reason++) {
		if (!books->lost[reason])
			continue;
		g_string_append_printf(text, "%s%s %s", separator,
				       format_count(books->lost[reason]).text,
				       trace_lost_name(reason) ?: "other");
		separator = ", ";
	}
	g_string_append(text, separator[0] == ',' ? ")\n" : "\n");
	if (books->error) {
		begin_line(text, "Error:", name);
		g_string_append_printf(text, " did not count on every CPU: %s\n",
				       g_strerror(books->error));
	}
}

static void append_throttling(GString *text, const struct pmusample_trigger_record *trigger,
			      const struct pmusample_books *books)
{
	bool passes = trigger_kind(trigger->kind)->passes;

	if (!books->throttle_episodes)
		return;
	begin_line(text, "Throttled:", trigger->name);
	g_string_append_printf(text, " %s for %s, in %s episode%s",
			       passes ? "skipped its passes" : "could not fire",
			       format_duration(books->throttle_duration).text,
			       format_count(books->throttle_episodes).text,
			       books->throttle_episodes == 1 ? "" : "s");
	g_string_append(text,
			passes ? "; the next pass stands for that time, and may miss brief changes\n" :
				 "; no share covers that time\n");
}

static void append_gaps(GString *text, const struct profile *profile)
{
	for (unsigned int i = 0; i < profile->gap_count; i++) {
		const struct profile_gap *gap = &profile->gaps[i];

		begin_line(text, "Gap:", profile_trigger(profile, gap->trigger)->name);
		g_string_append_printf(text, ": %s lost from %.3f s to %.3f s (%s)\n",
				       format_count(gap->count).text,
				       (double)gap->start / NSEC_PER_SEC,
				       (double)gap->end / NSEC_PER_SEC,
				       trace_lost_name(gap->reason) ?: "other");
	}
	if (profile->lost_later) {
		begin_line(text, "Gap:", format_count(profile->lost_later).text);
		g_string_append(text, " more lost in later gaps, which script lists\n");
	}
}

void report_head(GString *text, const struct profile *profile, const char *label)
{
	const struct trace_config *config = trace_reader_config(profile->reader);
	const struct trace_books *books = trace_reader_books(profile->reader);

	append_trace(text, label, config, books);
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		if (!config->triggers[id].id)
			continue;
		append_books(text, config->triggers[id].name, &books->triggers[id], books->complete);
		append_throttling(text, &config->triggers[id], &books->triggers[id]);
	}
	append_gaps(text, profile);
}

static void append_event(GString *text, const struct ranking *ranking)
{
	const struct profile_totals *totals = &ranking->totals;
	bool several = ranking->triggers & (ranking->triggers - 1);
	const char *separator = several ? " (triggers " : " (trigger ";

	begin_line(text, "Event:", ranking->trigger->name);
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		if (ranking->triggers >> id & 1) {
			g_string_append_printf(text, "%s%u", separator, id);
			separator = ", ";
		}
	}
	g_string_append_printf(text, "%s): %s sample%s, ", several ? " added up" : "",
			       format_count(totals->samples).text, totals->samples == 1 ? "" : "s");
	if (ranking->trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS)
		g_string_append_printf(text, "%s\n", format_duration(totals->weight).text);
	else
		g_string_append_printf(text, "%s events\n", format_count(totals->weight).text);
}

static void append_activities(GString *text, const struct ranking *ranking)
{
	const struct profile_totals *totals = &ranking->totals;
	bool is_time = ranking->trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS, begun = false;

	for (unsigned int i = 0; i < ACTIVITIES; i++) {
		if (!profile_shows_activity(ranking->trigger, totals, i))
			continue;
		if (!begun)
			begin_line(text, is_time ? "Time:" : "States:", "");
		g_string_append_printf(text, "%s%.2f%% %s", begun ? ", " : "",
				       percent(totals->activities[i], totals->weight),
				       activity_names[i]);
		begun = true;
	}
	if (begun)
		g_string_append_c(text, '\n');
}

static void append_cuts(GString *text, const struct profile_totals *totals)
{
	uint64_t cut = profile_cut_stacks(totals);
	const char *separator = " (";

	begin_line(text, "Stacks:", "");
	if (!totals->walked) {
		g_string_append(text, "not recorded\n");
		return;
	}
	g_string_append_printf(text, "%.2f%% were cut", percent(cut, totals->walked));
	for (unsigned int i = 0; i < CUTS; i++) {
		if (!totals->cut[i])
			continue;
		g_string_append_printf(text, "%s%.2f%% %s", separator,
				       percent(totals->cut[i], totals->walked), cut_name(i));
		separator = ", ";
	}
	g_string_append(text, cut ? "), so callers' totals are too low\n" : "\n");
}

static void append_unnamed(GString *text, const struct ranking *ranking)
{
	g_autoptr(GArray) parts = unnamed_parts(ranking);
	uint64_t whole = ranking->totals.weight, left = 0;
	const struct unnamed_part *part = (const void *)parts->data;

	for (unsigned int i = 0; i < parts->len; i++)
		left += part[i].weight;
	if (percent(left, whole) <= UNNAMED_PERCENT)
		return;
	for (unsigned int i = 0; i < MIN(parts->len, UNNAMED_LINES); i++) {
		if (i && percent(left, whole) < UNNAMED_PERCENT / 2.0)
			return;
		begin_line(text, "No names:", "");
		g_string_append_printf(text, "%.2f%% in ", percent(part[i].weight, whole));
		append_text(text, part[i].file->path);
		g_string_append(text, ": ");
		append_text(text, part[i].file->why_unnamed ?: "the reason is unknown");
		g_string_append_c(text, '\n');
		left -= part[i].weight;
	}
	if (parts->len > UNNAMED_LINES) {
		begin_line(text, "No names:", "");
		g_string_append_printf(text, "%.2f%% in %u more, which --json lists\n",
				       percent(left, whole), parts->len - UNNAMED_LINES);
	}
}

bool report_stripped(GString *text, const struct ranking *ranking)
{
	g_autoptr(GArray) parts = unnamed_parts(ranking);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	unsigned int count = 0;

	for (unsigned int i = 0; i < parts->len && count < UNNAMED_LINES; i++) {
		const struct unnamed_part *part = &g_array_index(parts, struct unnamed_part, i);
		const char *slash = strrchr(part->file->path, '/');

		if (!part->file->stripped || !slash ||
		    percent(part->weight, ranking->totals.weight) <= UNNAMED_PERCENT ||
		    !g_hash_table_add(seen, (gpointer)slash))
			continue;
		if (count++)
			g_string_append(text, ", ");
		else
			begin_line(text, "For names:", "install the debug symbols of ");
		append_text(text, slash + 1);
	}
	if (count)
		g_string_append(text, ", or set DEBUGINFOD_URLS, and report again\n");
	return count;
}

void report_title(GString *text, const struct ranking *ranking)
{
	append_event(text, ranking);
	append_activities(text, ranking);
	if (ranking->profile->stacks)
		append_cuts(text, &ranking->totals);
	append_unnamed(text, ranking);
	if (ranking->totals.counters) {
		begin_line(text, "Counters:", ranking->totals.thread_counters ?
			   "each thread's own" : "whole CPUs', so other tasks' counts are in them");
		g_string_append_c(text, '\n');
	}
}
