// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/profile/calltree.h"
#include "format/triggers.h"

/* Names are kept once in @names, so that they compare as pointers. */
struct calltree {
	struct calltree_node root;
	GHashTable *nodes;
	GStringChunk *names;
	GHashTable *labels;	/* by function */
	/* How entries are being counted. */
	enum side side;
	double scale;
};

static guint node_hash(gconstpointer key)
{
	const struct calltree_node *node = key;

	return cells_hash(&(struct cell){ node->parent, (uintptr_t)node->name }, 1);
}

static gboolean node_equal(gconstpointer left, gconstpointer right)
{
	const struct calltree_node *a = left, *b = right;

	return a->parent == b->parent && a->name == b->name;
}

static void node_free(gpointer data)
{
	struct calltree_node *node = data;

	g_slist_free(node->children);
	g_free(node);
}

static const char *keep_name(struct calltree *tree, const char *name)
{
	return g_string_chunk_insert_const(tree->names, name);
}

static struct calltree *calltree_new(const char *root_name)
{
	struct calltree *tree = g_new0(struct calltree, 1);

	tree->nodes = g_hash_table_new_full(node_hash, node_equal, node_free, NULL);
	tree->names = g_string_chunk_new(4096);
	tree->labels = g_hash_table_new(NULL, NULL);
	tree->root.name = keep_name(tree, root_name);
	return tree;
}

void calltree_free(struct calltree *tree)
{
	g_slist_free(tree->root.children);
	g_hash_table_unref(tree->nodes);
	g_hash_table_unref(tree->labels);
	g_string_chunk_free(tree->names);
	g_free(tree);
}

static const char *label_of(struct calltree *tree, const struct trace_frame *frame)
{
	const char *label = g_hash_table_lookup(tree->labels, frame->function);

	if (!label) {
		g_autofree char *text = function_label(frame->function);

		label = keep_name(tree, text);
		g_hash_table_insert(tree->labels, (gpointer)frame->function, (gpointer)label);
	}
	return label;
}

static struct calltree_node *count(const struct calltree *tree, struct calltree_node *node,
				   const struct profile_entry *entry)
{
	node->sides[tree->side].weight += tree->scale * (double)entry->weight;
	node->sides[tree->side].variance += tree->scale * tree->scale * entry->squares;
	node->samples += entry->samples;
	node->weight += entry->weight;
	return node;
}

static struct calltree_node *step(struct calltree *tree, struct calltree_node *parent,
				  const struct profile_entry *entry, const char *name,
				  enum calltree_kind kind)
{
	struct calltree_node key = { .name = name, .parent = parent, .kind = kind };
	struct calltree_node *node = g_hash_table_lookup(tree->nodes, &key);

	if (!node) {
		node = g_memdup2(&key, sizeof(key));
		g_hash_table_add(tree->nodes, node);
		parent->children = g_slist_prepend(parent->children, node);
	}
	return count(tree, node, entry);
}

static enum calltree_kind kind_of(const struct profile_entry *entry, const struct trace_function *function)
{
	if (entry->activity == ACTIVITY_IDLE)
		return CALLTREE_IDLE;
	if (entry->activity != ACTIVITY_RUNNING)
		return entry->activity == ACTIVITY_RUNNABLE ? CALLTREE_RUNNABLE : CALLTREE_BLOCKED;
	if (function && function->language)
		return CALLTREE_INTERPRETED;
	return function && function->file->kernel ? CALLTREE_KERNEL : CALLTREE_USER;
}

/* Follow the entry's frames from @first to either end of its stack. */
static void follow(struct calltree *tree, struct calltree_node *node,
		   const struct profile_entry *entry, int first, int direction)
{
	for (int i = first; i >= 0 && i < (int)entry->stack->count; i += direction) {
		const struct trace_frame *frame = entry->stack->frames[i];

		node = step(tree, node, entry, label_of(tree, frame), kind_of(entry, frame->function));
	}
}

