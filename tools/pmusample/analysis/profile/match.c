// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file is known by its base name. One that only the old profile has is taken for the one that
 * only the new has, and shares its build id or most of its functions. A function is known by its
 * file and its name.
 */
#include <string.h>

#include "analysis/profile/match.h"
#include "util/table.h"

/* What a compiler adds to the name of a copy or a part of a function, and changes from build to build. */
#define CLONE_SUFFIX "((\\.(constprop|isra|part|cold|lto_priv|llvm|localalias|__uniq)(\\.\\d+)?)+| \\[clone .*)$"

/* All files of one base name. Strings are GLib's interned ones. */
struct namesakes {
	struct trace_file file;
	bool on[SIDES];
	GHashTable *signs;		/* the names of its functions, and its build ids */
	struct namesakes *renamed_to;
	bool has_old_name;
};

struct match {
	GRegex *clone_suffix;
	GHashTable *namesakes;		/* by their base name */
	GHashTable *builds[SIDES];	/* sets of build ids */
	GHashTable *frames, *stacks;	/* by the originals */
	GHashTable *comms;		/* the new names of threads that are called as their program */
	struct table functions;
	struct pool pool;
};

static const char *base_name(const char *path)
{
	const char *slash = path ? strrchr(path, '/') : NULL;

	return g_intern_string(slash ? slash + 1 : path);
}

static const char *plain_name(const struct match *match, const struct trace_function *function)
{
	g_autofree char *label = function_label(function);
	g_autofree char *plain = g_regex_replace_literal(match->clone_suffix, label, -1, 0, "", 0, NULL);

	return g_intern_string(function->language ? function->name : plain && *plain ? plain : label);
}

static void namesakes_free(gpointer data)
{
	g_hash_table_unref(((struct namesakes *)data)->signs);
	g_free(data);
}

static void survey_function(struct match *match, const struct trace_function *function, enum side side)
{
	const struct trace_file *file = function->file;
	const char *name = base_name(file->path), *build = g_intern_string(file->build_id);
	struct namesakes *namesakes = g_hash_table_lookup(match->namesakes, name);

	if (!namesakes) {
		namesakes = g_memdup2(&(struct namesakes){ .signs = g_hash_table_new(NULL, NULL) },
				      sizeof(*namesakes));
		g_hash_table_insert(match->namesakes, (gpointer)name, namesakes);
	}
	if (!namesakes->on[side])
		namesakes->file = *file;
	namesakes->on[side] = true;
	if (function->name)
		g_hash_table_add(namesakes->signs, (gpointer)plain_name(match, function));
	if (*build) {
		g_hash_table_add(namesakes->signs, (gpointer)build);
		g_hash_table_add(match->builds[side], (gpointer)build);
	}
}

static void survey(struct match *match, const struct profile *profile, enum side side)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; profile->stacks && i < profile->entries->len; i++) {
		const struct trace_stack *stack =
			((const struct profile_entry *)profile->entries->pdata[i])->stack;

		for (unsigned int depth = 0; depth < stack->count; depth++)
			if (g_hash_table_add(seen, (gpointer)stack->frames[depth]->function))
				survey_function(match, stack->frames[depth]->function, side);
	}
}

/* Every program has these, so they say nothing of which one it is. */
static bool is_common(const char *name)
{
	return !strcmp(name, "main") || !strcmp(name, "_start") || !strcmp(name, "<module>");
}

/* The share of the smaller one's functions that the other has too; 1 for the same build. */
static double likeness(const struct namesakes *old, const struct namesakes *new)
{
	unsigned int shared = 0, common = 0,
		     fewer = MIN(g_hash_table_size(old->signs) - !!*old->file.build_id,
				 g_hash_table_size(new->signs) - !!*new->file.build_id);
	GHashTableIter iterator;
	gpointer sign;

	if (*old->file.build_id && g_hash_table_contains(new->signs, g_intern_string(old->file.build_id)))
		return 1;
	g_hash_table_iter_init(&iterator, old->signs);
	while (g_hash_table_iter_next(&iterator, &sign, NULL))
		if (g_hash_table_contains(new->signs, sign))
			(*(is_common(sign) ? &common : &shared))++;
	return shared ? (double)shared / (fewer - common) : 0;
}

static const char *comm_of(const struct trace_file *file)
{
	return g_intern_string(strndupa(base_name(file->path), PMUSAMPLE_COMM_SIZE - 1));
}

