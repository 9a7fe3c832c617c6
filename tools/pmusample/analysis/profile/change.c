// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "analysis/profile/change.h"
#include "format/triggers.h"

/* In standard deviations. A table has hundreds of rows, so two would let many through. */
#define NOISE 3

bool estimates_agree(struct estimate old, struct estimate new)
{
	return fabs(new.weight - old.weight) <= NOISE * sqrt(old.variance + new.variance);
}

static void change_free(gpointer data)
{
	g_ptr_array_unref(((struct change *)data)->texts);
	g_free(data);
}

static void changes_free(gpointer data)
{
	g_ptr_array_unref(((struct changes *)data)->rows);
	g_free(data);
}

/* Rows are the same if their texts are. */
static struct change *find_change(struct changes *changes, GHashTable *index, const struct profile *profile,
				  const struct ranking_row *row)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) key = g_string_new(NULL);
	struct change *change;

	for (unsigned int i = 0; i < row->cell_count; i++) {
		char *text = columns[profile->columns.ids[i]].text(row->cells[i], profile->reader);

		g_ptr_array_add(texts, text);
		g_string_append_printf(key, "%zu:%s", text ? strlen(text) + 1 : 0, text ?: "");
	}
	change = g_hash_table_lookup(index, key->str);
	if (change) {
		g_ptr_array_unref(texts);
		return change;
	}
	change = g_memdup2(&(struct change){ .number = changes->rows->len, .texts = texts },
			   sizeof(*change));
	g_hash_table_insert(index, g_strdup(key->str), change);
	g_ptr_array_add(changes->rows, change);
	return change;
}

static void add_row(const struct changes *changes, struct change *change, const struct ranking_row *row,
		    enum side side, bool by_total)
{
	double scale = side == OLD ? changes->comparison->scale : 1;

	change->samples[side] += row->samples;
	change->self[side] += scale * (double)row->self;
	change->total[side] += scale * (double)row->total;
	change->estimates[side].weight = by_total ? change->total[side] : change->self[side];
	change->estimates[side].variance += scale * scale *
					    (by_total ? row->total_squares : row->self_squares);
}

static void add_side(struct changes *changes, GHashTable *index, const GPtrArray *rankings, enum side side)
{
	unsigned int id = side == OLD ? changes->comparison->partners[changes->trigger->id] :
					changes->trigger->id;

	for (unsigned int r = 0; r < rankings->len; r++) {
		const struct ranking *ranking = rankings->pdata[r];

		if (ranking->trigger->id != id)
			continue;
		add_row(changes, &changes->all, ranking->all, side, false);
		for (unsigned int i = 0; i < ranking->rows->len; i++)
			add_row(changes,
				find_change(changes, index, ranking->profile, ranking->rows->pdata[i]),
				ranking->rows->pdata[i], side, changes->by_total);
	}
}

static gint larger_first(gconstpointer left, gconstpointer right)
{
	const struct change *a = *(void *const *)left, *b = *(void *const *)right;
	double first = fabs(change_size(a)), second = fabs(change_size(b));

	return first != second ? (first < second) - (first > second) :
				 (a->number > b->number) - (a->number < b->number);
}

GPtrArray *changes_new(const struct comparison *comparison, enum ranking_order order)
{
	g_autoptr(GPtrArray) old = rankings_new(comparison->profiles[OLD], order);
	g_autoptr(GPtrArray) new = rankings_new(comparison->profiles[NEW], order);
	GPtrArray *tables = g_ptr_array_new_with_free_func(changes_free);

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		g_autoptr(GHashTable) index = NULL;
		struct changes *changes;

		if (!comparison->partners[id])
			continue;
		index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		changes = g_new0(struct changes, 1);
		changes->comparison = comparison;
		changes->trigger = profile_trigger(comparison->profiles[NEW], id);
		changes->by_total = order ? order == RANKING_BY_TOTAL :
					    trigger_kind(changes->trigger->kind)->off_cpu;
		changes->rows = g_ptr_array_new_with_free_func(change_free);
		add_side(changes, index, new, NEW);
		add_side(changes, index, old, OLD);
		g_ptr_array_sort(changes->rows, larger_first);
		if (changes->rows->len)
			g_ptr_array_add(tables, changes);
		else
			changes_free(changes);
	}
	return tables;
}
