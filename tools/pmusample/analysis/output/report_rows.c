// SPDX-License-Identifier: GPL-2.0-only
/* Rankings and trees as aligned text. */
#include <math.h>

#include "analysis/output/grid.h"
#include "analysis/output/report.h"
#include "format/triggers.h"
#include "util/text.h"
#include "util/units.h"
#include "util/util.h"

struct grid {
	const struct ranking *ranking;
	GPtrArray *rows, *lines;
};

typedef char *figure_text(const struct ranking *ranking, const struct ranking_row *row,
			  unsigned int index);

static void add_figures(struct grid *grid, const char *heading, figure_text *text,
			unsigned int index)
{
	GPtrArray *texts = grid_column(heading);

	for (unsigned int i = 0; i < grid->rows->len; i++)
		g_ptr_array_add(texts, text(grid->ranking, grid->rows->pdata[i], index));
	grid_add(grid->lines, texts, true);
}

static char *share(uint64_t part, uint64_t whole)
{
	return g_strdup_printf("%6.2f%%", percent(part, whole));
}

static char *self_text(const struct ranking *ranking, const struct ranking_row *row,
		       unsigned int index)
{
	return share(row->self, ranking->all->self);
}

static char *total_text(const struct ranking *ranking, const struct ranking_row *row,
			unsigned int index)
{
	return share(row->total, ranking->all->self);
}

static char *activity_text(const struct ranking *ranking, const struct ranking_row *row,
			   unsigned int index)
{
	return share(row->activities[index], ranking->all->self);
}

static char *samples_text(const struct ranking *ranking, const struct ranking_row *row,
			  unsigned int index)
{
	return g_strdup(format_count(row->samples).text);
}

static char *threads_text(const struct ranking *ranking, const struct ranking_row *row,
			  unsigned int index)
{
	return g_strdup(format_count(g_hash_table_size(row->threads)).text);
}

static char *time_text(const struct ranking *ranking, const struct ranking_row *row,
		       unsigned int index)
{
	return g_strdup(format_duration(row->total).text);
}

static char *mispredicted_text(const struct ranking *ranking, const struct ranking_row *row,
			       unsigned int index)
{
	return share(row->mispredicted, row->samples);
}

static char *counter_text(const struct ranking *ranking, const struct ranking_row *row,
			  unsigned int index)
{
	const struct trace_config *config = trace_reader_config(ranking->profile->reader);

	if (config->counters[index].unit == PMUSAMPLE_UNIT_NANOSECONDS)
		return g_strdup(format_duration(row->counters[index]).text);
	return g_strdup(format_count(row->counters[index]).text);
}

static char *ipc_text(const struct ranking *ranking, const struct ranking_row *row,
		      unsigned int index)
{
	double ipc = ranking_row_ipc(ranking, row);

	return isnan(ipc) ? g_strdup("-") : g_strdup_printf("%.2f", ipc);
}

static void add_all_figures(struct grid *grid)
{
	static const char *const activities[ACTIVITIES] = { "Running", "Runnable", "Blocked", "Idle" };
	const struct ranking *ranking = grid->ranking;
	const struct profile *profile = ranking->profile;
	const struct trace_config *config = trace_reader_config(profile->reader);
	bool branches = column_list_find(&profile->columns, COLUMN_FROM) >= 0;
	bool by_frame = column_list_has_frames(&profile->columns);
	const struct trigger_kind *kind = trigger_kind(ranking->trigger->kind);

	add_figures(grid, by_frame ? "Self" : "Share", self_text, 0);
	if (by_frame)
		add_figures(grid, "Total", total_text, 0);
	for (unsigned int i = 0; kind->passes && i < ACTIVITIES; i++)
		if (profile_shows_activity(ranking->trigger, &ranking->totals, i))
			add_figures(grid, activities[i], activity_text, i);
	if (kind->off_cpu)
		add_figures(grid, "Time", time_text, 0);
	add_figures(grid, branches ? "Taken" : "Samples", samples_text, 0);
	if (ranking->totals.predictions)
		add_figures(grid, "Mispredicted", mispredicted_text, 0);
	for (unsigned int i = 0; i < config->counter_count; i++)
		if (ranking->totals.counters >> i & 1)
			add_figures(grid, config->counters[i].name, counter_text, i);
	if (!isnan(ranking_row_ipc(ranking, ranking->all)))
		add_figures(grid, "IPC", ipc_text, 0);
	if (column_list_find(&profile->columns, COLUMN_GROUP) >= 0)
		add_figures(grid, "Threads", threads_text, 0);
}

static void add_cells(struct grid *grid, unsigned int place)
{
	const struct profile *profile = grid->ranking->profile;
	const struct column *column = &columns[profile->columns.ids[place]];
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < grid->rows->len; i++)
		g_ptr_array_add(
			texts,
			column->text(((struct ranking_row *)grid->rows->pdata[i])->cells[place],
				     profile->reader));
	grid_add_cells(grid->lines, &profile->columns, place, texts);
}

GPtrArray *report_shown_rows(const struct ranking *ranking, const struct report_style *style)
{
	GPtrArray *rows = g_ptr_array_new();

	for (unsigned int i = 0; i < ranking->rows->len; i++) {
		struct ranking_row *row = ranking->rows->pdata[i];

		if ((!style->limit || rows->len < style->limit) &&
		    percent(row->total, ranking->all->self) >= style->min_percent)
			g_ptr_array_add(rows, row);
	}
	return rows;
}

void report_rest(GString *text, unsigned int count)
{
	if (count)
		g_string_append_printf(text, "(%s more; see --limit)\n", format_count(count).text);
}

void report_rows(GString *text, const struct ranking *ranking, const struct report_style *style)
{
	g_autoptr(GPtrArray) rows = report_shown_rows(ranking, style);
	struct grid grid = { ranking, rows, grid_new(rows->len) };

	add_all_figures(&grid);
	for (unsigned int i = 0; i < ranking->profile->columns.count; i++)
		add_cells(&grid, i);
	grid_finish(grid.lines, text);
	report_rest(text, ranking->rows->len - rows->len);
}

static void append_node(GString *text, const struct calltree_node *node, unsigned int level,
			uint64_t whole, const struct report_style *style)
{
	g_autofree char *name = text_escape(node->name);

	g_string_append_printf(text, "%6.2f%%  %9s  %*s%s\n", percent(node->weight, whole),
			       format_count(node->samples).text, 2 * (int)level, "", name);
	if (style->depth && level >= style->depth)
		return;
	for (const GSList *link = node->children; link; link = link->next) {
		const struct calltree_node *child = link->data;

		if (percent(child->weight, whole) >= style->min_percent)
			append_node(text, child, level + 1, whole, style);
	}
}

void report_tree(GString *text, struct calltree *tree, const struct ranking *ranking,
		 const struct report_style *style)
{
	g_string_append_printf(text, "%7s  %9s  Function\n", "Total", "Samples");
	append_node(text, calltree_by_weight(tree), 0, ranking->totals.weight, style);
}
