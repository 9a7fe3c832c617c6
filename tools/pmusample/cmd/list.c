// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/cmd.h"
#include "control/control.h"
#include "control/vendor.h"
#include "format/samplers/table.h"
#include "util/error.h"
#include "util/text.h"

#define CLASS_SAMPLER EVENT_CLASSES

enum { OPTION_JSON = OPTION_LONG };

static const struct cmd_option options[] = {
	{ OPTION_JSON, "json", NULL, "print one JSON object for each name" },
	{}
};

/* The second word is perf's. */
static const char *const classes[][2] = {
	[EVENT_HARDWARE] = { "hardware", "hw" },
	[EVENT_CACHE] = { "cache", "hwcache" },
	[EVENT_PMU] = { "pmu", "pmu" },
	[EVENT_VENDOR] = { "vendor", "pfm" },
	[EVENT_SOFTWARE] = { "software", "sw" },
	[EVENT_MODULE] = { "trigger", "triggers" },
	[EVENT_TRACEPOINT] = { "tracepoint", "tracepoints" },
	[CLASS_SAMPLER] = { "sampler", "samplers" },
};

struct listing {
	struct control control;
	struct action action;
	char **words;
	bool json;
	unsigned int class;
	unsigned int shown;
};

static bool names_class(const char *word, unsigned int class)
{
	return !strcasecmp(word, classes[class][0]) || !strcasecmp(word, classes[class][1]);
}

static bool is_class(const char *word)
{
	for (unsigned int class = 0; class < ARRAY_SIZE(classes); class++)
		if (names_class(word, class))
			return true;
	return false;
}

static bool matches(const char *word, const char *name)
{
	return !is_class(word) && (strcasestr(name, word) || !fnmatch(word, name, FNM_CASEFOLD));
}

/* Vendor events are listed as event.umask, and may be asked for as MODEL::EVENT:UMASK. */
static bool matches_libpfm_spelling(const char *word, const char *name)
{
	const char *separator = strstr(word, "::");
	char dotted[PMUSAMPLE_EVENT_NAME_SIZE], *colon;

	snprintf(dotted, sizeof(dotted), "%s", separator ? separator + 2 : word);
	colon = strchr(dotted, ':');
	if (!colon)
		return separator && matches(dotted, name);
	*colon = '.';
	return !strncasecmp(name, dotted, strlen(dotted)) || !fnmatch(dotted, name, FNM_CASEFOLD);
}

static bool is_wanted(const struct listing *listing, const char *name)
{
	for (char **word = listing->words; *word; word++)
		if (names_class(*word, listing->class) || matches(*word, name) ||
		    (listing->class == EVENT_VENDOR && matches_libpfm_spelling(*word, name)))
			return true;
	return !listing->words[0];
}

/* False if the words only name other classes. */
static bool may_want_class(const struct listing *listing)
{
	for (char **word = listing->words; *word; word++)
		if (names_class(*word, listing->class) || !is_class(*word))
			return true;
	return !listing->words[0];
}

static void fail_for_lack_of_match(const struct listing *listing)
{
	const char *word = listing->words[0];
	bool may_be_vendors = !is_class(word) || names_class(word, EVENT_VENDOR);
	const char *absence = may_be_vendors ? vendor_absence() : NULL;

	cmd_fail("nothing that works on this machine matches '%s'%s%s", word, absence ? "; " : "",
		 absence ?: "");
}

/*
 * An event counts as available even if others hold the counters now. Tracepoints are not
 * tried, because each try would cost two RCU grace periods.
 */
static bool opens(struct listing *listing, const char *name)
{
	struct event event;
	int err;

	if (listing->class >= EVENT_TRACEPOINT)
		return true;
	if (!listing->control.socket) {
		cmd_check(control_open(&listing->control, NULL, CONTROL_PRIVATE));
		cmd_check(control_set_action(&listing->control, &listing->action));
	}
	err = event_parse(name, &event) ?:
	      control_try_event(&listing->control, &event, listing->action.id);
	return !err || err == -EBUSY;
}

static void show(const char *name, void *data)
{
	struct listing *listing = data;

	if (!is_wanted(listing, name) || !opens(listing, name))
		return;
	listing->shown++;
	if (listing->json) {
		printf("{\"class\":\"%s\",\"name\":", classes[listing->class][0]);
		text_print_json(stdout, name);
		puts("}");
	} else {
		printf("%-40s %s\n", name, classes[listing->class][0]);
	}
}

/* There are thousands, so they are shown only on request. */
static void show_tracepoints(struct listing *listing)
{
	bool named = false;

	for (char **word = listing->words; *word; word++)
		named |= names_class(*word, EVENT_TRACEPOINT) || strchr(*word, ':');
	if (!listing->words[0])
		return;
	if (event_for_each(EVENT_TRACEPOINT, show, listing) && named)
		cmd_fail("%s", error_text());
}

static int run(int argc, char **argv)
{
	struct listing listing = { .control.device = -1, .action.id = 1 };

	while (cmd_next_option(argc, argv))
		listing.json = true;
	listing.words = argv + optind;
	for (listing.class = 0; listing.class < EVENT_TRACEPOINT; listing.class++)
		if (may_want_class(&listing))
			cmd_check(event_for_each(listing.class, show, &listing));
	show_tracepoints(&listing);
	listing.class = CLASS_SAMPLER;
	for_each_sampler(row)
		if (row->sampler->name)
			show(row->sampler->name, &listing);
	control_close(&listing.control);
	if (!listing.shown)
		fail_for_lack_of_match(&listing);
	if (!listing.words[0] && !listing.json && !fflush(stdout))
		cmd_note("for tracepoints, try 'pmusample list tracepoint' or 'pmusample list sched:'");
	return EXIT_SUCCESS;
}

const struct verb list_verb = {
	.name = "list",
	.summary = "list the events that open on this machine, and the samplers",
	.operands = "[CLASS | PATTERN]...",
	.options = options,
	.run = run,
};