static void find_new_name(gpointer name, gpointer data, gpointer context)
{
	struct namesakes *old = data, *new;
	struct match *match = context;
	GHashTableIter iterator;
	double best = 0.49;

	g_hash_table_iter_init(&iterator, match->namesakes);
	while (!old->on[NEW] && !old->file.kernel &&
	       g_hash_table_iter_next(&iterator, NULL, (gpointer *)&new)) {
		double share = new->on[OLD] || new->file.kernel ? 0 : likeness(old, new);

		if (share > best) {
			best = share;
			old->renamed_to = new;
		}
	}
	if (!old->renamed_to)
		return;
	old->renamed_to->has_old_name = true;
	g_hash_table_insert(match->comms, (gpointer)comm_of(&old->file),
				    (gpointer)comm_of(&old->renamed_to->file));
}

/*
 * Code with no name is known only by its offset, which holds for one build. Otherwise it counts as
 * one function.
 */
static const struct trace_function *shared_function(struct match *match,
						    const struct trace_function *function)
{
	const struct namesakes *namesakes = g_hash_table_lookup(match->namesakes,
								base_name(function->file->path));
	const struct trace_file *file = &(namesakes->renamed_to ?: namesakes)->file;
	const char *build = g_intern_string(function->file->build_id);
	bool one_sided = !namesakes->renamed_to && !namesakes->has_old_name &&
			 !(namesakes->on[OLD] && namesakes->on[NEW]);
	bool keeps_offset = function->label &&
			    (one_sided || (g_hash_table_contains(match->builds[OLD], build) &&
					   g_hash_table_contains(match->builds[NEW], build)));
	const char *name = function->name ? plain_name(match, function) : NULL;
	const uint64_t key[] = { (uintptr_t)file, (uintptr_t)name, keeps_offset ? function->start + 1 : 0 };
	struct trace_function *shared = table_obtain(&match->functions, &match->pool, key,
						     sizeof(key), sizeof(*shared));

	/* The new profile comes last, so its label stays. */
	*shared = (struct trace_function){ 0, name, file, keeps_offset ? function->label : NULL, function->start,
					   function->language };
	return shared;
}

static const struct trace_frame *shared_frame(struct match *match, const struct trace_frame *frame)
{
	struct trace_frame *shared = g_hash_table_lookup(match->frames, frame);

	if (!shared) {
		shared = pool_copy(&match->pool, frame, sizeof(*frame));
		shared->function = shared_function(match, frame->function);
		shared->source = base_name(frame->source);
		g_hash_table_insert(match->frames, (gpointer)frame, shared);
	}
	return shared;
}

static const struct trace_stack *shared_stack(struct match *match, const struct trace_stack *stack)
{
	struct trace_stack *shared = g_hash_table_lookup(match->stacks, stack);

	if (!shared) {
		shared = pool_copy(&match->pool, stack, sizeof(*stack) + stack->count * sizeof(void *));
		for (unsigned int i = 0; i < stack->count; i++)
			shared->frames[i] = shared_frame(match, stack->frames[i]);
		g_hash_table_insert(match->stacks, (gpointer)stack, shared);
	}
	return shared;
}

static void replace(struct match *match, struct profile *profile, enum side side)
{
	for (unsigned int i = 0; i < profile->entries->len; i++) {
		struct profile_entry *entry = profile->entries->pdata[i];

		if (entry->stack)
			entry->stack = shared_stack(match, entry->stack);
		for (unsigned int place = 0; side == OLD && place < entry->cell_count; place++) {
			enum column_id id = profile->columns.ids[place];
			const void **name = &entry->cells[place].object;

			if (id == COLUMN_COMM || id == COLUMN_PROCESS || id == COLUMN_GROUP)
				*name = g_hash_table_lookup(match->comms, g_intern_string(*name)) ?: *name;
		}
	}
}

struct match *match_profiles(struct profile *const profiles[SIDES])
{
	struct match *match = g_new0(struct match, 1);

	match->clone_suffix = g_regex_new(CLONE_SUFFIX, G_REGEX_RAW, 0, NULL);
	match->namesakes = g_hash_table_new_full(NULL, NULL, NULL, namesakes_free);
	match->frames = g_hash_table_new(NULL, NULL);
	match->stacks = g_hash_table_new(NULL, NULL);
	match->comms = g_hash_table_new(NULL, NULL);
	for (enum side side = OLD; side < SIDES; side++) {
		match->builds[side] = g_hash_table_new(NULL, NULL);
		survey(match, profiles[side], side);
	}
	g_hash_table_foreach(match->namesakes, find_new_name, match);
	for (enum side side = OLD; side < SIDES; side++)
		replace(match, profiles[side], side);
	return match;
}

void match_free(struct match *match)
{
	GHashTable *const tables[] = { match->namesakes, match->builds[OLD], match->builds[NEW],
				       match->frames,	 match->stacks,	     match->comms };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	g_regex_unref(match->clone_suffix);
	table_free(&match->functions);
	pool_free(&match->pool);
	g_free(match);
}
