// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/cmd/view.h"
#include "control/event.h"
#include "util/error.h"
#include "util/units.h"

#define PROGRESS_EVENTS		4096
#define PROGRESS_INTERVAL	(G_USEC_PER_SEC / 4)

enum { OPTION_COMM = OPTION_SHARED + 0x80, OPTION_STATE, OPTION_TIME, OPTION_FROM, OPTION_TO };

const struct cmd_option view_time_options[] = {
	{ OPTION_TIME, "time", "RANGE", "only this part of the run, like 1.5,3 or ,200ms or 14:05,14:10" },
	{}
};

const struct cmd_option view_filter_options[] = {
	{ 'e', "event", "EVENTS", "only these triggers, by name or id" },
	{ 'p', "pid", "PIDS", "only these processes" },
	{ 't', "tid", "TIDS", "only these threads" },
	{ OPTION_COMM, "comm", "NAMES", "only threads or processes with these names" },
	{ 'C', "cpu", "CPUS", "only these CPUs" },
	{ OPTION_STATE, "state", "STATES", "only threads that were running, runnable, blocked or idle" },
	{ .group = view_time_options },
	{ OPTION_FROM, "from-mark", "VALUE", "only what follows a mark with this value" },
	{ OPTION_TO, "to-mark", "VALUE", "only what comes before a mark with this value" },
	{}
};

const struct cmd_option view_options[] = {
	{ .group = input_options },
	{ .group = view_filter_options },
	{}
};

static void add_number(GHashTable **set, unsigned int number)
{
	if (!*set)
		*set = g_hash_table_new(NULL, NULL);
	g_hash_table_add(*set, GUINT_TO_POINTER(number));
}

static void parse_ids(GHashTable **set, char *list)
{
	for (char *item; (item = list_next(&list));) {
		guint64 id;

		if (!g_ascii_string_to_unsigned(item, 10, 0, INT32_MAX, &id, NULL))
			cmd_bad_argument("'%s' is not a number (for a name, use --comm)", item);
		add_number(set, id);
	}
}

static void parse_cpus(GHashTable **set, const char *list)
{
	g_autofree struct cpus *cpus = g_new0(struct cpus, 1);

	if (cpus_add(cpus, list))
		cmd_bad_argument("%s", error_text());
	for (unsigned int cpu = 0; cpu < CPUS_MAX; cpu++)
		if (cpus->has[cpu])
			add_number(set, cpu);
}

/* The kernel keeps only the start of a long name. A name may also hold a comma. */
static void parse_comms(GHashTable **set, char *list)
{
	if (!*set)
		*set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (const char *name = list; name; name = list_next(&list))
		g_hash_table_add(*set, g_strndup(name, PMUSAMPLE_COMM_SIZE - 1));
}

static void parse_states(uint32_t *states, char *list)
{
	enum { BLOCKED = PMUSAMPLE_THREAD_STOPPED + 1, IDLE };
	const char *names[] = { [BLOCKED] = "blocked", [IDLE] = "idle" };
	const uint32_t idle = 1U << TRACE_STATE_IDLE;

	for (unsigned int state = 0; state < BLOCKED; state++)
		names[state] = trace_state_name(state);
	for (char *item; (item = list_next(&list));) {
		unsigned int state = cmd_choose("state", item, names, ARRAY_SIZE(names));

		if (state == BLOCKED)
			*states |= ~0U << PMUSAMPLE_THREAD_SLEEPING & ~idle;
		else
			*states |= state == IDLE ? idle : 1U << state;
	}
}

static struct selection_mark mark_argument(void)
{
	return (struct selection_mark){ .wanted = true, .value = cmd_count_argument(0, UINT64_MAX) };
}

static void parse_list(struct view *view, int key, char *list)
{
	struct selection *selection = &view->selection;

	if (key != OPTION_COMM && !list[strspn(list, ", ")])
		cmd_bad_argument("the list is empty");
	switch (key) {
	case 'e':
		view->events = view->events ?: g_ptr_array_new();
		for (char *item; (item = event_list_next(&list));)
			g_ptr_array_add(view->events, item);
		break;
	case 'p':
		parse_ids(&selection->pids, list);
		break;
	case 't':
		parse_ids(&selection->tids, list);
		break;
	case 'C':
		parse_cpus(&selection->cpus, list);
		break;
	case OPTION_COMM:
		parse_comms(&selection->comms, list);
		break;
	case OPTION_STATE:
		parse_states(&selection->states, list);
		break;
	}
}

