// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "analysis/profile/events.h"
#include "analysis/profile/ranking.h"
#include "format/triggers.h"

static guint row_hash(gconstpointer key)
{
	const struct ranking_row *row = key;

	return cells_hash(row->cells, row->cell_count);
}

static gboolean row_equal(gconstpointer left, gconstpointer right)
{
	const struct ranking_row *a = left, *b = right;

	return cells_equal(a->cells, b->cells, a->cell_count);
}

static size_t row_size(unsigned int cell_count)
{
	return sizeof(struct ranking_row) + cell_count * sizeof(struct cell);
}

struct builder {
	struct ranking *ranking;
	GHashTable *index;
	struct ranking_row *probe;
};

static struct ranking_row *find_row(struct builder *builder, const struct profile_entry *entry,
				  const struct trace_frame *frame)
{
	const struct column_list *list = &builder->ranking->profile->columns;
	struct ranking_row *row;

	for (unsigned int i = 0; i < list->count; i++) {
		const struct column *column = &columns[list->ids[i]];

		builder->probe->cells[i] = column->of_frame ? column->of_frame(frame) :
							      entry->cells[i];
	}
	row = g_hash_table_lookup(builder->index, builder->probe);
	if (!row) {
		row = g_memdup2(builder->probe, row_size(list->count));
		row->number = builder->ranking->rows->len;
		g_hash_table_add(builder->index, row);
		g_ptr_array_add(builder->ranking->rows, row);
	}
	return row;
}

static void count_self(struct ranking_row *row, const struct profile_entry *entry)
{
	row->samples += entry->samples;
	row->self += entry->weight;
	row->self_squares += entry->squares;
	row->mispredicted += entry->mispredicted;
	for (unsigned int i = 0; entry->counters && i < PMUSAMPLE_MAX_COUNTERS; i++)
		row->counters[i] += entry->counters[i];
}

static void count_total(struct ranking_row *row, const struct profile_entry *entry)
{
	if (row->last_counted == entry)
		return;
	row->last_counted = entry;
	row->total += entry->weight;
	row->total_squares += entry->squares;
	row->activities[entry->activity] += entry->weight;
}

static void add_thread(gpointer thread, gpointer unused, gpointer threads)
{
	g_hash_table_add(threads, thread);
}

static void row_free(gpointer data)
{
	g_clear_pointer(&((struct ranking_row *)data)->threads, g_hash_table_unref);
	g_free(data);
}

static void add_entry(struct builder *builder, const struct profile_entry *entry)
{
	const struct trace_stack *stack = entry->stack;
	struct ranking_row *leaf = find_row(builder, entry, stack ? stack->frames[0] : NULL);

	count_self(builder->ranking->all, entry);
	count_self(leaf, entry);
	count_total(leaf, entry);
	if (entry->threads) {
		leaf->threads = leaf->threads ?: g_hash_table_new(NULL, NULL);
		g_hash_table_foreach(entry->threads, add_thread, leaf->threads);
	}
	for (unsigned int i = 1; stack && i < stack->count; i++)
		count_total(find_row(builder, entry, stack->frames[i]), entry);
}

static gint compare_rows(gconstpointer left, gconstpointer right, gpointer by_total)
{
	const struct ranking_row *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->self != b->self && (!*(bool *)by_total || a->total == b->total))
		return a->self > b->self ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return a->number < b->number ? -1 : a->number > b->number;
}

static void fill(struct ranking *ranking, enum ranking_order order)
{
	const struct profile *profile = ranking->profile;
	struct builder builder = {
		.ranking = ranking,
		.index = g_hash_table_new(row_hash, row_equal),
		.probe = g_malloc0(row_size(profile->columns.count)),
	};
	bool by_total = order ? order == RANKING_BY_TOTAL :
				trigger_kind(ranking->trigger->kind)->off_cpu;

	builder.probe->cell_count = profile->columns.count;
	for (unsigned int i = 0; i < profile->entries->len; i++) {
		const struct profile_entry *entry = profile->entries->pdata[i];

		if (ranking->triggers >> entry->trigger & 1)
			add_entry(&builder, entry);
	}
	g_ptr_array_sort_with_data(ranking->rows, compare_rows, &by_total);
	g_hash_table_unref(builder.index);
	g_free(builder.probe);
}

static void ranking_free(gpointer data)
{
	struct ranking *ranking = data;

	g_ptr_array_unref(ranking->rows);
	g_free(ranking->all);
	g_free(ranking);
}

static struct ranking *ranking_for(GPtrArray *rankings, const struct profile *profile,
				   const struct pmusample_trigger_record *trigger)
{
	bool share = column_list_find(&profile->columns, COLUMN_TAG) >= 0 ||
		     column_list_find(&profile->columns, COLUMN_TRIGGER) >= 0;
	struct ranking *ranking;

	for (unsigned int i = 0; share && i < rankings->len; i++) {
		ranking = rankings->pdata[i];
		if (ranking->trigger->unit == trigger->unit &&
		    !g_ascii_strcasecmp(ranking->trigger->name, trigger->name))
			return ranking;
	}
	ranking = g_new0(struct ranking, 1);
	ranking->profile = profile;
	ranking->trigger = trigger;
	ranking->all = g_new0(struct ranking_row, 1);
	ranking->rows = g_ptr_array_new_with_free_func(row_free);
	g_ptr_array_add(rankings, ranking);
	return ranking;
}

static void add_totals(struct profile_totals *sum, const struct profile_totals *part)
{
	sum->samples += part->samples;
	sum->weight += part->weight;
	for (unsigned int i = 0; i < ACTIVITIES; i++)
		sum->activities[i] += part->activities[i];
	sum->walked += part->walked;
	for (unsigned int i = 0; i < CUTS; i++)
		sum->cut[i] += part->cut[i];
	sum->counters |= part->counters;
	sum->thread_counters |= part->thread_counters;
	sum->predictions |= part->predictions;
}

GPtrArray *rankings_new(const struct profile *profile, enum ranking_order order)
{
	GPtrArray *rankings = g_ptr_array_new_with_free_func(ranking_free);

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		struct ranking *ranking;

		if (!profile->totals[id].samples)
			continue;
		ranking = ranking_for(rankings, profile, profile_trigger(profile, id));
		ranking->triggers |= 1U << id;
		add_totals(&ranking->totals, &profile->totals[id]);
	}
	for (unsigned int i = 0; i < rankings->len; i++)
		fill(rankings->pdata[i], order);
	return rankings;
}

double ranking_row_ipc(const struct ranking *ranking, const struct ranking_row *row)
{
	const struct trace_config *config = trace_reader_config(ranking->profile->reader);
	const struct pmusample_counter_record *counters = config->counters;
	unsigned int present = ranking->totals.counters;

	for (unsigned int i = 0; i < config->counter_count; i++) {
		if (!(present >> i & 1) || !event_name_is_instructions(counters[i].name))
			continue;
		/* The two must cover the same modes. */
		for (unsigned int c = 0; c < config->counter_count; c++)
			if (row->counters[c] && event_name_is_cycles(counters[c].name) &&
			    counters[c].record.flags == counters[i].record.flags)
				return (double)row->counters[i] / (double)row->counters[c];
	}
	return NAN;
}
