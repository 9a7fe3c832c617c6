/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMS_MIX_H
#define PMS_MIX_H

#include <linux/bitops.h>
#include <linux/hash.h>

/* Add a word to a running hash. In a handler, siphash would cost as much as all the rest. */
static __always_inline u64 pms_mix(u64 hash, u64 word)
{
	return (rol64(hash, 29) ^ word) * GOLDEN_RATIO_64;
}

#endif /* PMS_MIX_H */
