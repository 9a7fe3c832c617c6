// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "analysis/cmd/keys.h"
#include "analysis/cmd/view.h"
#include "util/units.h"

#define FIELD_KEY	"field:"
#define TERMINAL_ROWS	40

enum { OPTION_ORDER = OPTION_SHARED + 0x180, OPTION_MIN_PERCENT, OPTION_JSON };

const struct cmd_option table_options[] = {
	{ 's', "sort", "KEYS", "group by function, file, process, thread, cpu, field:NAME, ..." },
	{ OPTION_ORDER, "order", "SHARE", "which puts a row first: self or total" },
	{ 'n', "limit", "N", "at most N rows; 0 for all (40 on a terminal)" },
	{ OPTION_MIN_PERCENT, "min-percent", "PERCENT", "leave out what has a smaller total" },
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

void keys_add(struct column_list *list, const char *word)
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

bool table_option(struct table_choice *choice, int key)
{
	static const char *const orders[] = {
		[RANKING_BY_SELF] = "self", [RANKING_BY_TOTAL] = "total"
	};

	switch (key) {
	case 's':
		for (char *list = optarg, *word; (word = list_next(&list));)
			keys_add(&choice->columns, word);
		return true;
	case OPTION_ORDER:
		choice->order = cmd_choose("order", optarg, orders, ARRAY_SIZE(orders));
		return true;
	case 'n':
		choice->style.limit = cmd_count_argument(0, UINT32_MAX);
		choice->limit_given = true;
		return true;
	case OPTION_MIN_PERCENT:
		choice->style.min_percent = view_percent_argument();
		choice->min_percent_given = true;
		return true;
	case OPTION_JSON:
		choice->json = true;
		return true;
	}
	return false;
}

void table_settle(struct table_choice *choice, const char *key, struct trace_options *options)
{
	if (!choice->columns.count)
		keys_add(&choice->columns, key);
	if (column_list_find(&choice->columns, COLUMN_LINE) >= 0)
		options->lines = true;
	if (!choice->limit_given && !choice->json && isatty(STDOUT_FILENO))
		choice->style.limit = TERMINAL_ROWS;
}

void keys_check(const struct profile *profile)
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
