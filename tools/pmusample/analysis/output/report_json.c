// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include "analysis/output/report.h"
#include "analysis/profile/unnamed.h"
#include "util/text.h"

static void number(FILE *out, const char *key, uint64_t value)
{
	fprintf(out, ",\"%s\":%" PRIu64, key, value);
}

static void string(FILE *out, const char *key, const char *value)
{
	fprintf(out, ",\"%s\":", key);
	text_print_json(out, value);
}

static void print_books(FILE *out, const struct trace_books *books)
{
	const struct pmusample_books *total = &books->total;

	fprintf(out, "{\"complete\":%s", books->complete ? "true" : "false");
	if (books->complete) {
		number(out, "fired", total->fired);
		number(out, "filtered", trace_books_filtered(total));
	} else {
		fputs(",\"fired\":null,\"filtered\":null", out);
	}
	number(out, "delivered", total->delivered);
	number(out, "lost", trace_books_lost(total));
	number(out, "throttled", total->throttle_episodes);
}

static void print_activities(FILE *out, const struct ranking *ranking, const uint64_t *weights)
{
	for (unsigned int i = 0; i < ACTIVITIES; i++)
		if (profile_shows_activity(ranking->trigger, &ranking->totals, i))
			number(out, activity_names[i], weights[i]);
}

static void print_counters(FILE *out, const struct ranking *ranking, const struct ranking_row *row)
{
	const struct trace_config *config = trace_reader_config(ranking->profile->reader);
	double ipc = ranking_row_ipc(ranking, row);
	char separator = '{';

	fputs(",\"counters\":", out);
	for (unsigned int i = 0; i < PMUSAMPLE_MAX_COUNTERS; i++) {
		if (!(ranking->totals.counters >> i & 1))
			continue;
		putc(separator, out);
		text_print_json(out, config->counters[i].name);
		fprintf(out, ":%" PRIu64, row->counters[i]);
		separator = ',';
	}
	if (isnan(ipc))
		fputs("},\"ipc\":null", out);
	else
		fprintf(out, "},\"ipc\":%.4f", ipc);
}

static void print_function(FILE *out, const struct trace_function *function)
{
	string(out, columns[COLUMN_FUNCTION].name, function->name);
	if (function->label)
		fprintf(out, ",\"function_start\":\"0x%" PRIx64 "\"", function->start);
}

static void print_unnamed(FILE *out, const struct ranking *ranking)
{
	g_autoptr(GArray) parts = unnamed_parts(ranking);

	fputs(",\"unnamed\":[", out);
	for (unsigned int i = 0; i < parts->len; i++) {
		const struct unnamed_part *part = &g_array_index(parts, struct unnamed_part, i);

		fprintf(out, "%s{\"self\":%" PRIu64, i ? "," : "", part->weight);
		string(out, "file", part->file->known ? part->file->path : NULL);
		string(out, "reason", part->file->why_unnamed);
		putc('}', out);
	}
	putc(']', out);
}

static void print_row(FILE *out, const struct ranking *ranking, const struct ranking_row *row)
{
	const struct profile *profile = ranking->profile;

	fprintf(out, "{\"samples\":%" PRIu64, row->samples);
	number(out, "self", row->self);
	number(out, "total", row->total);
	print_activities(out, ranking, row->activities);
	if (row->threads)
		number(out, "threads", g_hash_table_size(row->threads));
	if (ranking->totals.predictions)
		number(out, "mispredicted", row->mispredicted);
	if (ranking->totals.counters)
		print_counters(out, ranking, row);
	for (unsigned int i = 0; i < profile->columns.count; i++) {
		const struct column *column = &columns[profile->columns.ids[i]];
		g_autofree char *text = column->text(row->cells[i], profile->reader);

		if (profile->columns.ids[i] == COLUMN_FUNCTION)
			print_function(out, row->cells[i].object);
		else if (text && column->numeric)
			fprintf(out, ",\"%s\":%s", column->name, text);
		else
			string(out, column->name, text);
	}
	putc('}', out);
}

static void print_ranking(FILE *out, const struct ranking *ranking,
			  const struct report_style *style)
{
	g_autoptr(GPtrArray) rows = report_shown_rows(ranking, style);
	const char *separator = "{\"trigger_ids\":[";

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		if (ranking->triggers >> id & 1) {
			fprintf(out, "%s%u", separator, id);
			separator = ",";
		}
	}
	putc(']', out);
	string(out, "trigger", ranking->trigger->name);
	string(out, "unit", trace_unit_name(ranking->trigger->unit));
	number(out, "samples", ranking->totals.samples);
	number(out, "weight", ranking->all->self);
	print_activities(out, ranking, ranking->totals.activities);
	number(out, "stacks", ranking->totals.walked);
	number(out, "cut_stacks", profile_cut_stacks(&ranking->totals));
	print_unnamed(out, ranking);
	fputs(",\"rows\":[", out);
	for (unsigned int i = 0; i < rows->len; i++) {
		fputs(i ? ",\n" : "\n", out);
		print_row(out, ranking, rows->pdata[i]);
	}
	fputs("]}", out);
}

void report_json(FILE *out, const struct profile *profile, GPtrArray *rankings,
		 const struct report_style *style)
{
	print_books(out, trace_reader_books(profile->reader));
	fputs(",\"tables\":[", out);
	for (unsigned int i = 0; i < rankings->len; i++) {
		fputs(i ? ",\n" : "\n", out);
		print_ranking(out, rankings->pdata[i], style);
	}
	fputs("]}\n", out);
}
