// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/profile/deltas.h"
#include "analysis/profile/profile.h"
#include "format/triggers.h"

const char *const activity_names[ACTIVITIES] = { "running", "runnable", "blocked", "idle" };

static const unsigned int cut_ends[CUT_OTHER] = {
	PMUSAMPLE_STACK_DEPTH, PMUSAMPLE_STACK_FAULT, PMUSAMPLE_STACK_BAD_FRAME,
	TRACE_STACK_COPY, TRACE_STACK_NO_CFI, TRACE_STACK_NO_ROOT, PMUSAMPLE_STACK_NO_TABLE,
	PMUSAMPLE_STACK_UNVERIFIED, TRACE_STACK_NO_PYTHON,
};

const char *cut_name(enum cut cut)
{
	return cut == CUT_OTHER ? "other" : trace_stack_end_name(cut_ends[cut]);
}

static size_t entry_size(unsigned int cell_count)
{
	return sizeof(struct profile_entry) + cell_count * sizeof(struct cell);
}

static guint entry_hash(gconstpointer key)
{
	const struct profile_entry *entry = key;
	struct cell own = { entry->stack, entry->trigger * ACTIVITIES + entry->activity };

	return cells_hash(&own, 1) ^ cells_hash(entry->cells, entry->cell_count);
}

static gboolean entry_equal(gconstpointer left, gconstpointer right)
{
	const struct profile_entry *a = left, *b = right;

	return a->stack == b->stack && a->trigger == b->trigger && a->activity == b->activity &&
	       a->rootless == b->rootless && cells_equal(a->cells, b->cells, a->cell_count);
}

static void entry_free(gpointer data)
{
	struct profile_entry *entry = data;

	g_free(entry->counters);
	g_clear_pointer(&entry->threads, g_hash_table_unref);
	g_free(entry);
}

struct profile *profile_new(struct trace_reader *reader, const struct column_list *list,
			    bool stacks)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->reader = reader;
	profile->columns = *list;
	profile->stacks = stacks;
	profile->entries = g_ptr_array_new_with_free_func(entry_free);
	profile->index = g_hash_table_new(entry_hash, entry_equal);
	profile->probe = g_malloc0(entry_size(list->count));
	profile->probe->cell_count = list->count;
	profile->deltas = deltas_new();
	return profile;
}

void profile_free(struct profile *profile)
{
	deltas_free(profile->deltas);
	g_free(profile->probe);
	g_hash_table_unref(profile->index);
	g_ptr_array_unref(profile->entries);
	g_free(profile);
}

/* Count a sample in the entry whose key equals profile->probe, creating that if need be. */
static struct profile_entry *count_probe(struct profile *profile, uint64_t weight)
{
	struct profile_entry *entry = g_hash_table_lookup(profile->index, profile->probe);

	if (!entry) {
		entry = g_memdup2(profile->probe, entry_size(profile->columns.count));
		g_hash_table_add(profile->index, entry);
		g_ptr_array_add(profile->entries, entry);
	}
	entry->samples++;
	entry->weight += weight;
	entry->squares += (double)weight * (double)weight;
	return entry;
}

static void aim_probe(struct profile *profile, const struct trace_sample *sample)
{
	struct profile_entry *probe = profile->probe;

	probe->stack = profile->stacks ? trace_reader_stack_of(profile->reader, sample) : NULL;
	probe->rootless = profile->stacks && sample_is_rootless(sample);
	probe->trigger = sample->record.trigger;
	probe->activity = sample->record.state == TRACE_STATE_IDLE ?
			  ACTIVITY_IDLE : MIN(sample->record.state, ACTIVITY_BLOCKED);
	for (unsigned int i = 0; i < probe->cell_count; i++) {
		const struct column *column = &columns[profile->columns.ids[i]];

		if (column->of_sample)
			probe->cells[i] = column->of_sample(sample);
		else if (column == &columns[COLUMN_FIELD])
			probe->cells[i] = field_cell(sample, profile->columns.field);
	}
}

static void set_probe(struct profile *profile, enum column_id id, const void *object)
{
	profile->probe->cells[column_list_find(&profile->columns, id)].object = object;
}

static void add_branches(struct profile *profile, const struct trace_sample *sample)
{
	const struct pmusample_branches_section *branches = sample->sections.branches;
	struct trace_reader *reader = profile->reader;

	if (!branches || !(branches->section.valid & PMUSAMPLE_BRANCHES_HAS_ENTRIES))
		return;
	for (unsigned int i = 0; i < branches->section.count; i++) {
		const struct pmusample_branch *branch = &branches->entries[i];
		const struct trace_frame *from = trace_reader_resolve(reader, branch->from);

		set_probe(profile, COLUMN_FROM, from);
		set_probe(profile, COLUMN_FROM_FILE, from->function->file);
		set_probe(profile, COLUMN_TO, branch->flags & PMUSAMPLE_BRANCH_NO_TARGET ? NULL :
					      trace_reader_resolve(reader, branch->to));
		count_probe(profile, sample->record.period)->mispredicted +=
			!!(branch->flags & PMUSAMPLE_BRANCH_MISPREDICTED);
		if (branch->flags & (PMUSAMPLE_BRANCH_MISPREDICTED | PMUSAMPLE_BRANCH_PREDICTED))
			profile->totals[sample->record.trigger].predictions = true;
	}
}

