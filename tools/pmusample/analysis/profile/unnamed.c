// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/profile/unnamed.h"
#include "format/triggers.h"

/* All sleepers have the same leaf in the kernel, so for them it is the program's that matters. */
static const struct trace_function *leaf_of(const struct trace_stack *stack, bool off_cpu)
{
	const struct trace_function *leaf = stack->frames[0]->function;

	for (unsigned int i = 0; off_cpu && leaf->name && i < stack->count; i++)
		if (!stack->frames[i]->function->file->kernel)
			return stack->frames[i]->function;
	return leaf;
}

static guint hash_cause(gconstpointer key)
{
	return g_str_hash(((const struct trace_file *)key)->path);
}

static gboolean is_same_cause(gconstpointer left, gconstpointer right)
{
	const struct trace_file *a = left, *b = right;

	return g_str_equal(a->path, b->path) && !g_strcmp0(a->why_unnamed, b->why_unnamed);
}

static gint heavier_first(gconstpointer left, gconstpointer right)
{
	const struct unnamed_part *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

GArray *unnamed_parts(const struct ranking *ranking)
{
	g_autoptr(GHashTable) places = g_hash_table_new(hash_cause, is_same_cause);
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct unnamed_part));
	bool off_cpu = trigger_kind(ranking->trigger->kind)->off_cpu;
	const GPtrArray *entries = ranking->profile->entries;

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct profile_entry *entry = entries->pdata[i];
		const struct trace_function *leaf;
		gpointer place;

		if (!entry->stack || !(ranking->triggers >> entry->trigger & 1))
			continue;
		leaf = leaf_of(entry->stack, off_cpu);
		if (leaf->name)
			continue;
		if (!g_hash_table_lookup_extended(places, leaf->file, NULL, &place)) {
			place = GUINT_TO_POINTER(parts->len); /* NOLINT(performance-no-int-to-ptr) */
			g_hash_table_insert(places, (gpointer)leaf->file, place);
			g_array_append_val(parts, (struct unnamed_part){ leaf->file });
		}
		g_array_index(parts, struct unnamed_part, GPOINTER_TO_UINT(place)).weight += entry->weight;
	}
	g_array_sort(parts, heavier_first);
	return parts;
}
