// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/cmd/compare.h"
#include "analysis/cmd/keys.h"
#include "analysis/output/diff.h"

static const struct cmd_option options[] = {
	{ .group = view_filter_options },
	{ .group = compare_options },
	{ .group = table_options },
	{ .group = input_symbol_options },
	{}
};

/* These numbers mean nothing in another run, so processes and threads are matched by name. */
static void drop_ids(struct column_list *list)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < list->count; i++) {
		if (list->ids[i] == COLUMN_TRIGGER || list->ids[i] == COLUMN_TAG)
			cmd_usage_error(
				"diff has a table for each trigger, so --sort takes neither trigger nor tag");
		if (list->ids[i] != COLUMN_PID && list->ids[i] != COLUMN_NS_PID &&
		    list->ids[i] != COLUMN_TID)
			list->ids[kept++] = list->ids[i];
	}
	list->count = kept;
}

static void print_text(const struct comparison *comparison, const GPtrArray *tables,
		       const struct report_style *style)
{
	g_autoptr(GString) text = g_string_new(NULL);

	diff_head(text, comparison);
	for (unsigned int i = 0; i < tables->len; i++) {
		diff_title(g_string_append_c(text, '\n'), tables->pdata[i]);
		diff_rows(g_string_append_c(text, '\n'), tables->pdata[i], style);
	}
	if (!tables->len)
		g_string_append(text, "\nNo samples pass the filters.\n");
	fputs(text->str, stdout);
}

static int diff_run(int argc, char **argv)
{
	struct compare compare = COMPARE_INIT;
	struct table_choice table = {};
	struct view view = VIEW_INIT;
	GPtrArray *tables;

	for (int key; (key = cmd_next_option(argc, argv));)
		if (!compare_option(&compare, key) && !table_option(&table, key))
			view_option(&view, key);
	if (argc - optind > 2)
		cmd_usage_error(
			"give two traces: for several files as one, their folder, their series' name or a quoted pattern");
	if (argc - optind < 2 - compare.has_own_time)
		cmd_usage_error("give the old trace and the new; or one, with --base-time");
	input_add(&compare.base.input, argv[optind]);
	input_add(&view.input, argv[argc - 1]);
	table_settle(&table, "function", &view.input.options);
	drop_ids(&table.columns);
	compare_open(&compare, &view, 0, NULL);
	compare_read(&compare, &view, &table.columns);
	tables = changes_new(&compare.result, table.order);
	if (table.json)
		diff_json(stdout, &compare.result, tables, &table.style);
	else
		print_text(&compare.result, tables, &table.style);
	fflush(stdout);
	g_ptr_array_unref(tables);
	return compare_close(&compare, &view);
}

const struct verb diff_verb = {
	.name = "diff",
	.summary = "rank what has changed between two traces",
	.operands = "OLD NEW",
	.options = options,
	.run = diff_run,
};
