// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "analysis/output/diff.h"
#include "analysis/output/grid.h"
#include "util/fields.h"
#include "util/text.h"
#include "util/units.h"

/* Durations that differ by more than this part are pointed out. */
#define UNEQUAL 0.1

static uint64_t rounded(double weight)
{
	return weight < 0x1p63 ? (uint64_t)llround(weight) : INT64_MAX;
}

char *diff_amount(const struct pmusample_trigger_record *trigger, double weight)
{
	bool is_time = trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS && weight > 0;

	return g_strdup((is_time ? format_duration : format_count)(rounded(weight)).text);
}

char *diff_growth(double old, double new)
{
	if (old > 0 && new > 0)
		return g_strdup_printf("%+.1f%%", 100 * (new - old) / old);
	return g_strdup(new > 0 ? "new" : old > 0 ? "gone" : "-");
}

void diff_head(GString *text, const struct comparison *comparison)
{
	double old = (double)comparison->durations[OLD], new = (double)comparison->durations[NEW];

	for (enum side side = OLD; side < SIDES; side++)
		report_head(text, comparison->profiles[side], side == OLD ? "Old:" : "New:");
	g_string_append_printf(text, "Compared:  %s of the old, and %s of the new\n",
			       format_duration(comparison->durations[OLD]).text,
			       format_duration(comparison->durations[NEW]).text);
	if (comparison->scale != 1)
		g_string_append_printf(
			text,
			"Scaled:    the old weights are multiplied by %.4g, to the new duration\n",
			comparison->scale);
	else if (fabs(new - old) > UNEQUAL * MAX(old, new))
		g_string_append(
			text,
			"Durations: they differ; for a steady load, and not a fixed job, add --per-second\n");
}

static bool is_noise(const struct change *change)
{
	return estimates_agree(change->estimates[OLD], change->estimates[NEW]);
}

static void append_unnamed(GString *text, const struct changes *changes)
{
	int place = column_list_find(&changes->comparison->profiles[NEW]->columns, COLUMN_FUNCTION);
	double weight = 0;

	for (unsigned int i = 0; place >= 0 && i < changes->rows->len; i++) {
		const struct change *row = changes->rows->pdata[i];

		weight += row->texts->pdata[place] ? 0 : row->self[NEW];
	}
	if (weight > changes->all.self[NEW] / 100)
		g_string_append_printf(text, "No names:  %.2f%%, which has one row for each file: offsets change with a rebuild\n",
				       100 * weight / changes->all.self[NEW]);
}

void diff_title(GString *text, const struct changes *changes)
{
	const struct change *all = &changes->all;
	g_autofree char *name = text_escape(changes->trigger->name),
			*growth = diff_growth(all->self[OLD], all->self[NEW]);
	g_autofree char *old = diff_amount(changes->trigger, all->self[OLD]);
	g_autofree char *new = diff_amount(changes->trigger, all->self[NEW]);

	g_string_append_printf(text, "Event:     %s: from %s to %s (%s%s), by %s and %s samples\n",
			       name, old, new, growth, is_noise(all) ? ", within noise" : "",
			       format_count(all->samples[OLD]).text,
			       format_count(all->samples[NEW]).text);
	append_unnamed(text, changes);
}

/* Rows that have no weight on either side are left out. @rest gets the number of the others that are. */
static GPtrArray *shown_rows(const struct changes *changes, const struct report_style *style,
			     unsigned int *rest)
{
	GPtrArray *rows = g_ptr_array_new();

	*rest = 0;
	for (unsigned int i = 0; i < changes->rows->len; i++) {
		struct change *row = changes->rows->pdata[i];
		double share = MAX(change_share(changes, row, OLD), change_share(changes, row, NEW));

		if (share > 0 && share >= style->min_percent && (!style->limit || rows->len < style->limit))
			g_ptr_array_add(rows, row);
		else
			*rest += share > 0;
	}
	return rows;
}

