/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Quantities as people type and read them. A parser returns 0, or a negative
 * errno with error_text(). It takes a fraction, an exponent, spaces around the
 * number, and units in any case.
 */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include <stdint.h>

/* 4000, 4k, 1.5M, 2G, 1e6 or 0x10. */
int parse_count(const char *text, uint64_t *count);
/* A count, which may end in Hz. */
int parse_frequency(const char *text, uint64_t *hertz);
/* 512K, 1MiB or 8192B, in powers of two. The unit is required. */
int parse_size(const char *text, uint64_t *bytes);
/* 10ms, 1.5s or 2m. A bare number is in units of @bare ns; with 0 it is refused. */
int parse_duration(const char *text, uint64_t bare, uint64_t *ns);

/*
 * Cut the next item, with no spaces around it, from a list separated by commas.
 * Empty items are passed over. Returns NULL at the end.
 */
char *list_next(char **list);

/* Returned by value, so that a call can be an argument: format_size(n).text. */
struct quantity {
	char text[32];
};

struct quantity format_count(uint64_t count);	/* 1,234,567 */
struct quantity format_times(uint64_t count);	/* once, 1,234 times */
struct quantity format_size(uint64_t bytes);	/* 1.5 MiB */
struct quantity format_duration(uint64_t ns);	/* 12.3 ms */

#endif
