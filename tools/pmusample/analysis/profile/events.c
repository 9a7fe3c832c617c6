// SPDX-License-Identifier: GPL-2.0-only
#include <glib.h>
#include <string.h>

#include "analysis/profile/events.h"

static bool starts_with_event(const char *text, const char *event)
{
	return strcspn(text, ":/") == strlen(event) && !strncasecmp(text, event, strlen(event));
}

/* The event comes first, or after its PMU and a slash if no term changes its meaning. */
static bool is_event(const char *name, const char *event)
{
	const char *slash = strchr(name, '/');

	return starts_with_event(name, event) ||
	       (slash && !strchr(name, '=') && starts_with_event(slash + 1, event));
}

bool event_name_is_cycles(const char *name)
{
	return is_event(name, "cycles") || is_event(name, "cpu-cycles") ||
	       is_event(name, "cpu_cycles");
}

bool event_name_is_instructions(const char *name)
{
	return is_event(name, "instructions") || is_event(name, "inst_retired");
}

static char *without_rate(const char *name)
{
	g_autoptr(GRegex) rate = g_regex_new("/(period|freq)=[^,/]*/$|,(period|freq)=[^,/]*|(?<=/)(period|freq)=[^,/]*,",
					     G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

	return g_regex_replace_literal(rate, name, -1, 0, "", 0, NULL) ?: g_strdup(name);
}

bool event_names_match(const char *a, const char *b)
{
	g_autofree char *first = without_rate(a), *second = without_rate(b);

	return !g_ascii_strcasecmp(first, second);
}