static void add_figures(GPtrArray *grid, const struct changes *changes, const GPtrArray *rows)
{
	GPtrArray *texts[] = { grid_column("Change"),
			       grid_column(""),
			       grid_column(changes->by_total ? "Old total" : "Old"),
			       grid_column(changes->by_total ? "New total" : "New"),
			       grid_column("Old share"),
			       grid_column("New share") };

	for (unsigned int i = 0; i < rows->len; i++) {
		const struct change *row = rows->pdata[i];
		g_autofree char *size = diff_amount(changes->trigger, fabs(change_size(row)));
		const char *sign = change_size(row) < 0 ? "-" : change_size(row) > 0 ? "+" : "";

		g_ptr_array_add(texts[0], g_strconcat(is_noise(row) ? "~ " : "", sign, size, NULL));
		g_ptr_array_add(texts[1],
				diff_growth(row->estimates[OLD].weight, row->estimates[NEW].weight));
		for (enum side side = OLD; side < SIDES; side++) {
			g_ptr_array_add(texts[2 + side],
					diff_amount(changes->trigger, row->estimates[side].weight));
			g_ptr_array_add(texts[4 + side],
					g_strdup_printf("%.2f%%", change_share(changes, row, side)));
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		grid_add(grid, texts[i], true);
}

void diff_rows(GString *text, const struct changes *changes, const struct report_style *style)
{
	const struct column_list *list = &changes->comparison->profiles[NEW]->columns;
	unsigned int rest;
	g_autoptr(GPtrArray) rows = shown_rows(changes, style, &rest);
	GPtrArray *grid = grid_new(rows->len);

	add_figures(grid, changes, rows);
	for (unsigned int place = 0; place < list->count; place++) {
		GPtrArray *texts = g_ptr_array_new();

		for (unsigned int i = 0; i < rows->len; i++)
			g_ptr_array_add(texts,
					((const struct change *)rows->pdata[i])->texts->pdata[place]);
		grid_add_cells(grid, list, place, texts);
	}
	grid_finish(grid, text);
	report_rest(text, rest);
	g_string_append(text, "~ marks a change that is within the noise of sampling.\n");
}

static void put_figures(struct fields *fields, const struct change *change, enum side side, bool is_whole)
{
	fields_uint(fields, "samples", change->samples[side]);
	fields_uint(fields, is_whole ? "weight" : "self", rounded(change->self[side]));
	if (!is_whole)
		fields_uint(fields, "total", rounded(change->total[side]));
}

static void put_change(struct fields *fields, const struct change *change, bool is_whole)
{
	put_figures(fields, change, NEW, is_whole);
	fields_open(fields, "old", '{');
	put_figures(fields, change, OLD, is_whole);
	fields_close(fields, '}');
	fields_int(fields, "change", (int64_t)rounded(change->estimates[NEW].weight) -
				     (int64_t)rounded(change->estimates[OLD].weight));
	fields_bool(fields, "noise", is_noise(change));
}

static void put_row(struct fields *fields, const struct changes *changes, const struct change *row)
{
	const struct column_list *list = &changes->comparison->profiles[NEW]->columns;

	fields_open(fields, NULL, '{');
	put_change(fields, row, false);
	fprintf(fields->out, ",\"share_change\":%.4f",
		change_share(changes, row, NEW) - change_share(changes, row, OLD));
	for (unsigned int i = 0; i < list->count; i++) {
		const struct column *column = &columns[list->ids[i]];
		const char *text = row->texts->pdata[i];

		if (text && column->numeric)
			fields_uint(fields, column->name, g_ascii_strtoull(text, NULL, 10));
		else
			fields_string(fields, column->name, text);
	}
	fields_close(fields, '}');
}

static void put_table(struct fields *fields, const struct changes *changes,
		      const struct report_style *style)
{
	unsigned int rest;
	g_autoptr(GPtrArray) rows = shown_rows(changes, style, &rest);

	fields_open(fields, NULL, '{');
	fields_string(fields, "trigger", changes->trigger->name);
	fields_string(fields, "unit", trace_unit_name(changes->trigger->unit));
	fields_string(fields, "order", changes->by_total ? "total" : "self");
	put_change(fields, &changes->all, true);
	fields_open(fields, "rows", '[');
	for (unsigned int i = 0; i < rows->len; i++)
		put_row(fields, changes, rows->pdata[i]);
	fields_close(fields, ']');
	fields_close(fields, '}');
}

void diff_json(FILE *out, const struct comparison *comparison, const GPtrArray *tables,
	       const struct report_style *style)
{
	struct fields fields = { out, .json = true };

	fields_open(&fields, NULL, '{');
	for (enum side side = OLD; side < SIDES; side++) {
		const struct trace_books *books = trace_reader_books(comparison->profiles[side]->reader);

		fields_open(&fields, side == OLD ? "old" : "new", '{');
		fields_bool(&fields, "complete", books->complete);
		fields_uint(&fields, "delivered", books->total.delivered);
		fields_uint(&fields, "lost", trace_books_lost(&books->total));
		fields_uint(&fields, "throttled", books->total.throttle_episodes);
		fields_uint(&fields, "duration", comparison->durations[side]);
		fields_close(&fields, '}');
	}
	fields_open(&fields, "tables", '[');
	for (unsigned int i = 0; i < tables->len; i++)
		put_table(&fields, tables->pdata[i], style);
	fields_close(&fields, ']');
	fields_close(&fields, '}');
}
