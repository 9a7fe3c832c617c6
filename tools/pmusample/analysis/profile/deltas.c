// SPDX-License-Identifier: GPL-2.0-only
#include <glib.h>
#include <string.h>

#include "analysis/profile/deltas.h"

struct totals {
	gint64 key;
	unsigned int breaks;
	unsigned int valid;
	uint64_t values[PMUSAMPLE_MAX_COUNTERS];
};

struct deltas {
	GHashTable *totals;
	unsigned int breaks[PMUSAMPLE_MAX_TRIGGERS + 1];
};

struct deltas *deltas_new(void)
{
	struct deltas *deltas = g_new0(struct deltas, 1);

	deltas->totals = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	return deltas;
}

void deltas_free(struct deltas *deltas)
{
	g_hash_table_unref(deltas->totals);
	g_free(deltas);
}

void deltas_break(struct deltas *deltas, unsigned int trigger)
{
	if (trigger <= PMUSAMPLE_MAX_TRIGGERS)
		deltas->breaks[trigger]++;
}

void deltas_break_all(struct deltas *deltas)
{
	g_hash_table_remove_all(deltas->totals);
}

static struct totals *last_totals(struct deltas *deltas, const struct trace_sample *sample)
{
	bool of_thread = sample->sections.thread_counters;
	/* Each CPU has an idle thread of its own, under one tid. */
	bool by_cpu = !of_thread || !sample->record.tid;
	gint64 owner = by_cpu ? sample->record.cpu : sample->thread->id;
	gint64 key = owner << 10 | sample->record.trigger << 2 | of_thread << 1 | by_cpu;
	struct totals *totals = g_hash_table_lookup(deltas->totals, &key);

	if (!totals) {
		totals = g_new0(struct totals, 1);
		totals->key = key;
		g_hash_table_add(deltas->totals, totals);
	}
	return totals;
}

unsigned int deltas_take(struct deltas *deltas, const struct trace_sample *sample,
			 uint64_t gains[PMUSAMPLE_MAX_COUNTERS])
{
	const struct pmusample_counters_section *now = sample->sections.thread_counters ?:
						       sample->sections.counters;
	unsigned int count, valid, breaks = deltas->breaks[sample->record.trigger];
	struct totals *last;

	memset(gains, 0, PMUSAMPLE_MAX_COUNTERS * sizeof(*gains));
	if (!now)
		return 0;
	count = MIN(now->section.count, PMUSAMPLE_MAX_COUNTERS);
	valid = now->section.valid & ((1U << count) - 1);
	last = last_totals(deltas, sample);
	for (unsigned int i = 0; i < count; i++) {
		if ((valid & last->valid) >> i & 1 && last->breaks == breaks &&
		    now->values[i] > last->values[i])
			gains[i] = now->values[i] - last->values[i];
		last->values[i] = now->values[i];
	}
	last->valid = valid;
	last->breaks = breaks;
	return valid;
}
