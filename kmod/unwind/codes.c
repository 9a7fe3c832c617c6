// SPDX-License-Identifier: GPL-2.0-only
/* See codes.h. */

#include <linux/string.h>

#include "base/clock.h"
#include "unwind/codes.h"

/* A user's rate is about 1 MiB a second, and a second's worth can be saved up. */
#define NSEC_PER_BYTE	1000
#define MAX_CREDIT	NSEC_PER_SEC

/*
 * Room for a record, as from pms_arena_reserve(); or NULL. @user is a hash. The rate keeps one user
 * from overwriting the others' records before they are read. A race loses a charge, which is harmless.
 */
void *pms_codes_reserve(struct pms_codes *codes, u64 user, size_t size, u64 *position)
{
	u64 *paid_until = &codes->paid_until[user >> (64 - ilog2(PMS_CODE_QUOTAS))];
	s64 now = pms_now(), paid = max_t(s64, READ_ONCE(*paid_until), now - MAX_CREDIT);

	if (paid > now)
		return NULL;
	size = max_t(size_t, size, PMS_MIN_CODE_RECORD);
	WRITE_ONCE(*paid_until, paid + size * NSEC_PER_BYTE);
	return pms_arena_reserve(&codes->arena, size, position);
}

/* The record at @position must have been committed. It replaces the oldest of its set. */
void pms_codes_remember(struct pms_codes *codes, u64 hash, u64 position)
{
	struct pms_hint *set = pms_codes_set(codes, hash), *oldest = set, *way;
	u64 value;

	for (way = set; way < set + PMS_CODE_WAYS; way++) {
		if (pms_hint_get(way, hash, &value) || !READ_ONCE(way->check)) {
			oldest = way;
			break;
		}
		if (value < READ_ONCE(oldest->value))
			oldest = way;
	}
	pms_hint_set(oldest, hash, position);
}

/*
 * Copy a record, of %PMS_MAX_CODE_RECORD bytes at most. Returns its length; 0 if it has been
 * overwritten.
 */
size_t pms_codes_copy(const struct pms_codes *codes, u32 id, void *to)
{
	u64 head = atomic64_read(&codes->arena.head);
	u64 position = head - 8ULL * (u32)(pms_code_id(head) - id);
	const struct pmusample_code_record *record = pms_arena_at(&codes->arena, position);
	size_t length;

	if (pms_arena_margin(&codes->arena, position) < 0)
		return 0;
	length = READ_ONCE(record->record.length);
	if (length < sizeof(*record) || length % 8 || length > PMS_MAX_CODE_RECORD ||
	    length > pms_arena_reach(&codes->arena, position))
		return 0;
	/* A writer may be overwriting it. */
	data_race(memcpy(to, pms_arena_at(&codes->arena, position), length));
	record = to;
	return pms_arena_margin(&codes->arena, position) >= 0 && record->record.length == length &&
	       record->record.type == PMUSAMPLE_RECORD_CODE && record->id == id ? length : 0;
}

struct pms_codes *pms_codes_alloc(struct pms_memory *memory)
{
	struct pms_codes *codes = pms_alloc(memory, sizeof(*codes));

	if (codes && !pms_arena_alloc(&codes->arena, memory, PMS_CODES_SIZE))
		return codes;
	pms_free(codes);
	return NULL;
}

void pms_codes_free(struct pms_codes *codes)
{
	if (codes)
		pms_arena_free(&codes->arena);
	pms_free(codes);
}
