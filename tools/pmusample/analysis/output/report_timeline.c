// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ranking's rows as bars over time. Each line has its own scale, so that a quiet thread's burst
 * shows too.
 */
#include <math.h>
#include <string.h>

#include "analysis/output/clock.h"
#include "analysis/output/grid.h"
#include "analysis/output/report.h"
#include "format/triggers.h"

#define PEAK_WIDTH	9
#define DAY		(86400 * (int64_t)NSEC_PER_SEC)

/* @row is NULL on the further lines of a row, and on those that belong to none. */
struct line {
	const struct ranking_row *row;
	const char *state;
	const double *strip;
	const char *sign;	/* in place of bars, or NULL */
};

static void add_line(GArray *lines, struct line line)
{
	if (line.strip)
		g_array_append_val(lines, line);
}

static void add_row(GArray *lines, const struct timeline *timeline, const struct ranking *ranking,
		    const struct ranking_row *row)
{
	bool has_states = trigger_kind(ranking->trigger->kind)->passes;
	unsigned int before = lines->len;

	for (unsigned int activity = 0; activity < ACTIVITIES; activity++) {
		const struct profile_entry *entry =
			profile_find(ranking->profile, ranking->trigger->id, activity, row->cells);

		add_line(lines, (struct line){
			lines->len == before ? row : NULL,
			has_states || activity == ACTIVITY_IDLE ? activity_names[activity] : "",
			g_hash_table_lookup(timeline->strips, entry) });
	}
}

static GArray *lines_of(const struct timeline *timeline, const struct ranking *ranking,
			const GPtrArray *rows)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
	unsigned int id = ranking->trigger->id;

	for (unsigned int i = 0; i < rows->len; i++)
		add_row(lines, timeline, ranking, rows->pdata[i]);
	add_line(lines, (struct line){ NULL, "lost", timeline->lost[id], "!" });
	add_line(lines, (struct line){ NULL, "throttled", timeline->throttled[id], "!" });
	add_line(lines, (struct line){ NULL, "marks", timeline->marks, "^" });
	return lines;
}

static void add_labels(GPtrArray *grid, const struct ranking *ranking, const GArray *lines)
{
	const struct line *line = (const void *)lines->data;
	const struct profile *profile = ranking->profile;
	GPtrArray *shares = grid_column("Share"), *states = grid_column("");
	bool has_states = false;

	for (unsigned int i = 0; i < lines->len; i++) {
		double share = line[i].row ? percent(line[i].row->self, ranking->all->self) : 0;

		g_ptr_array_add(shares, line[i].row ? g_strdup_printf("%.1f%%", share) : g_strdup(""));
		g_ptr_array_add(states, g_strdup(line[i].state));
		has_states |= *line[i].state;
	}
	grid_add(grid, shares, true);
	for (unsigned int place = 0; place < profile->columns.count; place++) {
		const struct column *column = &columns[profile->columns.ids[place]];
		GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

		for (unsigned int i = 0; i < lines->len; i++)
			g_ptr_array_add(texts, !line[i].row ? g_strdup(GRID_BLANK) :
					column->text(line[i].row->cells[place], profile->reader));
		grid_add_cells(grid, &profile->columns, place, texts);
	}
	if (has_states)
		grid_add(grid, states, false);
	else
		g_ptr_array_unref(states);
}

/* The first and the last slot may be only partly in the time that is shown. */
static double rate_in(const struct timeline *timeline, const struct timeline_scale *scale,
		      const double *strip, unsigned int slot)
{
	int64_t start = scale->start + slot * scale->step;
	int64_t length = MIN(start + scale->step, timeline->end) - MAX(start, timeline->start);

	return strip[scale->first + slot] / (double)MAX(length, scale->step / 2);
}

/* Returns its peak, for each nanosecond. */
static double append_bars(GString *text, const struct timeline *timeline,
			  const struct timeline_scale *scale, const struct line *line)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	double peak = 0;

	for (unsigned int slot = 0; slot < scale->count; slot++)
		peak = MAX(peak, rate_in(timeline, scale, line->strip, slot));
	for (unsigned int slot = 0; slot < scale->count; slot++) {
		double rate = rate_in(timeline, scale, line->strip, slot);

		g_string_append(text, rate > 0 ?
					      line->sign ?:
					      bars[lround(rate / peak * (G_N_ELEMENTS(bars) - 1))] :
					      " ");
	}
	return peak;
}

