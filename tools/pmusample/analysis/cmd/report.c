// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/cmd/keys.h"
#include "analysis/cmd/view.h"
#include "format/triggers.h"
#include "util/suggest.h"

#define TREE_MIN_PERCENT	0.5
/* Of a timeline that goes to no terminal; and the most of any. */
#define USUAL_WIDTH		120
#define MAX_WIDTH		400

enum { OPTION_CALLERS = OPTION_LONG, OPTION_CALLEES, OPTION_DEPTH, OPTION_TIMELINE };

static const struct cmd_option options[] = {
	{ .group = view_options },
	{ .group = table_options },
	{ 'g', "tree", NULL, "show the tree of calls" },
	{ OPTION_CALLERS, "callers", "FUNCTION", "show what calls it" },
	{ OPTION_CALLEES, "callees", "FUNCTION", "show what it calls" },
	{ OPTION_DEPTH, "depth", "N", "at most N levels of a tree" },
	{ 'b', "branches", NULL, "list the hottest branches" },
	{ OPTION_TIMELINE, "timeline", NULL, "draw each thread's activity over time" },
	{}
};

struct report {
	struct view view;
	struct table_choice table;
	bool tree, branches, over_time;
	bool by_default;	/* each event gets the table that suits it */
	const char *callers, *callees;
	struct timeline *timeline;
};

static void parse_option(struct report *report, int key)
{
	switch (key) {
	case 'g':
		report->tree = true;
		break;
	case OPTION_CALLERS:
		report->callers = optarg;
		break;
	case OPTION_CALLEES:
		report->callees = optarg;
		break;
	case OPTION_DEPTH:
		report->table.style.depth = cmd_count_argument(0, UINT32_MAX);
		break;
	case 'b':
		report->branches = true;
		break;
	case OPTION_TIMELINE:
		report->over_time = true;
		break;
	default:
		if (!table_option(&report->table, key))
			view_option(&report->view, key);
	}
}

static bool wants_trees(const struct report *report)
{
	return report->tree || report->callers || report->callees;
}

static void check_options(const struct report *report)
{
	const struct column_list *list = &report->table.columns;

	if (wants_trees(report) && (list->count || report->branches || report->table.json))
		cmd_usage_error(
			"--tree, --callers and --callees go with none of --sort, --branches and --json");
	if (report->over_time && (wants_trees(report) || report->branches || report->table.json))
		cmd_usage_error("--timeline goes with no tree, and with neither --branches nor --json");
	if ((report->branches || report->over_time) && column_list_has_frames(list))
		cmd_usage_error("with %s, --sort takes only keys of samples, like process or cpu",
				report->branches ? "--branches" : "--timeline");
	if (report->over_time &&
	    (column_list_find(list, COLUMN_TRIGGER) >= 0 || column_list_find(list, COLUMN_TAG) >= 0))
		cmd_usage_error(
			"each trigger has its own timeline, so --sort takes neither trigger nor tag");
}

static void apply_defaults(struct report *report)
{
	struct table_choice *table = &report->table;

	for (enum column_id id = COLUMN_FROM; report->branches && id <= COLUMN_FROM_FILE; id++)
		column_list_add(&table->columns, id);
	report->by_default = !table->columns.count && !wants_trees(report) && !table->json &&
			     !table->order && !report->over_time;
	if (report->over_time && !table->columns.count)
		table->columns = (struct column_list){ 2, { COLUMN_TID, COLUMN_COMM } };
	table_settle(table, "function", &report->view.input.options);
	if (!table->min_percent_given && wants_trees(report))
		table->style.min_percent = TREE_MIN_PERCENT;
}

static unsigned int terminal_width(void)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return MIN(size.ws_col ?: USUAL_WIDTH, MAX_WIDTH);
}

static struct timeline *begin_timeline(const struct view *view)
{
	struct trace_span span = trace_reader_span(view->input.reader);

	if (!span.files)
		cmd_fail("--timeline needs a file, and this input is live");
	return timeline_new(MAX(span.begin, view->selection.start),
			    MIN(span.end, view->selection.end - 1) + 1, timeline_offset(&span),
			    terminal_width());
}

/* The label of the function that @typed means. Without parameters, that is the hottest overload. */
static char *find_function(GPtrArray *rankings, const char *typed)
{
	struct suggestion suggestion = { .word = typed };
	g_autofree char *overload = NULL, *rival = NULL;

	for (unsigned int r = 0; r < rankings->len; r++) {
		const struct ranking *ranking = rankings->pdata[r];

		for (unsigned int i = 0; i < ranking->rows->len; i++) {
			const struct ranking_row *row = ranking->rows->pdata[i];
			g_autofree char *label = function_label(row->cells[0].object);

			if (!strcmp(label, typed))
				return g_steal_pointer(&label);
			suggest_consider(&suggestion, label);
			if (rival || !g_str_has_prefix(label, typed) || label[strlen(typed)] != '(')
				continue;
			if (!overload)
				overload = g_steal_pointer(&label);
			else if (strcmp(label, overload) != 0)
				rival = g_steal_pointer(&label);
		}
	}
	if (!overload)
		cmd_fail("no chosen sample has a function '%s'%s", typed, suggestion.text);
	if (rival)
		cmd_note("'%s' is overloaded: showing '%s', and not others such as '%s'", typed, overload,
			 rival);
	return g_steal_pointer(&overload);
}

