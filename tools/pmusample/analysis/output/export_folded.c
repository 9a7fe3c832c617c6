// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "analysis/output/export.h"
#include "analysis/profile/calltree.h"
#include "util/text.h"

/* Some viewers allocate a sample for each unit of a count, so the total must stay small. */
#define MAX_TOTAL	1000000
/* A report shows shares in steps of 0.01%. */
#define SHARE_STEPS	10000

struct folding {
	const struct export *export;
	uint64_t unit;
	uint64_t carry;
};

static void append_name(GString *path, const char *name)
{
	g_autofree char *text = g_strdelimit(text_escape(name), ";", ':');
	char *space = strrchr(text, ' ');

	/* flamegraph.pl would take a last word that is a number for a second count. */
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	if (!path->len && strchr("# ", text[0]))
		g_string_append_c(path, '_');
	g_string_append(path, text);
}

static uint64_t amount(const struct export *export, const struct calltree_node *node)
{
	return export->weight == EXPORT_SAMPLES ? node->samples : node->weight;
}

/* The amount of the stack that ends at @node. */
static uint64_t own_amount(const struct export *export, const struct calltree_node *node)
{
	uint64_t own = amount(export, node);

	for (const GSList *child = node->children; child; child = child->next)
		own -= amount(export, child->data);
	return own;
}

static uint64_t stacks_lighter_than(const struct export *export, const struct calltree_node *node,
				    uint64_t unit)
{
	uint64_t own = own_amount(export, node), count = own && own < unit;

	for (const GSList *child = node->children; child; child = child->next)
		count += stacks_lighter_than(export, child->data, unit);
	return count;
}

/*
 * A power of ten that keeps the total small. Every stack counts at least 1, so
 * the unit is lowered again if that would show in the shares.
 */
static uint64_t choose_unit(const struct export *export, const struct calltree_node *root)
{
	uint64_t unit = 1;

	while (root->weight / unit > MAX_TOTAL)
		unit *= 10;
	while (unit > 1 && stacks_lighter_than(export, root, unit) > root->weight / unit / SHARE_STEPS)
		unit /= 10;
	return unit;
}

/* Each line's rounding error is carried into the next, so that errors do not add up. */
static uint64_t next_count(struct folding *folding, uint64_t weight)
{
	uint64_t sum = folding->carry + weight;

	folding->carry = sum % folding->unit;
	return MAX(sum / folding->unit, 1);
}

static void print_children(struct folding *folding, const struct calltree_node *parent,
			   GString *path)
{
	size_t length = path->len;

	for (const GSList *link = parent->children; link; link = link->next) {
		const struct calltree_node *node = link->data;
		uint64_t own = own_amount(folding->export, node);

		append_name(g_string_truncate(path, length), node->name);
		if (own)
			fprintf(folding->export->out, "%s %" PRIu64 "\n", path->str,
				next_count(folding, own));
		print_children(folding, node, g_string_append_c(path, ';'));
	}
}

void export_folded(struct export *export)
{
	struct calltree *tree = calltree_of_stacks(export->profile, 1U << export->trigger);
	const struct calltree_node *root = calltree_by_name(tree);
	g_autoptr(GString) path = g_string_new(NULL);

	export->unit = export->weight == EXPORT_SCALED ? choose_unit(export, root) : 1;
	print_children(&(struct folding){ export, export->unit, export->unit / 2 }, root, path);
	calltree_free(tree);
}
