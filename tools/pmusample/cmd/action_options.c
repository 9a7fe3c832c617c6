// SPDX-License-Identifier: GPL-2.0-only
/* The options that describe an action. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "cmd/plan_options.h"
#include "format/samplers/table.h"
#include "util/units.h"

#define CGROUP_MOUNT	"/sys/fs/cgroup"

enum {
	OPTION_CALL_GRAPH = OPTION_SHARED + 0x40,
	OPTION_KSTACK_DEPTH,
	OPTION_USTACK_DEPTH,
	OPTION_STACKCOPY_SIZE,
	OPTION_TAG,
};

const struct cmd_option plan_filter_options[] = {
	{ 'p', "pid", "PIDS", "only these processes, with their threads and later children" },
	{ 't', "tid", "TIDS", "only these threads" },
	{ 'G', "cgroup", "CGROUP", "only this cgroup and its descendants" },
	{}
};

const struct cmd_option plan_sampler_options[] = {
	{ 's', "samplers", "SAMPLERS", "what to collect, or none (thread,task,kstack,ustack)" },
	{ 'g', "stacks", NULL, "add kstack and ustack" },
	{ OPTION_CALL_GRAPH, "call-graph", "MODE", "auto, like -g; fp; or dwarf[,SIZE], to add stackcopy" },
	{ 'b', "branch-any", NULL, "add branches, of every kind" },
	{ 'j', "branch-filter", "KINDS", "add branches of these kinds, like any_call,u" },
	{ OPTION_KSTACK_DEPTH, "kstack-depth", "N", "kernel frames at most (127)" },
	{ OPTION_USTACK_DEPTH, "ustack-depth", "N", "user frames at most (512; with fp, 127)" },
	{ OPTION_STACKCOPY_SIZE, "stackcopy-size", "SIZE", "bytes that stackcopy takes at most (8K)" },
	{ OPTION_TAG, "tag", "N", "a value of your own for its samples" },
	{}
};

static void choose_filter(struct action *action, enum pmusample_filter_kind kind)
{
	if (action->filter && action->filter != kind)
		cmd_usage_error("give only one of -p, -t and -G");
	action->filter = kind;
}

/* Spaces separate them too, as pidof and pgrep write them. */
static void add_ids(struct action *action, enum pmusample_filter_kind kind)
{
	char *rest = optarg;

	choose_filter(action, kind);
	while ((optarg = strsep(&rest, ", \t\r\n"))) {
		if (!*optarg)
			continue;
		if (action->id_count == ARRAY_SIZE(action->ids))
			cmd_bad_argument("a filter takes at most %d ids", PMUSAMPLE_MAX_FILTER_IDS);
		action->ids[action->id_count++] = cmd_count_argument(1, INT_MAX);
	}
	if (!action->id_count)
		cmd_bad_argument("the list is empty");
}

/* Takes the path as /proc/PID/cgroup shows it, or as its folder is called. */
static void set_cgroup(struct action *action)
{
	const size_t mount = strlen(CGROUP_MOUNT);
	const char *path = optarg;

	if (action->cgroup[0])
		cmd_bad_argument("a filter takes one cgroup");
	choose_filter(action, PMUSAMPLE_FILTER_CGROUP);
	if (!*path || strlen(path) + 1 >= sizeof(action->cgroup))
		cmd_bad_argument("the path is %s", *path ? "too long" : "empty");
	if (!strncmp(path, "0::/", 4))
		path += 3;
	else if (!strncmp(path, CGROUP_MOUNT, mount) && (!path[mount] || path[mount] == '/'))
		path += mount;
	snprintf(action->cgroup, sizeof(action->cgroup), "/%s", path + strspn(path, "/"));
}

/* Parse the list in optarg into a set, with a bit for each word's index in @words. */
static uint64_t choose_set(const char *kind, const char *const *words, unsigned int count)
{
	char *rest = optarg, *word;
	uint64_t set = 0;

	while ((word = list_next(&rest)))
		set |= 1ULL << cmd_choose(kind, word, words, count);
	if (!set)
		cmd_bad_argument("the list is empty");
	return set;
}

static void name_samplers(struct plan *plan)
{
	const char *names[PMUSAMPLE_SECTION_OBSERVED] = { "none" };

	for (unsigned int type = 1; type < ARRAY_SIZE(names); type++)
		names[type] = sampler_name(type);
	/* Accept the JSON's spelling too, as in thread_counters. */
	for (char *at = optarg; (at = strchr(at, '_'));)
		*at = '-';
	plan->action.samplers |= choose_set("sampler", names, ARRAY_SIZE(names)) & ~1ULL;
	plan->samplers_named = true;
}