static void append_peak(GString *text, const struct ranking *ranking, double peak)
{
	const char *prefix = " kMGT";

	if (ranking->trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS) {
		g_string_append_printf(text, "%*.*f%%", PEAK_WIDTH - 1, peak < 0.1, 100 * peak);
		return;
	}
	for (peak *= NSEC_PER_SEC; peak >= 999.5 && prefix[1]; prefix++)
		peak /= 1000;
	g_string_append_printf(text, "%*.3g%.*s/s", PEAK_WIDTH - 2 - (*prefix != ' '), peak,
			       *prefix != ' ', prefix);
}

int64_t timeline_offset(const struct trace_span *span)
{
	struct tm local;

	if (span->files < 2)
		return 0;
	localtime_r(&(time_t){ span->origin / (int64_t)NSEC_PER_SEC }, &local);
	return (span->origin % (64 * DAY)) + local.tm_gmtoff * (int64_t)NSEC_PER_SEC;
}

/* As --time takes it. */
static char *tick_label(const struct timeline *timeline, const struct trace_span *span,
			int64_t time, int64_t tick)
{
	int64_t realtime = (int64_t)((uint64_t)span->origin + time);
	char fraction[16];
	int decimals = 9;

	for (; decimals && tick % 10 == 0; tick /= 10)
		decimals--;
	if (span->files < 2)
		return g_strdup_printf("%.*f", decimals, (double)time / NSEC_PER_SEC);
	if (span->end - timeline->start >= DAY)
		return g_strdup(format_clock(realtime, tick % 60 ? "%FT%T" : "%FT%H:%M").text);
	if (!decimals)
		return g_strdup(format_clock(realtime, tick % 60 ? "%T" : "%H:%M").text);
	snprintf(fraction, sizeof(fraction), "%09u", (unsigned int)((uint64_t)realtime % NSEC_PER_SEC));
	return g_strdup_printf("%s.%.*s", format_clock(realtime, "%T").text, decimals, fraction);
}

static void append_axis(GString *text, const struct timeline *timeline, const struct timeline_scale *scale,
			const struct trace_span *span)
{
	int64_t tick = TIMELINE_TICK * scale->step, offset = timeline_offset(span);
	size_t left = text->len;

	for (unsigned int slot = 0; slot < scale->count; slot++) {
		int64_t time = scale->start + slot * scale->step;
		g_autofree char *label = (time + offset) % tick ?
						 NULL : tick_label(timeline, span, time, tick);

		if (text->len > left + slot)
			continue;
		if (label && slot + 1 + strlen(label) <= scale->count)
			g_string_append_printf(text, "|%s", label);
		else
			g_string_append_c(text, label ? '|' : ' ');
	}
}

void report_timeline(GString *text, const struct timeline *timeline, const struct ranking *ranking,
		     const struct report_style *style, unsigned int width)
{
	struct trace_span span = trace_reader_span(ranking->profile->reader);
	g_autoptr(GPtrArray) rows = report_shown_rows(ranking, style);
	g_autoptr(GArray) lines = lines_of(timeline, ranking, rows);
	const struct timeline_scale *scale = timeline->scales;
	GPtrArray *grid = grid_new(lines->len);

	add_labels(grid, ranking, lines);
	while (scale + 1 < timeline->scales + timeline->scale_count &&
	       grid_width(grid) + scale->count + PEAK_WIDTH > width)
		scale++;
	append_axis(grid->pdata[0], timeline, scale, &span);
	g_string_append_printf(grid->pdata[0], "%*s", PEAK_WIDTH, "Peak");
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct line *line = &g_array_index(lines, struct line, i);
		double peak = append_bars(grid->pdata[i + 1], timeline, scale, line);

		if (!line->sign)
			append_peak(grid->pdata[i + 1], ranking, peak);
	}
	grid_finish(grid, text);
	report_rest(text, ranking->rows->len - rows->len);
	g_string_append_printf(
		text,
		"A column is %s, and a full bar its line's peak. The axis is in %s, for --time.\n",
		format_duration(scale->step).text, span.files < 2 ? "seconds" : "local time");
}
