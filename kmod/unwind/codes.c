// SPDX-License-Identifier: GPL-2.0-only
/* See codes.h. */

#include <linux/string.h>

#include "unwind/codes.h"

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

/* Copy a record, of %PMS_MAX_CODE_RECORD bytes at most. Returns its length; 0 if it has been overwritten. */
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
