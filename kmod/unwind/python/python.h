/* SPDX-License-Identifier: GPL-2.0-only */
/* CPython. All that differs between its versions is in &struct pmusample_python. */
#ifndef PMS_PYTHON_H
#define PMS_PYTHON_H

#include "unwind/language.h"

/* These are part of its stable ABI. A string's length is where other objects have their size. */
#define PY_OBJECT_TYPE	8
#define PY_OBJECT_SIZE	16

/* Bits of a string's state, above the two that say whether it is interned. */
#define PY_STRING_WIDTH(state)	((state) >> 2 & 7)
#define PY_STRING_COMPACT	BIT(5)
#define PY_STRING_ASCII		BIT(6)

static __always_inline u64 pms_python_characters(const struct pmusample_python *layout, u64 string,
						 u64 state)
{
	return string + (state & PY_STRING_ASCII ? layout->ascii_data : layout->compact_data);
}

/* A field of less than 8 bytes at @offset, in the low bits, from the aligned word that holds it. */
static __always_inline u64 pms_python_part(u64 word, unsigned int offset)
{
	return word >> (offset % 8 * 8);
}

int pms_python_describe(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
			u64 code, u64 *position);

#endif /* PMS_PYTHON_H */