static void add_stack(struct calltree *tree, const struct profile *profile,
		      const struct profile_entry *entry)
{
	struct calltree_node *node = count(tree, &tree->root, entry);

	if (column_list_find(&profile->columns, COLUMN_COMM) >= 0) {
		const char *comm = profile_cell(profile, entry, COLUMN_COMM).object;

		node = step(tree, node, entry, keep_name(tree, thread_label(comm)), CALLTREE_GROUP);
	}
	if (trigger_kind(profile_trigger(profile, entry->trigger)->kind)->passes) {
		g_autofree char *name = g_strdup_printf("[%s]", activity_names[entry->activity]);

		node = step(tree, node, entry, keep_name(tree, name), kind_of(entry, NULL));
	}
	if (entry->rootless)
		node = step(tree, node, entry, keep_name(tree, "[cut]"), CALLTREE_GROUP);
	follow(tree, node, entry, (int)entry->stack->count - 1, -1);
}

static struct calltree *add_stacks(struct calltree *tree, const struct profile *profile, uint32_t triggers)
{
	for (unsigned int i = 0; i < profile->entries->len; i++) {
		const struct profile_entry *entry = profile->entries->pdata[i];

		if (triggers >> entry->trigger & 1)
			add_stack(tree, profile, entry);
	}
	return tree;
}

struct calltree *calltree_of_stacks(const struct profile *profile, uint32_t triggers)
{
	return add_stacks(calltree_new("all"), profile, triggers);
}

static void make_room(struct calltree_node *node)
{
	double old = node->sides[OLD].weight, new = node->sides[NEW].weight;

	node->weight = 0;
	for (const GSList *link = node->children; link; link = link->next) {
		struct calltree_node *child = link->data;

		make_room(child);
		node->weight += child->weight;
		old -= child->sides[OLD].weight;
		new -= child->sides[NEW].weight;
	}
	node->weight += (uint64_t)CLAMP(MAX(old, new) + 0.5, 0, 0x1p62);
}

struct calltree *calltree_of_changes(const struct comparison *comparison, unsigned int trigger)
{
	struct calltree *tree = calltree_new("all");

	for (tree->side = OLD; tree->side < SIDES; tree->side++) {
		tree->scale = tree->side == OLD ? comparison->scale : 1;
		add_stacks(tree, comparison->profiles[tree->side],
			   1U << (tree->side == OLD ? comparison->partners[trigger] : trigger));
	}
	make_room(&tree->root);
	return tree;
}

static struct calltree *from_function(const struct profile *profile, uint32_t triggers,
				      const char *label, int direction)
{
	struct calltree *tree = calltree_new(label);

	for (unsigned int e = 0; e < profile->entries->len; e++) {
		const struct profile_entry *entry = profile->entries->pdata[e];
		int frames = entry->stack->count;

		if (!(triggers >> entry->trigger & 1))
			continue;
		for (int i = direction > 0 ? 0 : frames - 1; i >= 0 && i < frames; i += direction) {
			if (label_of(tree, entry->stack->frames[i]) == tree->root.name) {
				follow(tree, count(tree, &tree->root, entry), entry, i + direction,
				       direction);
				break;
			}
		}
	}
	return tree;
}

struct calltree *calltree_of_callees(const struct profile *profile, uint32_t triggers,
				     const char *label)
{
	return from_function(profile, triggers, label, -1);
}

struct calltree *calltree_of_callers(const struct profile *profile, uint32_t triggers,
				     const char *label)
{
	return from_function(profile, triggers, label, 1);
}

static gint compare_names(gconstpointer left, gconstpointer right)
{
	const struct calltree_node *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static gint compare_weights(gconstpointer left, gconstpointer right)
{
	const struct calltree_node *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return compare_names(a, b);
}

static struct calltree_node *sort_children(struct calltree_node *node, GCompareFunc compare)
{
	node->children = g_slist_sort(node->children, compare);
	for (GSList *child = node->children; child; child = child->next)
		sort_children(child->data, compare);
	return node;
}

const struct calltree_node *calltree_by_name(struct calltree *tree)
{
	return sort_children(&tree->root, compare_names);
}

const struct calltree_node *calltree_by_weight(struct calltree *tree)
{
	return sort_children(&tree->root, compare_weights);
}