static void count_cut(struct profile_totals *totals, const struct trace_sample *sample)
{
	unsigned int end = sample->kstack.end ?: sample->ustack.end, cut = 0;

	if (!sample->kstack.sampled && !sample->ustack.sampled)
		return;
	totals->walked++;
	if (!end)
		return;
	while (cut < CUT_OTHER && cut_ends[cut] != end)
		cut++;
	totals->cut[cut]++;
}

static void add_gains(struct profile_entry *entry, const uint64_t *gains, unsigned int count)
{
	if (!entry->counters)
		entry->counters = g_new0(uint64_t, PMUSAMPLE_MAX_COUNTERS);
	for (unsigned int i = 0; i < count; i++)
		entry->counters[i] += gains[i];
}

static struct profile_entry *add_sample(struct profile *profile, const struct trace_sample *sample,
					bool chosen)
{
	struct profile_totals *totals = &profile->totals[sample->record.trigger];
	uint64_t gains[PMUSAMPLE_MAX_COUNTERS], weight = sample->record.period;
	unsigned int counters = deltas_take(profile->deltas, sample, gains);
	struct profile_entry *entry;

	if (!chosen)
		return NULL;
	aim_probe(profile, sample);
	totals->samples++;
	totals->weight += weight;
	totals->activities[profile->probe->activity] += weight;
	count_cut(totals, sample);
	if (column_list_find(&profile->columns, COLUMN_FROM) >= 0) {
		add_branches(profile, sample);
		return NULL;
	}
	entry = count_probe(profile, weight);
	if (column_list_find(&profile->columns, COLUMN_GROUP) >= 0) {
		entry->threads = entry->threads ?: g_hash_table_new(NULL, NULL);
		g_hash_table_add(entry->threads, (gpointer)sample->thread);
	}
	if (counters) {
		add_gains(entry, gains, g_bit_storage(counters));
		totals->counters |= counters;
		totals->thread_counters = sample->sections.thread_counters;
	}
	return entry;
}

static void add_loss(struct profile *profile, const struct trace_event *event)
{
	const struct pmusample_lost_record *lost = (const void *)event->record;
	uint64_t run_start = trace_reader_config(profile->reader)->header.record.time;
	struct profile_gap gap = {
		.start = lost->since ? (int64_t)(lost->since - run_start) : event->time,
		.end = event->time,
		.count = lost->count,
		.trigger = lost->trigger,
		.reason = lost->reason,
	};

	if (lost->trigger > PMUSAMPLE_MAX_TRIGGERS)
		return;
	deltas_break(profile->deltas, lost->trigger);
	for (unsigned int i = 0; i < profile->gap_count; i++) {
		struct profile_gap *old = &profile->gaps[i];

		if (old->trigger == gap.trigger && old->reason == gap.reason &&
		    old->end >= gap.start) {
			old->start = MIN(old->start, gap.start);
			old->end = gap.end;
			old->count += gap.count;
			return;
		}
	}
	if (profile->gap_count < PROFILE_MAX_GAPS)
		profile->gaps[profile->gap_count++] = gap;
	else
		profile->lost_later += gap.count;
}

const struct profile_entry *profile_add(struct profile *profile, const struct trace_event *event,
					bool chosen)
{
	if (event->type == PMUSAMPLE_RECORD_SAMPLE)
		return add_sample(profile, event->sample, chosen);
	if (event->type == PMUSAMPLE_RECORD_LOST)
		add_loss(profile, event);
	else if (event->type == PMUSAMPLE_RECORD_THROTTLE)
		deltas_break(profile->deltas,
			     ((const struct pmusample_throttle_record *)event->record)->trigger);
	else if (event->type == PMUSAMPLE_RECORD_SUMMARY)
		deltas_break_all(profile->deltas);
	return NULL;
}

const struct profile_entry *profile_find(const struct profile *profile, unsigned int trigger,
					 enum activity activity, const struct cell *cells)
{
	profile->probe->trigger = trigger;
	profile->probe->activity = activity;
	memcpy(profile->probe->cells, cells, profile->columns.count * sizeof(*cells));
	return g_hash_table_lookup(profile->index, profile->probe);
}

const struct pmusample_trigger_record *profile_trigger(const struct profile *profile,
						       unsigned int id)
{
	return &trace_reader_config(profile->reader)->triggers[id];
}

struct cell profile_cell(const struct profile *profile, const struct profile_entry *entry,
			 enum column_id id)
{
	return entry->cells[column_list_find(&profile->columns, id)];
}

bool profile_shows_activity(const struct pmusample_trigger_record *trigger,
			    const struct profile_totals *totals, enum activity activity)
{
	if (trigger_kind(trigger->kind)->passes && activity != ACTIVITY_IDLE)
		return true;
	return totals->activities[ACTIVITY_IDLE] && totals->activities[activity];
}

uint64_t profile_cut_stacks(const struct profile_totals *totals)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < CUTS; i++)
		sum += totals->cut[i];
	return sum;
}