void view_option(struct view *view, int key)
{
	if (key == OPTION_TIME)
		moments_parse(view->moments, &view->selection, optarg);
	else if (key == OPTION_FROM)
		view->selection.from = mark_argument();
	else if (key == OPTION_TO)
		view->selection.to = mark_argument();
	else if (!input_option(&view->input, key))
		parse_list(view, key, optarg);
}

double view_percent_argument(void)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || end[strspn(end, " %")] || !(value >= 0 && value <= 100))
		cmd_bad_argument("'%s' is not a percentage from 0 to 100", optarg);
	return value;
}

void view_open(struct view *view, int argc, char **argv)
{
	struct trace_span span;

	while (optind < argc)
		input_add(&view->input, argv[optind++]);
	if (!view->quiet && isatty(STDERR_FILENO))
		view->next_progress = g_get_monotonic_time() + PROGRESS_INTERVAL;
	input_open(&view->input);
	span = trace_reader_span(view->input.reader);
	moments_settle(view->moments, &view->selection, &span);
	/* A mark may be in any file. */
	if (!view->selection.from.wanted && !view->selection.to.wanted)
		trace_reader_narrow(view->input.reader, view->selection.start, view->selection.end);
}

/* As in "1 cycles, 2 wall". */
static char *list_triggers(const struct trace_config *config)
{
	GString *text = g_string_new(NULL);

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		if (config->triggers[id].id)
			g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", id,
					       config->triggers[id].name);
	return g_string_free(text, FALSE);
}

/* With no @word, all of them. "cycles" finds "cycles:u" if nothing is called just that. */
static uint32_t find_triggers(const struct trace_config *config, const char *word)
{
	uint32_t exact = 0, modified = 0;

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		const char *name = config->triggers[id].name;

		if (!config->triggers[id].id)
			continue;
		if (!word || !strcasecmp(word, name) ||
		    g_ascii_string_to_unsigned(word, 10, id, id, NULL, NULL))
			exact |= 1U << id;
		else if (!strncasecmp(word, name, strlen(word)) && strchr(":/", name[strlen(word)]))
			modified |= 1U << id;
	}
	return exact ?: modified;
}

static void settle_triggers(struct view *view)
{
	const struct trace_config *config = trace_reader_config(view->input.reader);
	g_autofree char *known = list_triggers(config);
	uint32_t triggers = view->events ? 0 : find_triggers(config, NULL);

	for (unsigned int i = 0; view->events && i < view->events->len; i++) {
		const char *word = view->events->pdata[i];

		if (!find_triggers(config, word))
			cmd_fail("the trace has no trigger '%s' (it has %s)", word, known);
		triggers |= find_triggers(config, word);
	}
	if (view->one_trigger && triggers & (triggers - 1)) {
		if (view->events)
			cmd_fail("an export holds one trigger: give -e one id (%s)", known);
		triggers &= -triggers;
		cmd_note("exporting only %s; choose another trigger with -e (%s)",
			 config->triggers[g_bit_nth_lsf(triggers, -1)].name, known);
	}
	view->selection.triggers = triggers;
	view->settled = true;
}

/* The cursor goes back to the start of the line, so that a warning overwrites it. */
static void show_progress(struct view *view)
{
	double done = trace_reader_progress(view->input.reader);
	gint64 now = g_get_monotonic_time();

	if (now < view->next_progress)
		return;
	view->next_progress = now + PROGRESS_INTERVAL;
	view->progress_shown = true;
	if (done < 0)
		fprintf(stderr, "Reading: %s records\033[K\r", format_count(view->count).text);
	else
		fprintf(stderr, "Reading: %.0f%%\033[K\r", 100 * done);
}

static void finish(struct view *view)
{
	const struct selection *selection = &view->selection;

	if (view->progress_shown)
		fputs("\033[K", stderr);
	if (selection->from.wanted && !selection->from.seen)
		cmd_fail("the trace has no mark %" PRIu64, selection->from.value);
	if (selection->to.wanted && !selection->to.seen)
		cmd_fail("the trace has no mark %" PRIu64 "%s", selection->to.value,
			 selection->from.wanted ? " after the first" : "");
}

bool view_next(struct view *view, struct trace_event *event, bool *chosen)
{
	bool more = input_next(&view->input, event);

	if (!view->settled && (!more || event->type > PMUSAMPLE_RECORD_COUNTER))
		settle_triggers(view);
	if (!more) {
		finish(view);
		return false;
	}
	if (++view->count % PROGRESS_EVENTS == 0 && view->next_progress)
		show_progress(view);
	*chosen = selection_takes(&view->selection, event);
	return true;
}

int view_close(struct view *view)
{
	selection_clear(&view->selection);
	g_clear_pointer(&view->events, g_ptr_array_unref);
	return input_close(&view->input);
}
