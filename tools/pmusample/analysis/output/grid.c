// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/output/grid.h"
#include "util/text.h"

/* A column is padded to this width at most. A longer name shifts only its own line. */
#define MAX_PADDING	48

static unsigned int width_of(const char *text)
{
	unsigned int width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char(text);

		width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
	}
	return width;
}

GPtrArray *grid_new(unsigned int rows)
{
	GPtrArray *grid = g_ptr_array_new();

	while (grid->len <= rows)
		g_ptr_array_add(grid, g_string_new(NULL));
	return grid;
}

GPtrArray *grid_column(const char *heading)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(texts, text_escape(heading));
	return texts;
}

void grid_add(GPtrArray *grid, GPtrArray *texts, bool right)
{
	unsigned int width = 0;

	for (unsigned int i = 0; i < texts->len; i++)
		width = MAX(width, MIN(width_of(texts->pdata[i]), MAX_PADDING));
	for (unsigned int i = 0; i < texts->len; i++) {
		const char *text = texts->pdata[i];
		int padding = (int)(width - MIN(width_of(text), width));

		g_string_append_printf(grid->pdata[i], "%*s%s%*s  ", right ? padding : 0, "", text,
				       right ? 0 : padding, "");
	}
	g_ptr_array_unref(texts);
}

void grid_add_cells(GPtrArray *grid, const struct column_list *list, unsigned int place, GPtrArray *raw)
{
	enum column_id id = list->ids[place];
	const struct column *column = &columns[id];
	/* Beside a function, a file's base name is enough. */
	bool brief = id == COLUMN_FROM_FILE ||
		     (id == COLUMN_FILE && column_list_find(list, COLUMN_FUNCTION) >= 0);
	GPtrArray *texts = grid_column(column->heading ?: list->field);
	bool shown = !column->optional;

	for (unsigned int i = 0; i < raw->len; i++) {
		const char *text = raw->pdata[i], *slash = text && brief ? strrchr(text, '/') : NULL;

		shown |= text && strcmp(text, GRID_BLANK) != 0;
		g_ptr_array_add(texts, !text && column->numeric ? g_strdup("-") :
				       text_escape(slash ? slash + 1 : thread_label(text)));
	}
	if (shown)
		grid_add(grid, texts, column->numeric);
	else
		g_ptr_array_unref(texts);
	g_ptr_array_unref(raw);
}

unsigned int grid_width(const GPtrArray *grid)
{
	return width_of(((const GString *)grid->pdata[0])->str);
}

void grid_finish(GPtrArray *grid, GString *text)
{
	for (unsigned int i = 0; i < grid->len; i++) {
		g_autofree char *line = g_string_free(grid->pdata[i], FALSE);

		g_string_append_printf(text, "%s\n", g_strchomp(line));
	}
	g_ptr_array_unref(grid);
}
