// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/cmd/view.h"
#include "analysis/output/report.h"
#include "format/samplers/table.h"
#include "resolve/tracepoint.h"
#include "util/suggest.h"
#include "util/units.h"

#define FIELD_KEY		"field:"
#define TERMINAL_ROWS		40
#define TREE_MIN_PERCENT	0.5

enum {
	OPTION_ORDER = OPTION_LONG, OPTION_MIN_PERCENT, OPTION_CALLERS, OPTION_CALLEES, OPTION_DEPTH,
	OPTION_JSON
};

static const struct cmd_option options[] = {
	{ .group = view_options },
	{ 's', "sort", "KEYS", "group by function, file, process, thread, cpu, field:NAME, ..." },
	{ OPTION_ORDER, "order", "SHARE", "which puts a row first: self or total" },
	{ 'n', "limit", "N", "at most N rows; 0 for all (40 on a terminal)" },
	{ OPTION_MIN_PERCENT, "min-percent", "PERCENT", "leave out what has a smaller total" },
	{ 'g', "tree", NULL, "show the tree of calls" },
	{ OPTION_CALLERS, "callers", "FUNCTION", "show what calls it" },
	{ OPTION_CALLEES, "callees", "FUNCTION", "show what it calls" },
	{ OPTION_DEPTH, "depth", "N", "at most N levels of a tree" },
	{ 'b', "branches", NULL, "list the hottest branches" },
	{ OPTION_JSON, "json", NULL, "write JSON" },
	{}
};

static const struct key {
	const char *name, *alias;	/* the latter as in perf */
	struct column_list columns;
} keys[] = {
	{ "function", "symbol", { 2, { COLUMN_FUNCTION, COLUMN_FILE } } },
	{ "place", NULL, { 3, { COLUMN_GROUP, COLUMN_OWN, COLUMN_WAITS_IN } } },
	{ "file", "dso", { 1, { COLUMN_FILE } } },
	{ "line", "srcline", { 3, { COLUMN_SOURCE, COLUMN_LINE, COLUMN_FUNCTION } } },
	{ "address", "addr", { 3, { COLUMN_ADDRESS, COLUMN_FUNCTION, COLUMN_FILE } } },
	{ "process", "pid", { 3, { COLUMN_PID, COLUMN_NS_PID, COLUMN_PROCESS } } },
	{ "thread", "tid", { 4, { COLUMN_PID, COLUMN_NS_PID, COLUMN_TID, COLUMN_COMM } } },
	{ "comm", "name", { 1, { COLUMN_COMM } } },
	{ "cpu", NULL, { 1, { COLUMN_CPU } } },
	{ "trigger", "event", { 1, { COLUMN_TRIGGER } } },
	{ "state", NULL, { 1, { COLUMN_STATE } } },
	{ "mode", NULL, { 1, { COLUMN_MODE } } },
	{ "cgroup", NULL, { 1, { COLUMN_CGROUP } } },
	{ "policy", NULL, { 1, { COLUMN_POLICY } } },
	{ "tag", NULL, { 1, { COLUMN_TAG } } },
	{ "syscall", NULL, { 1, { COLUMN_SYSCALL } } },
	{ "object", NULL, { 1, { COLUMN_OBJECT } } },
	{ "waker", NULL, { 1, { COLUMN_WAKER } } },
};

struct report {
	struct view view;
	struct column_list columns;
	enum ranking_order order;
	struct report_style style;
	bool limit_given, min_percent_given;
	bool tree, branches, json;
	bool by_default;	/* each event gets the table that suits it */
	const char *callers, *callees;
};

static void add_columns(struct column_list *list, const struct column_list *more)
{
	for (unsigned int i = 0; i < more->count; i++)
		column_list_add(list, more->ids[i]);
}

static const struct key *find_key(const char *word)
{
	const char *names[ARRAY_SIZE(keys)];

	for (unsigned int i = 0; i < ARRAY_SIZE(keys); i++) {
		names[i] = keys[i].name;
		if (keys[i].alias && !strcasecmp(word, keys[i].alias))
			return &keys[i];
	}
	if (!strcasecmp(word, "sym"))
		return &keys[0];
	return &keys[cmd_choose("key", word, names, ARRAY_SIZE(names))];
}

static void add_key(struct column_list *list, const char *word)
{
	if (strncasecmp(word, FIELD_KEY, strlen(FIELD_KEY)) != 0) {
		add_columns(list, &find_key(word)->columns);
		return;
	}
	if (list->field)
		cmd_usage_error("--sort takes one field");
	list->field = word + strlen(FIELD_KEY);
	column_list_add(list, COLUMN_FIELD);
}