static void add_branches(struct plan *plan, bool any)
{
	static const char *const kinds[] = {
		[PERF_SAMPLE_BRANCH_USER_SHIFT] = "u",
		[PERF_SAMPLE_BRANCH_KERNEL_SHIFT] = "k",
		[PERF_SAMPLE_BRANCH_HV_SHIFT] = "hv",
		[PERF_SAMPLE_BRANCH_ANY_SHIFT] = "any",
		[PERF_SAMPLE_BRANCH_ANY_CALL_SHIFT] = "any_call",
		[PERF_SAMPLE_BRANCH_ANY_RETURN_SHIFT] = "any_ret",
		[PERF_SAMPLE_BRANCH_IND_CALL_SHIFT] = "ind_call",
		[PERF_SAMPLE_BRANCH_ABORT_TX_SHIFT] = "abort_tx",
		[PERF_SAMPLE_BRANCH_IN_TX_SHIFT] = "in_tx",
		[PERF_SAMPLE_BRANCH_NO_TX_SHIFT] = "no_tx",
		[PERF_SAMPLE_BRANCH_COND_SHIFT] = "cond",
		[PERF_SAMPLE_BRANCH_CALL_STACK_SHIFT] = "stack",
		[PERF_SAMPLE_BRANCH_IND_JUMP_SHIFT] = "ind_jmp",
		[PERF_SAMPLE_BRANCH_CALL_SHIFT] = "call",
		[PERF_SAMPLE_BRANCH_NO_FLAGS_SHIFT] = "no_flags",
		[PERF_SAMPLE_BRANCH_NO_CYCLES_SHIFT] = "no_cycles",
	};

	plan->action.branch_filter |= any ? PERF_SAMPLE_BRANCH_ANY :
				      choose_set("kind of branch", kinds, ARRAY_SIZE(kinds));
	plan->samplers_added |= PMUSAMPLE_SAMPLER(BRANCHES);
}

/* perf takes this size as a bare number of bytes. */
static uint32_t stackcopy_size(void)
{
	if (!optarg[strspn(optarg, "0123456789 ")])
		return cmd_count_argument(8, PMUSAMPLE_MAX_STACKCOPY);
	return cmd_size_argument(8, PMUSAMPLE_MAX_STACKCOPY);
}

static void choose_call_graph(struct plan *plan)
{
	static const char *const modes[] = { "auto", "fp", "dwarf" };
	char *rest = optarg;
	const char *mode = modes[cmd_choose("call graph", list_next(&rest) ?: "", modes, ARRAY_SIZE(modes))];
	bool dwarf = !strcmp(mode, "dwarf");

	plan->frame_pointers = !strcmp(mode, "fp");
	plan->samplers_added |= dwarf ? PMUSAMPLE_SAMPLER(KSTACK) | PMUSAMPLE_SAMPLER(STACKCOPY) :
					PLAN_STACKS;
	if (!rest)
		return;
	optarg = rest;
	if (dwarf)
		plan->action.stackcopy_size = stackcopy_size();
	else
		plan->action.ustack_depth = cmd_count_argument(1, PMUSAMPLE_MAX_DEPTH);
}

bool plan_action_option(struct plan *plan, int key)
{
	struct action *action = &plan->action;

	switch (key) {
	case 'p':
	case 't':
		add_ids(action, key == 'p' ? PMUSAMPLE_FILTER_PROCESS : PMUSAMPLE_FILTER_THREAD);
		return true;
	case 'G':
		set_cgroup(action);
		return true;
	case 's':
		name_samplers(plan);
		return true;
	case 'g':
		plan->samplers_added |= PLAN_STACKS;
		return true;
	case OPTION_CALL_GRAPH:
		choose_call_graph(plan);
		return true;
	case 'b':
	case 'j':
		add_branches(plan, key == 'b');
		return true;
	case OPTION_KSTACK_DEPTH:
		action->kstack_depth = cmd_count_argument(1, PMUSAMPLE_MAX_DEPTH);
		return true;
	case OPTION_USTACK_DEPTH:
		action->ustack_depth = cmd_count_argument(1, PMUSAMPLE_MAX_DEPTH);
		return true;
	case OPTION_STACKCOPY_SIZE:
		action->stackcopy_size = stackcopy_size();
		return true;
	case OPTION_TAG:
		action->tag = cmd_count_argument(0, UINT64_MAX);
		return true;
	}
	return false;
}
