// SPDX-License-Identifier: GPL-2.0-only
/* Linkers' stubs are made of a handful of instructions, so their rows come from the code itself. */
#include <elf.h>
#include <string.h>

#include "unwind/cfi/rows.h"
#include "util/util.h"

#define ARM64_PLT_HEADER	32
#define ARM64_PLT_PUSH		"\xf0\x7b\xbf\xa9"	/* stp x16, x30, [sp, #-16]! */
#define ARM64_PUSH		"\xfd\x7b\xbf\xa9"	/* stp x29, x30, [sp, #-16]! */
#define ARM64_POP		"\xfd\x7b\xc1\xa8"	/* ldp x29, x30, [sp], #16 */

#define JUMPS	(-1)

/* It begins with @opcode, and pushes so many bytes or JUMPS. */
static const struct instruction {
	const char *opcode;
	unsigned int length;
	int pushes;
} plt_instructions[] = {
	{ "\xf3\x0f\x1e\xfa", 4, 0 },	/* endbr64 */
	{ "\x68", 5, 8 },		/* push $index */
	{ "\xff\x35", 6, 8 },		/* push the link map */
	{ "\x41\x53", 2, 8 },		/* push %r11 */
	{ "\x41\xbb", 6, 0 },		/* mov $index, %r11d */
	{ "\xff\x25", 6, JUMPS },
	{ "\xe9", 5, JUMPS },
};

static bool is_at(const uint8_t *code, uint64_t left, const char *bytes)
{
	return strlen(bytes) <= left && !memcmp(code, bytes, strlen(bytes));
}

static void add_x86_plt(struct unwind_table *table, uint64_t start, uint64_t end, const uint8_t *code,
			bool has_header)
{
	struct pmusample_rule rule = unwind_entry_rule(EM_X86_64);

	/* A stub has pushed its index before it jumps to the header, unless the header does that. */
	if (has_header && is_at(code, end - start, "\xff\x35"))
		rule.cfa += 8;
	for (uint64_t at = start; at < end;) {
		struct instruction found = { .length = 1 };

		unwind_table_add(table, at, &rule);
		for (size_t i = 0; i < ARRAY_SIZE(plt_instructions); i++)
			if (code[at - start] == (uint8_t)*plt_instructions[i].opcode &&
			    is_at(code + (at - start), end - at, plt_instructions[i].opcode))
				found = plt_instructions[i];
		rule.cfa = found.pushes == JUMPS ? 8 : rule.cfa + found.pushes;
		at += found.length;
	}
}

void stubs_add_plt(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		   const uint8_t *code, bool has_header)
{
	struct pmusample_rule rule = unwind_entry_rule(machine);

	if (machine == EM_X86_64) {
		add_x86_plt(table, start, end, code, has_header);
		return;
	}
	unwind_table_add(table, start, &rule);
	for (uint64_t at = 0; has_header && at < 8 && end - start > ARM64_PLT_HEADER; at += 4) {
		if (is_at(code + at, 4, ARM64_PLT_PUSH)) {
			unwind_table_add(table, start + at + 4, &(struct pmusample_rule){ .cfa = 16, .ra = -8 });
			unwind_table_add(table, start + ARM64_PLT_HEADER, &rule);
		}
	}
}

/* _init and _fini are pieced together from the C library's crti.o and crtn.o. */
void stubs_add_init(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		    const uint8_t *code)
{
	bool x86 = machine == EM_X86_64;
	const struct pmusample_rule outside = unwind_entry_rule(machine);
	const struct pmusample_rule inside = { .cfa = 16, .ra = -8, .fp = x86 ? 0 : -16 };

	unwind_table_add(table, start, &outside);
	for (uint64_t at = start; at + 4 < end; at++) {
		if (is_at(code + (at - start), 4, x86 ? "\x48\x83\xec\x08" : ARM64_PUSH))
			unwind_table_add(table, at + 4, &inside);
		if (is_at(code + (at - start), 4, x86 ? "\x48\x83\xc4\x08" : ARM64_POP))
			unwind_table_add(table, at + 4, &outside);
	}
}
