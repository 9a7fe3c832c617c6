// SPDX-License-Identifier: GPL-2.0-only
/* Rankings and trees as aligned text. */
#include <math.h>
#include <string.h>

#include "analysis/output/report.h"
#include "format/triggers.h"
#include "util/text.h"
#include "util/units.h"
#include "util/util.h"

/* A column is padded to this width at most. A longer name shifts only its own line. */
#define MAX_PADDING	48

/* Filled a column at a time. The first line holds the headings. */
struct grid {
	const struct ranking *ranking;
	GPtrArray *rows;
	GString **lines;
};

static unsigned int width_of(const char *text)
{
	unsigned int width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char(text);

		width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
	}
	return width;
}

static GPtrArray *new_column(const char *heading)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(texts, text_escape(heading));
	return texts;
}

static void add_column(struct grid *grid, GPtrArray *texts, bool right)
{
	unsigned int width = 0;

	for (unsigned int i = 0; i < texts->len; i++)
		width = MAX(width, MIN(width_of(texts->pdata[i]), MAX_PADDING));
	for (unsigned int i = 0; i < texts->len; i++) {
		const char *text = texts->pdata[i];
		int padding = width - MIN(width_of(text), width);

		g_string_append_printf(grid->lines[i], "%*s%s%*s  ", right ? padding : 0, "", text,
				       right ? 0 : padding, "");
	}
	g_ptr_array_unref(texts);
}

typedef char *figure_text(const struct ranking *ranking, const struct ranking_row *row,
			  unsigned int index);

static void add_figures(struct grid *grid, const char *heading, figure_text *text,
			unsigned int index)
{
	GPtrArray *texts = new_column(heading);

	for (unsigned int i = 0; i < grid->rows->len; i++)
		g_ptr_array_add(texts, text(grid->ranking, grid->rows->pdata[i], index));
	add_column(grid, texts, true);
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
	enum column_id id = profile->columns.ids[place];
	const struct column *column = &columns[id];
	/* Beside a function, a file's base name is enough. */
	bool brief = id == COLUMN_FROM_FILE ||
		     (id == COLUMN_FILE && column_list_find(&profile->columns, COLUMN_FUNCTION) >= 0);
	GPtrArray *texts = new_column(column->heading ?: profile->columns.field);
	bool shown = !column->optional;

	for (unsigned int i = 0; i < grid->rows->len; i++) {
		const struct ranking_row *row = grid->rows->pdata[i];
		g_autofree char *text = column->text(row->cells[place], profile->reader);
		const char *slash = text && brief ? strrchr(text, '/') : NULL;

		shown |= !!text;
		if (!text && column->numeric)
			g_ptr_array_add(texts, g_strdup("-"));
		else
			g_ptr_array_add(texts, text_escape(slash ? slash + 1 : thread_label(text)));
	}
	if (shown)
		add_column(grid, texts, column->numeric);
	else
		g_ptr_array_unref(texts);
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

void report_rows(GString *text, const struct ranking *ranking, const struct report_style *style)
{
	g_autoptr(GPtrArray) rows = report_shown_rows(ranking, style);
	GString **lines = g_new(GString *, rows->len + 1);
	struct grid grid = { ranking, rows, lines };

	for (unsigned int i = 0; i <= rows->len; i++)
		lines[i] = g_string_new(NULL);
	add_all_figures(&grid);
	for (unsigned int i = 0; i < ranking->profile->columns.count; i++)
		add_cells(&grid, i);
	for (unsigned int i = 0; i <= rows->len; i++) {
		g_string_append_printf(text, "%s\n", g_strchomp(lines[i]->str));
		g_string_free(lines[i], TRUE);
	}
	g_free(lines);
	if (rows->len < ranking->rows->len)
		g_string_append_printf(text, "(%s more; see --limit)\n",
				       format_count(ranking->rows->len - rows->len).text);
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