static void append_tree(GString *text, const char *heading, struct calltree *tree,
			const struct ranking *ranking, const struct report_style *style)
{
	g_string_append_printf(text, "\n%s\n", heading);
	report_tree(text, tree, ranking, style);
	calltree_free(tree);
}

static void print_text(const struct report *report, const struct profile *profile,
		       GPtrArray *rankings)
{
	g_autofree char *callers = report->callers ? find_function(rankings, report->callers) : NULL;
	g_autofree char *callees = report->callees ? find_function(rankings, report->callees) : NULL;
	const struct report_style *style = &report->table.style;
	g_autoptr(GString) text = g_string_new(NULL);
	bool advised = false;

	report_head(text, profile, "Trace:");
	for (unsigned int i = 0; i < rankings->len; i++) {
		const struct ranking *ranking = rankings->pdata[i];
		uint32_t triggers = ranking->triggers;

		report_title(g_string_append_c(text, '\n'), ranking);
		advised = advised || report_stripped(text, ranking);
		if (report->tree)
			append_tree(text, "Calls:", calltree_of_stacks(profile, triggers), ranking,
				    style);
		if (callers)
			append_tree(text, "Callers:", calltree_of_callers(profile, triggers, callers),
				    ranking, style);
		if (callees)
			append_tree(text, "Callees:", calltree_of_callees(profile, triggers, callees),
				    ranking, style);
		if (report->timeline)
			report_timeline(g_string_append_c(text, '\n'), report->timeline, ranking,
					style, terminal_width());
		else if (!wants_trees(report))
			report_rows(g_string_append_c(text, '\n'), ranking, style);
	}
	if (!rankings->len)
		g_string_append(text, trace_reader_books(profile->reader)->total.delivered ?
				"\nNo samples pass the filters.\n" : "\nNo samples.\n");
	fputs(text->str, stdout);
}

/* The names of all the fields that the samples have, as the keys of a set. */
static void note_fields(GHashTable *names, const struct trace_sample *sample)
{
	const char *cursor = sample->format;
	struct trace_field field;

	while (trace_field_next(sample, &cursor, &field))
		g_hash_table_add(names, (gpointer)g_intern_string(field.name));
}

static void check_field(GHashTable *names, const char *wanted)
{
	g_autofree gpointer *known = g_hash_table_get_keys_as_array(names, NULL);
	g_autofree char *list = g_strjoinv(", ", (char **)known);

	if (*known && !g_hash_table_contains(names, g_intern_string(wanted)))
		cmd_fail("no chosen sample has a field '%s' (they have %s)", wanted, list);
}

/* @waits gets the samples of wall and wait, if it is set. */
static void read_samples(struct report *report, struct profile *profile, struct profile *waits)
{
	g_autoptr(GHashTable) fields = g_hash_table_new(NULL, NULL);
	const char *format = NULL;
	struct trace_event event;
	bool chosen;

	while (view_next(&report->view, &event, &chosen)) {
		bool is_wait = waits && chosen && trigger_kind(event.sample->trigger->kind)->off_cpu;
		const struct profile_entry *entry = profile_add(is_wait ? waits : profile, &event, chosen);

		if (report->timeline)
			timeline_add(report->timeline, &event, entry);
		if (chosen && report->table.columns.field && event.sample->format != format) {
			format = event.sample->format;
			note_fields(fields, event.sample);
		}
	}
	keys_check(profile);
	if (report->table.columns.field)
		check_field(fields, report->table.columns.field);
}

static gint by_trigger(gconstpointer left, gconstpointer right)
{
	const struct ranking *a = *(void *const *)left, *b = *(void *const *)right;

	return (int)a->trigger->id - (int)b->trigger->id;
}

static int report_run(int argc, char **argv)
{
	struct report report = { .view = VIEW_INIT };
	struct column_list places = {};
	struct profile *profile, *waits;
	GPtrArray *rankings;

	for (int key; (key = cmd_next_option(argc, argv));)
		parse_option(&report, key);
	check_options(&report);
	apply_defaults(&report);
	view_open(&report.view, argc, argv);
	profile = profile_new(report.view.input.reader, &report.table.columns,
			      column_list_has_frames(&report.table.columns));
	keys_add(&places, "place");
	waits = profile_new(report.view.input.reader, &places, true);
	report.timeline = report.over_time ? begin_timeline(&report.view) : NULL;
	read_samples(&report, profile, report.by_default ? waits : NULL);
	rankings = rankings_new(profile, report.table.order);
	g_ptr_array_extend_and_steal(rankings, rankings_new(waits, report.table.order));
	g_ptr_array_sort(rankings, by_trigger);
	if (report.table.json)
		report_json(stdout, profile, rankings, &report.table.style);
	else
		print_text(&report, profile, rankings);
	fflush(stdout);
	g_ptr_array_unref(rankings);
	g_clear_pointer(&report.timeline, timeline_free);
	profile_free(profile);
	profile_free(waits);
	return view_close(&report.view);
}

const struct verb report_verb = {
	.name = "report",
	.summary = "rank a trace's functions, processes or threads",
	.operands = "[FILE]...",
	.options = options,
	.run = report_run,
};
