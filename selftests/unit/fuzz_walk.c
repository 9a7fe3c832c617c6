// SPDX-License-Identifier: GPL-2.0-only
/* The module's check of a table, and its walk by that table over a stack made of the same bytes. */
#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

typedef uint64_t u64;
typedef uint32_t u32;
typedef uint16_t u16;
typedef uint8_t u8;

#include "../../kmod/unwind/step.c" /* NOLINT(bugprone-suspicious-include) */

#define STACK	0x10000

static const uint8_t *stack;
static size_t stack_size;

static bool read_stack(const struct pms_frame *frame, u64 address, u64 *value)
{
	assert(address % 8 == 0);
	if (address - STACK >= stack_size / 8 * 8)
		return false;
	memcpy(value, stack + (address - STACK), sizeof(*value));
	return true;
}

/* Only a signal, or a switch of stacks that the rule announces, may lead inward. */
static void walk(const struct pms_rows *rows, enum pms_abi abi)
{
	struct pms_frame frame = { .code_mask = ~0ULL, .read = read_stack, .abi = abi };

	for (size_t i = 0; i < PMS_FRAME_REGS; i++)
		frame.regs[i] = STACK + 8 * (i % 4);
	pms_frame_begin(&frame);
	for (int depth = 0; depth < 64; depth++) {
		const struct pmusample_rule *rule = pms_rows_find(rows, (frame.pc - 1) % 256);
		u64 sp = frame.sp;

		if (!pms_frame_step(&frame, rule)) {
			assert(!frame.guessed || frame.end != PMUSAMPLE_STACK_END);
			break;
		}
		assert(frame.sp >= sp || rule->kind == PMUSAMPLE_RULE_SIGNAL ||
		       (rule->kind >= PMUSAMPLE_RULE_FRAME && rule->addend));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pms_rows rows = { .rule_count = size ? *data % 4 + 1 : 1, .count = size ? *data / 4 % 8 : 0 };
	size_t table_size = PMUSAMPLE_TABLE_SIZE(rows.rule_count, rows.count);
	void *table;

	if (size < 1 + table_size)
		return 0;
	table = memcpy(malloc(table_size), data + 1, table_size);
	stack = data + 1 + table_size;
	stack_size = size - 1 - table_size;
	if (pms_rows_init(&rows, table))
		for (enum pms_abi abi = PMS_ABI_X86; abi <= PMS_ABI_POWER; abi++)
			walk(&rows, abi);
	free(table);
	return 0;
}
