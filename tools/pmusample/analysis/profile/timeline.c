// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/profile/timeline.h"
#include "format/triggers.h"
#include "util/util.h"

/* Ten of a step are a round figure: in decimals up to 10 s, and on a clock from there. */
static int64_t next_step(int64_t step)
{
	static const int64_t seconds[] = { 2,	3,   6,	  12,	18,   30,   60,	 90,
					   180, 360, 720, 1080, 2160, 4320, 8640 };
	int64_t decade = 1;

	for (size_t i = 0; step >= (int64_t)NSEC_PER_SEC && i < ARRAY_SIZE(seconds); i++)
		if (seconds[i] * (int64_t)NSEC_PER_SEC > step)
			return seconds[i] * (int64_t)NSEC_PER_SEC;
	if (step >= (int64_t)NSEC_PER_SEC)
		return 2 * step;
	while (decade * 10 <= step)
		decade *= 10;
	return step == 2 * decade ? 5 * decade : 2 * step;
}

struct timeline *timeline_new(int64_t start, int64_t end, int64_t offset, unsigned int slots)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->start = CLAMP(start, INT64_MIN / 16, INT64_MAX / 16);
	timeline->end = CLAMP(end, timeline->start + 1, INT64_MAX / 8);
	timeline->strips = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (int64_t step = NSEC_PER_USEC; timeline->scale_count < TIMELINE_SCALES;
	     step = next_step(step)) {
		int64_t first = timeline->start - ((timeline->start + offset % step) % step + step) % step;
		int64_t count = (timeline->end - first + step - 1) / step;

		if (count > MAX(slots, TIMELINE_MIN_SLOTS))
			continue;
		timeline->scales[timeline->scale_count++] =
			(struct timeline_scale){ first, step, count, timeline->size };
		timeline->size += count;
		if (count <= TIMELINE_MIN_SLOTS)
			break;
	}
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	for (unsigned int id = 0; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		g_free(timeline->lost[id]);
		g_free(timeline->throttled[id]);
	}
	g_free(timeline->marks);
	table_free(&timeline->reached);
	pool_free(&timeline->pool);
	g_hash_table_unref(timeline->strips);
	g_free(timeline);
}

/* Share @weight evenly over the @length nanoseconds before @time. */
static void spread(const struct timeline *timeline, double **strip, int64_t time, uint64_t length,
		   double weight)
{
	int64_t end = CLAMP(time, INT64_MIN / 4, INT64_MAX / 4) + !length;
	int64_t start = end - (int64_t)CLAMP(length, 1, INT64_MAX / 4);
	double rate = weight / (double)(end - start);

	start = MAX(start, timeline->start);
	end = MIN(end, timeline->end);
	if (start >= end)
		return;
	*strip = *strip ?: g_new0(double, timeline->size);
	for (unsigned int i = 0; i < timeline->scale_count; i++) {
		const struct timeline_scale *scale = &timeline->scales[i];

		for (int64_t slot = (start - scale->start) / scale->step, at = start, next;
		     at < end; slot++, at = next) {
			next = MIN(end, scale->start + (slot + 1) * scale->step);
			(*strip)[scale->first + slot] += rate * (double)(next - at);
		}
	}
}

/* A sample can come late. It follows the thread's last, so that no moment counts twice. */
static int64_t end_of_sample(struct timeline *timeline, const struct trace_event *event)
{
	const struct pmusample_sample_record *record = &event->sample->record;
	/* Each CPU has an idle thread of its own, under one tid. */
	const uint64_t key[] = { (uintptr_t)event->sample->thread, record->trigger, record->tid ? 0 : record->cpu };
	int64_t *reached = table_obtain(&timeline->reached, &timeline->pool, key, sizeof(key), sizeof(*reached));
	int64_t period = (int64_t)MIN(record->period, INT64_MAX / 4);

	*reached = *reached && *reached < INT64_MAX / 2 ? MAX(event->time, *reached + period) : event->time;
	return *reached;
}

void timeline_add(struct timeline *timeline, const struct trace_event *event,
		  const struct profile_entry *entry)
{
	const struct pmusample_throttle_record *throttle = (const void *)event->record;
	const struct pmusample_lost_record *lost = (const void *)event->record;
	double *strip = entry ? g_hash_table_lookup(timeline->strips, entry) : NULL, *known = strip;

	if (entry) {
		uint64_t period = event->sample->record.period;
		bool is_time = event->sample->trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS;

		spread(timeline, &strip, is_time ? end_of_sample(timeline, event) : event->time,
		       is_time ? period : 0, (double)period);
		if (strip != known)
			g_hash_table_insert(timeline->strips, (gpointer)entry, strip);
	} else if (event->type == PMUSAMPLE_RECORD_LOST && lost->trigger <= PMUSAMPLE_MAX_TRIGGERS) {
		spread(timeline, &timeline->lost[lost->trigger], event->time,
		       lost->since ? lost->record.time - lost->since : 0, (double)lost->count);
	} else if (event->type == PMUSAMPLE_RECORD_THROTTLE &&
		   throttle->trigger <= PMUSAMPLE_MAX_TRIGGERS) {
		spread(timeline, &timeline->throttled[throttle->trigger], event->time, throttle->duration,
		       (double)throttle->duration);
	} else if (event->type == PMUSAMPLE_RECORD_MARK) {
		spread(timeline, &timeline->marks, event->time, 0, 1);
	}
}
