/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ and Rust names. A thin build leaves them as they are. */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include "symbols/ranges.h"

#define STUB_SUFFIX	"@plt"

/* An index of a set of symbols, made on first use. Start it as all zero, and free @sorted. */
struct overloads {
	const char **sorted;
	size_t count;
};

#ifndef THIN

/* Without Rust's hashes. False for any other name, or one too long. */
bool demangle(const char *name, bool with_parameters, char *result, size_t size);
/* Whether another of @symbols differs only in its parameters from the one at @position. */
bool overloads_include(struct overloads *overloads, struct ranges *symbols, uint64_t position);

#else /* THIN */

static inline bool demangle(const char *name, bool with_parameters, char *result, size_t size)
{
	return false;
}

static inline bool overloads_include(struct overloads *overloads, struct ranges *symbols,
				     uint64_t position)
{
	return false;
}

#endif /* THIN */

#endif
