/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The CODE records of interpreted functions. A walk that meets a new function writes its record
 * here, and its frames hold only the record's id. A stream sends the record before the first
 * sample that needs it, so that rotation, loss and a flight recorder's overwriting cost no name.
 * Context: any.
 */
#ifndef PMS_CODES_H
#define PMS_CODES_H

#include <linux/sizes.h>

#include "ring/arena.h"
#include "uapi/pmusample.h"

#define PMS_CODES_SIZE		SZ_8M
/* The least and the most room that a record takes. */
#define PMS_MIN_CODE_RECORD	64
#define PMS_MAX_CODE_RECORD	SZ_64K
#define PMS_CODE_SETS		8192
#define PMS_CODE_WAYS		4
#define PMS_THREAD_HINTS	4096
#define PMS_CODE_QUOTAS		256

/* A value under a hash. @check is the two xored, so that a torn entry matches nothing. */
struct pms_hint {
	u64 check, value;
};

/**
 * struct pms_codes - a run's, from its first interpreter on
 * @arena: the records
 * @known: by a hash of a function, the position of its record. It may be under several
 * @threads: by a hash of a thread, where its interpreter's state was last found
 * @paid_until: by a hash of a user, when the records that it has made will be within its rate
 */
struct pms_codes {
	struct pms_arena arena;
	struct pms_hint known[PMS_CODE_SETS][PMS_CODE_WAYS];
	struct pms_hint threads[PMS_THREAD_HINTS];
	u64 paid_until[PMS_CODE_QUOTAS];
};

static __always_inline bool pms_hint_get(const struct pms_hint *hint, u64 hash, u64 *value)
{
	*value = READ_ONCE(hint->value);
	return (READ_ONCE(hint->check) ^ *value) == hash;
}

static __always_inline void pms_hint_set(struct pms_hint *hint, u64 hash, u64 value)
{
	WRITE_ONCE(hint->value, value);
	WRITE_ONCE(hint->check, hash ^ value);
}

/* An id is never 0: no record fits at the position that would give it. */
static __always_inline u32 pms_code_id(u64 position)
{
	return position / 8 + 1;
}

/* The oldest position worth using. A record is written anew long before it is overwritten. */
static inline s64 pms_codes_oldest(const struct pms_codes *codes)
{
	return max(atomic64_read(&codes->arena.head) - PMS_CODES_SIZE / 2,
		   atomic64_read(&codes->arena.spoiled_below));
}

/* A hash's upper bits are its best. */
static __always_inline struct pms_hint *pms_codes_set(struct pms_codes *codes, u64 hash)
{
	return codes->known[hash >> (64 - ilog2(PMS_CODE_SETS))];
}

static __always_inline bool pms_codes_find(struct pms_codes *codes, u64 hash, s64 oldest, u64 *position)
{
	const struct pms_hint *way = pms_codes_set(codes, hash), *end = way + PMS_CODE_WAYS;

	do {
		if (pms_hint_get(way, hash, position))
			return (s64)*position >= oldest;
	} while (++way < end);
	return false;
}

void *pms_codes_reserve(struct pms_codes *codes, u64 user, size_t size, u64 *position);
void pms_codes_remember(struct pms_codes *codes, u64 hash, u64 position);
size_t pms_codes_copy(const struct pms_codes *codes, u32 id, void *to);

/* Context: may sleep. */
struct pms_codes *pms_codes_alloc(struct pms_memory *memory);
void pms_codes_free(struct pms_codes *codes);

#endif /* PMS_CODES_H */
