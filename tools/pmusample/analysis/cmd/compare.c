// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/cmd/compare.h"
#include "analysis/cmd/keys.h"
#include "analysis/profile/events.h"

enum { OPTION_BASE_TIME = OPTION_SHARED + 0x200, OPTION_PER_SECOND };

const struct cmd_option compare_options[] = {
	{ OPTION_BASE_TIME, "base-time", "RANGE", "as --time, for the old trace alone" },
	{ OPTION_PER_SECOND, "per-second", NULL, "scale the old weights to the new trace's duration" },
	{}
};

bool compare_option(struct compare *compare, int key)
{
	if (key == OPTION_BASE_TIME)
		moments_parse(compare->base.moments, &compare->base.selection, optarg);
	compare->has_own_time |= key == OPTION_BASE_TIME;
	compare->per_second |= key == OPTION_PER_SECOND;
	return key == OPTION_BASE_TIME || key == OPTION_PER_SECOND;
}

void compare_open(struct compare *compare, struct view *view, int argc, char **argv)
{
	struct view own = compare->base, *base = &compare->base;

	*base = *view;
	base->input = own.input;
	base->input.options = view->input.options;
	base->events = view->events ? g_ptr_array_ref(view->events) : NULL;
	selection_share(&base->selection);
	if (compare->has_own_time) {
		base->selection.start = own.selection.start;
		base->selection.end = own.selection.end;
		memcpy(base->moments, own.moments, sizeof(own.moments));
	}
	view_open(view, argc, argv);
	for (size_t i = 0; !own.input.name_count && i < view->input.name_count; i++)
		input_add(&base->input, view->input.names[i]);
	view_open(base, 0, NULL);
}

static struct profile *read_side(struct view *view, const struct column_list *list, uint64_t *duration)
{
	struct profile *profile = profile_new(view->input.reader, list, true);
	const struct trace_config *config = trace_reader_config(profile->reader);
	const struct trace_books *books;
	struct trace_event event;
	bool chosen, in_time = false;
	int64_t start, end;

	while (view_next(view, &event, &chosen)) {
		profile_add(profile, &event, chosen);
		in_time |= event.sample && event.time >= view->selection.start && event.time < view->selection.end;
	}
	if (!in_time)
		cmd_fail("%s has no sample%s, so there is nothing to compare", view->input.names[0],
			 trace_reader_books(profile->reader)->total.delivered ? " in that time" : "");
	keys_check(profile);
	books = trace_reader_books(profile->reader);
	start = MAX(trace_time(config, books->begin), view->selection.start);
	end = MIN(trace_time(config, books->end), view->selection.end);
	*duration = end > start ? (uint64_t)end - start - MIN(books->uncovered, (uint64_t)end - start) : 0;
	return profile;
}

static char *chosen_events(const struct view *view)
{
	const struct trace_config *config = trace_reader_config(view->input.reader);
	GString *text = g_string_new(NULL);

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		if (view->selection.triggers >> id & 1)
			g_string_append_printf(text, "%s%s", text->len ? " and " : "",
					       config->triggers[id].name);
	return g_string_free(text, FALSE);
}

/* False unless each chosen trigger has a partner. */
static bool pair_triggers(struct comparison *result, uint32_t old, uint32_t new)
{
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		for (unsigned int other = 1; new >> id & 1 && other <= PMUSAMPLE_MAX_TRIGGERS; other++) {
			if (old >> other & 1 &&
			    event_names_match(profile_trigger(result->profiles[OLD], other)->name,
					profile_trigger(result->profiles[NEW], id)->name)) {
				result->partners[id] = other;
				old &= ~(1U << other);
				new &= ~(1U << id);
			}
		}
	}
	return !old && !new;
}

void compare_read(struct compare *compare, struct view *view, const struct column_list *list)
{
	struct comparison *result = &compare->result;

	result->profiles[OLD] = read_side(&compare->base, list, &result->durations[OLD]);
	result->profiles[NEW] = read_side(view, list, &result->durations[NEW]);
	if (!pair_triggers(result, compare->base.selection.triggers, view->selection.triggers)) {
		g_autofree char *old = chosen_events(&compare->base), *new = chosen_events(view);

		cmd_fail("the traces are of different events, so they cannot be compared: the old has %s, and the new %s%s",
			 old, new,
			 strstr(old, " and ") || strstr(new, " and ") ? " (choose with -e)" : "");
	}
	if (compare->per_second && (view->selection.from.wanted || view->selection.to.wanted))
		cmd_usage_error("--per-second goes with times, and not with marks");
	result->scale = compare->per_second && result->durations[OLD] ?
			(double)result->durations[NEW] / (double)result->durations[OLD] : 1;
	compare->match = match_profiles(result->profiles);
}

int compare_close(struct compare *compare, struct view *view)
{
	int status;

	profile_free(compare->result.profiles[OLD]);
	profile_free(compare->result.profiles[NEW]);
	match_free(compare->match);
	status = view_close(&compare->base);
	return view_close(view) ?: status;
}
