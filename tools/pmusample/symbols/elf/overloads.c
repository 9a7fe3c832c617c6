// SPDX-License-Identifier: GPL-2.0-only
/* Overloads share the start of their mangled names, so sorting puts them close together. */
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/job.h"

#define MAX_NEIGHBOURS 64

static bool is_mangled(const char *name)
{
	return name && !strncmp(name, "_Z", 2);
}

/* "static" and a method's "const" come before the name. */
static const char *sort_key(const char *name)
{
	return name + 2 + strspn(name + 2, "LNKVRO");
}

static int compare(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;

	return strcmp(sort_key(a), sort_key(b)) ?: strcmp(a, b);
}

static void make_index(struct overloads *overloads, const struct ranges *symbols)
{
	overloads->sorted = must(calloc(symbols->count + 1, sizeof(*overloads->sorted)));
	for (size_t i = 0; i < symbols->count; i++)
		if (is_mangled(symbols->items[i].name))
			overloads->sorted[overloads->count++] = symbols->items[i].name;
	qsort(overloads->sorted, overloads->count, sizeof(*overloads->sorted), compare);
}

struct forms {
	char brief[MAX_NAME], full[MAX_NAME];
};

/* A part that the compiler has split off, such as f.cold, is no overload. */
static bool find_forms(const char *name, struct forms *forms)
{
	char *clone;

	if (!demangle(name, false, forms->brief, sizeof(forms->brief)) ||
	    !demangle(name, true, forms->full, sizeof(forms->full)))
		return false;
	clone = strstr(forms->full, " [clone ");
	if (clone)
		*clone = 0;
	return true;
}

static bool has_rival(const struct overloads *overloads, size_t index, int step,
		      const struct forms *own)
{
	struct forms other;

	for (int i = 0; i < MAX_NEIGHBOURS && (index += step) < overloads->count; i++) {
		if (!find_forms(overloads->sorted[index], &other))
			continue;
		/* Templates of the same name can lie between two overloads. */
		if (strncmp(other.brief, own->brief, strlen(own->brief)) != 0)
			return false;
		if (!strcmp(other.brief, own->brief) && strcmp(other.full, own->full) != 0)
			return true;
	}
	return false;
}

bool overloads_include(struct overloads *overloads, struct ranges *symbols, uint64_t position)
{
	const struct range *symbol = ranges_find(symbols, position);
	const char **found;
	struct forms own;

	if (!symbol || !is_mangled(symbol->name) || !find_forms(symbol->name, &own))
		return false;
	if (!overloads->sorted)
		make_index(overloads, symbols);
	found = bsearch(&symbol->name, overloads->sorted, overloads->count, sizeof(*found), compare);
	return found && (has_rival(overloads, found - overloads->sorted, 1, &own) ||
			 has_rival(overloads, found - overloads->sorted, -1, &own));
}
