// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/profile/columns.h"
#include "analysis/profile/selection.h"

static void follow_mark(struct selection *selection, uint64_t value)
{
	bool opens = selection->from.wanted && value == selection->from.value;
	bool closes = selection->to.wanted && value == selection->to.value;

	if (closes && (selection->open || !selection->from.wanted)) {
		selection->to.seen = true;
		selection->open = false;
	} else if (opens) {
		selection->from.seen = true;
		selection->open = true;
	}
}

static bool between_marks(const struct selection *selection)
{
	return selection->from.wanted ? selection->open : !selection->to.seen;
}

static bool has_bit(uint32_t set, unsigned int bit)
{
	return !set || (bit < 32 && set >> bit & 1);
}

static bool has_number(GHashTable *set, unsigned int number)
{
	return !set || g_hash_table_contains(set, GUINT_TO_POINTER(number));
}

static bool has_name(GHashTable *set, const char *name)
{
	return !set || (name && g_hash_table_contains(set, name));
}

bool selection_takes(struct selection *selection, const struct trace_event *event)
{
	const struct trace_sample *sample = event->sample;

	if (event->type == PMUSAMPLE_RECORD_MARK)
		follow_mark(selection, ((const struct pmusample_mark_record *)event->record)->value);
	return event->type == PMUSAMPLE_RECORD_SAMPLE &&
	       event->time >= selection->start && event->time < selection->end &&
	       between_marks(selection) &&
	       has_bit(selection->triggers, sample->record.trigger) &&
	       has_bit(selection->states, sample->record.state) &&
	       has_number(selection->pids, sample->record.pid) &&
	       has_number(selection->tids, sample->record.tid) &&
	       has_number(selection->cpus, sample_cpu(sample)) &&
	       (has_name(selection->comms, sample->comm) ||
		has_name(selection->comms, sample->process_comm));
}

void selection_share(struct selection *selection)
{
	GHashTable *const sets[] = { selection->pids, selection->tids, selection->cpus, selection->comms };

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
		if (sets[i])
			g_hash_table_ref(sets[i]);
}

void selection_clear(struct selection *selection)
{
	g_clear_pointer(&selection->pids, g_hash_table_unref);
	g_clear_pointer(&selection->tids, g_hash_table_unref);
	g_clear_pointer(&selection->cpus, g_hash_table_unref);
	g_clear_pointer(&selection->comms, g_hash_table_unref);
}
