// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "symbols/timed.h"
#include "util/pool.h"

/* No function is longer. One that claims to be would make every lookup behind it slow. */
#define MAX_LENGTH	(16 << 20)

struct timed_symbol *timed_add(struct timed *timed, const struct timed_symbol *symbol)
{
	timed->items = array_extend(timed->items, timed->count, sizeof(*symbol));
	timed->items[timed->count] = *symbol;
	if (symbol->name && symbol->end - symbol->start > MAX_LENGTH)
		timed->items[timed->count].end = symbol->start;
	timed->sorted = false;
	return &timed->items[timed->count++];
}

void timed_free(struct timed *timed)
{
	free(timed->items);
	*timed = (struct timed){};
}

static int by_start(const void *left, const void *right)
{
	const struct timed_symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static void sort(struct timed *timed)
{
	uint64_t reach = 0;

	if (timed->sorted || !timed->count)
		return;
	qsort(timed->items, timed->count, sizeof(*timed->items), by_start);
	for (size_t i = 0; i < timed->count; i++) {
		if (timed->items[i].end > reach)
			reach = timed->items[i].end;
		timed->items[i].reach = reach;
	}
	timed->sorted = true;
}

static size_t count_up_to(struct timed *timed, uint64_t address)
{
	size_t low = 0, high = timed->count;

	sort(timed);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (timed->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct timed_symbol *timed_next(struct timed *timed, uint64_t address, struct timed_symbol *last)
{
	size_t left = last ? (size_t)(last - timed->items) : count_up_to(timed, address);

	for (; left && timed->items[left - 1].reach > address; left--)
		if (timed->items[left - 1].end > address)
			return &timed->items[left - 1];
	return NULL;
}

static void lower(uint64_t *until, uint64_t time, uint64_t change)
{
	if (change > time && change < *until)
		*until = change;
}

static bool is_of_this_program(const struct timed_symbol *symbol, uint64_t time)
{
	return symbol->times.from <= time && time < symbol->times.until;
}

const struct timed_symbol *timed_find(struct timed *timed, uint64_t address, uint64_t time,
				      uint64_t *until)
{
	const struct timed_symbol *first = NULL, *latest = NULL;

	for_each_timed(symbol, timed, address) {
		lower(until, time, symbol->times.from);
		lower(until, time, symbol->times.until);
		if (!is_of_this_program(symbol, time))
			continue;
		lower(until, time, symbol->times.after);
		lower(until, time, symbol->times.by);
		if (!first || symbol->order < first->order)
			first = symbol;
		if (symbol->times.by <= time && (!latest || symbol->order > latest->order))
			latest = symbol;
	}
	/* A JIT may list its code late, even only when it exits. */
	latest = latest ?: first;
	if (!latest)
		return NULL;
	for_each_timed(symbol, timed, address)
		if (symbol->order > latest->order && symbol->times.after <= time &&
		    is_of_this_program(symbol, time) && strcmp(symbol->name, latest->name) != 0)
			return NULL;
	return latest;
}
