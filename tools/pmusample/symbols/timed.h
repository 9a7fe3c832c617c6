/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of code that comes and goes, so that an address can have had several. */
#ifndef SYMBOLS_TIMED_H
#define SYMBOLS_TIMED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The code appeared between @after and @by, in a program that ran from @from to @until. */
struct code_times {
	uint64_t after, by;
	uint64_t from, until;
};

/**
 * struct timed_symbol - one function, or for the kernel one event
 * @start: its first address
 * @end: the address after its last
 * @times: when
 * @name: NULL for the load of a kernel module
 * @module: for the kernel
 * @lines: for a JIT, the first of its FACT_CODE_LINEs, if it has any
 * @order: a later one has a greater number
 * @losses: for the kernel, how often lifecycle records had been lost before it
 * @gone: for the kernel, the code went at that time, instead of coming
 * @stored: it is in the trailer that is being written
 * @reach: the greatest @end of this one and all that start before it
 */
struct timed_symbol {
	uint64_t start, end;
	struct code_times times;
	const char *name, *module;
	const void *lines;
	uint32_t order;
	uint32_t losses;
	bool gone, stored;
	uint64_t reach;
};

/* Start it as all zero. */
struct timed {
	struct timed_symbol *items;
	size_t count;
	bool sorted;
};

/* The result is valid until the next call for this set. */
struct timed_symbol *timed_add(struct timed *timed, const struct timed_symbol *symbol);
void timed_free(struct timed *timed);

/* Each that holds @address, in no order: give the last result, or NULL for the first. */
struct timed_symbol *timed_next(struct timed *timed, uint64_t address, struct timed_symbol *last);

#define for_each_timed(symbol, timed, address) \
	for (struct timed_symbol *(symbol) = NULL; ((symbol) = timed_next(timed, address, symbol));)

/*
 * The JIT function that was at @address at @time; NULL if there was none, or it could
 * have been one of several. *@until is lowered to when the answer may change.
 */
const struct timed_symbol *timed_find(struct timed *timed, uint64_t address, uint64_t time,
				      uint64_t *until);

#endif