static void parse_option(struct report *report, int key)
{
	static const char *const orders[] = {
		[RANKING_BY_SELF] = "self", [RANKING_BY_TOTAL] = "total"
	};

	switch (key) {
	case 's':
		for (char *list = optarg, *word; (word = list_next(&list));)
			add_key(&report->columns, word);
		break;
	case OPTION_ORDER:
		report->order = cmd_choose("order", optarg, orders, ARRAY_SIZE(orders));
		break;
	case 'n':
		report->style.limit = cmd_count_argument(0, UINT32_MAX);
		report->limit_given = true;
		break;
	case OPTION_MIN_PERCENT:
		report->style.min_percent = view_percent_argument();
		report->min_percent_given = true;
		break;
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
		report->style.depth = cmd_count_argument(0, UINT32_MAX);
		break;
	case 'b':
		report->branches = true;
		break;
	case OPTION_JSON:
		report->json = true;
		break;
	default:
		view_option(&report->view, key);
	}
}

static bool wants_trees(const struct report *report)
{
	return report->tree || report->callers || report->callees;
}

static void apply_defaults(struct report *report)
{
	static const struct column_list branch = { 3, { COLUMN_FROM, COLUMN_TO, COLUMN_FROM_FILE } };

	if (wants_trees(report) && (report->columns.count || report->branches || report->json))
		cmd_usage_error("--tree, --callers and --callees go with none of --sort, --branches and --json");
	if (report->branches && column_list_has_frames(&report->columns))
		cmd_usage_error("with --branches, --sort takes only keys of samples, like process or cpu");
	if (report->branches)
		add_columns(&report->columns, &branch);
	report->by_default = !report->columns.count && !wants_trees(report) && !report->json && !report->order;
	if (!report->columns.count)
		add_columns(&report->columns, &keys[0].columns);
	if (column_list_find(&report->columns, COLUMN_LINE) >= 0)
		report->view.input.options.lines = true;
	if (!report->limit_given && !report->json && isatty(STDOUT_FILENO))
		report->style.limit = TERMINAL_ROWS;
	if (!report->min_percent_given && wants_trees(report))
		report->style.min_percent = TREE_MIN_PERCENT;
}

static void check_samplers(const struct profile *profile)
{
	const struct trace_config *config = trace_reader_config(profile->reader);
	uint64_t samplers = 0;

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_ACTIONS; id++)
		samplers |= config->actions[id].samplers;
	for (unsigned int i = 0; i < profile->columns.count; i++) {
		unsigned int needed = columns[profile->columns.ids[i]].sampler;

		if (needed && !(samplers >> needed & 1))
			cmd_fail("the trace was recorded without the sampler %s (add it with -s)",
				 sampler_name(needed));
	}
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
	const struct report_style *style = &report->style;
	g_autoptr(GString) text = g_string_new(NULL);
	bool advised = false;

	report_head(text, profile);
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
		if (!wants_trees(report))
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

		profile_add(is_wait ? waits : profile, &event, chosen);
		if (chosen && report->columns.field && event.sample->format != format) {
			format = event.sample->format;
			note_fields(fields, event.sample);
		}
	}
	check_samplers(profile);
	if (report->columns.field)
		check_field(fields, report->columns.field);
}

static gint by_trigger(gconstpointer left, gconstpointer right)
{
	const struct ranking *a = *(void *const *)left, *b = *(void *const *)right;

	return (int)a->trigger->id - (int)b->trigger->id;
}

static int report_run(int argc, char **argv)
{
	struct report report = { .view = VIEW_INIT };
	struct profile *profile, *waits;
	GPtrArray *rankings;

	for (int key; (key = cmd_next_option(argc, argv));)
		parse_option(&report, key);
	apply_defaults(&report);
	view_open(&report.view, argc, argv);
	profile = profile_new(report.view.input.reader, &report.columns,
			      column_list_has_frames(&report.columns));
	waits = profile_new(report.view.input.reader, &find_key("place")->columns, true);
	read_samples(&report, profile, report.by_default ? waits : NULL);
	rankings = rankings_new(profile, report.order);
	g_ptr_array_extend_and_steal(rankings, rankings_new(waits, report.order));
	g_ptr_array_sort(rankings, by_trigger);
	if (report.json)
		report_json(stdout, profile, rankings, &report.style);
	else
		print_text(&report, profile, rankings);
	fflush(stdout);
	g_ptr_array_unref(rankings);
	profile_free(profile);
	profile_free(waits);
	return view_close(&report.view);
}

const struct verb report_verb = {
	.name = "report",
	.summary = "rank a trace's functions, processes or threads",
	.operands = "[FILE]",
	.options = options,
	.run = report_run,
};
