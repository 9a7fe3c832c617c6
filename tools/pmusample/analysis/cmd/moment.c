// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/cmd/moment.h"
#include "analysis/output/clock.h"
#include "cmd/cmd.h"
#include "util/error.h"
#include "util/units.h"

#define LONGEST_NIGHT	(18 * NSEC_PER_SEC * 3600)
/* People leave out the seconds, a leading zero and the time of a date, and ISO 8601 does not. */
#define CLOCK_TIME	"^(?:(\\d{4}-\\d\\d-\\d\\d)[T ]*)?" \
			"(?:(\\d\\d?):(\\d\\d)(:\\d\\d(?:\\.\\d+)?)?)? *(Z|UTC|[-+]\\d\\d(?::?\\d\\d)?)?$"

static bool to_realtime(const char *date, const char *time_of_day, int64_t *realtime)
{
	g_autofree char *text = g_strconcat(date, "T", time_of_day, NULL);
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, local);

	return time && !__builtin_mul_overflow(g_date_time_to_unix(time) * G_USEC_PER_SEC +
					       g_date_time_get_microsecond(time), NSEC_PER_USEC, realtime);
}

static bool parse_clock(const char *text, struct moment *moment)
{
	g_autoptr(GRegex) regex = g_regex_new(CLOCK_TIME, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *time_of_day = NULL;
	char *part[6];
	bool valid;

	if (!g_regex_match(regex, text, 0, &match))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(part); i++)
		part[i] = g_match_info_fetch(match, (int)i) ?: g_strdup("");
	time_of_day = g_strdup_printf("%02d:%s%s%s", (int)g_ascii_strtoll(part[2], NULL, 10),
				      *part[3] ? part[3] : "00", *part[4] ? part[4] : ":00",
				      g_ascii_isalpha(*part[5]) ? "Z" : part[5]);
	*moment = (struct moment){ true, .time_of_day = *part[1] ? NULL : g_intern_string(time_of_day) };
	valid = (*part[1] || *part[2]) &&
		to_realtime(*part[1] ? part[1] : "2000-01-01", time_of_day, &moment->realtime);
	for (size_t i = 0; i < G_N_ELEMENTS(part); i++)
		g_free(part[i]);
	return valid;
}

static void parse_moment(char *text, struct moment *moment, int64_t *time)
{
	uint64_t ns;

	*moment = (struct moment){};
	if (!*g_strstrip(text))
		return;
	if (strchr(text, ':') || g_regex_match_simple("^\\d{4}-", text, G_REGEX_RAW, 0)) {
		if (!parse_clock(text, moment))
			cmd_bad_argument(
				"'%s' is not a clock time like 14:05, 14:05:30 or 2026-01-31T14:05Z",
				text);
	} else if (parse_duration(text, NSEC_PER_SEC, &ns)) {
		cmd_bad_argument("%s", error_text());
	} else {
		*time = MIN(ns, INT64_MAX);
	}
}

void moments_parse(struct moment range[2], struct selection *selection, char *text)
{
	char *end = strchr(text, ',');

	if (!end)
		cmd_bad_argument(
			"give two times with a comma between, like 1.5,3 or 200ms, or ,2 or 14:05,14:10");
	*end++ = '\0';
	parse_moment(text, &range[0], &selection->start);
	parse_moment(end, &range[1], &selection->end);
	if (selection->start >= selection->end)
		cmd_bad_argument("the end is not after the start");
}

/* Its last occurrence up to @near, or with @later its first after that. The time may be in any zone. */
static int64_t occurrence(const char *time_of_day, int64_t near, bool later)
{
	g_autoptr(GDateTime) middle = g_date_time_new_from_unix_utc(near / (int64_t)NSEC_PER_SEC);
	int64_t realtime = near;

	for (int days = 2; days >= -2; days--) {
		g_autoptr(GDateTime) day = g_date_time_add_days(middle, later ? -days : days);
		g_autofree char *date = g_date_time_format(day, "%F");

		if (to_realtime(date, time_of_day, &realtime) && (realtime > near) == later)
			break;
	}
	return realtime;
}

static int64_t real(const struct trace_span *span, int64_t time)
{
	return (int64_t)((uint64_t)span->origin + time);
}

static int64_t end_of(const struct moment *end, const struct selection *selection,
		      const struct trace_span *span)
{
	int64_t last;

	if (!end->time_of_day)
		return end->realtime;
	if (selection->start != INT64_MIN)
		return occurrence(end->time_of_day, real(span, selection->start), true);
	last = occurrence(end->time_of_day, real(span, span->end), false);
	return last > real(span, span->begin) ?
		       last : occurrence(end->time_of_day, real(span, span->end), true);
}

void moments_settle(const struct moment range[2], struct selection *selection,
		    const struct trace_span *span)
{
	if (!range[0].is_clock && !range[1].is_clock)
		return;
	if (!span->files)
		cmd_fail("a clock time needs a file, and this input is live");
	if (range[0].is_clock)
		selection->start =
			(int64_t)((uint64_t)(range[0].time_of_day ?
						     occurrence(range[0].time_of_day,
								real(span, span->end), false) :
						     range[0].realtime) -
				  span->origin);
	if (range[1].is_clock)
		selection->end = (int64_t)((uint64_t)end_of(&range[1], selection, span) - span->origin);
	/* A time may go over midnight, but 11:08,11:07 is a slip. */
	if (selection->start >= selection->end ||
	    (range[0].time_of_day && range[1].time_of_day &&
	     strcmp(range[1].time_of_day, range[0].time_of_day) <= 0 &&
	     (uint64_t)selection->end - selection->start > LONGEST_NIGHT))
		cmd_usage_error("the end of the time is not after its start");
	if (selection->start > span->end || selection->end <= span->begin)
		cmd_fail("that time is outside the trace, which goes from %s to %s",
			 format_clock(real(span, span->begin), CLOCK_IN_FULL).text,
			 format_clock(real(span, span->end), CLOCK_IN_FULL).text);
}
