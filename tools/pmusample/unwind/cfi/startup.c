// SPDX-License-Identifier: GPL-2.0-only
/*
 * The compiler adds a few small functions to every file, which run when it is loaded and unloaded:
 * frame_dummy, __do_global_dtors_aux and their helpers. On x86 and POWER nothing describes them,
 * so their rows come from following their instructions. Code is accepted only if each instruction
 * is known, and it leaves with the stack as it found it.
 */
#include <elf.h>
#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "unwind/cfi/rows.h"
#include "util/util.h"

#define POWER_LINK_SLOT	16
/* Less may be data, or a fragment of a function that has a frame. */
#define MIN_X86_SIZE	32

enum effect {
	UNKNOWN,
	PLAIN,
	OPENS,		/* a frame; the operand is its size */
	CLOSES,		/* likewise */
	SAVES,		/* the link register, so far above the stack pointer */
	RELINKS,	/* restores that register */
	CALLS,
	BRANCHES,	/* or does not; the operand is the distance from this instruction */
	LEAVES,		/* returns, or makes a tail call */
};

struct instruction {
	unsigned int length;
	enum effect effect;
	int operand;
};

/* By their first bytes. A prefix of padding counts as an instruction. */
static const struct {
	const char *opcode;
	unsigned int length;
	enum effect effect;
} x86_instructions[] = {
	{ "\x55", 1, OPENS }, { "\x5d", 1, CLOSES },
	{ "\xe8", 5, CALLS }, { "\xff\xd0", 2, CALLS }, { "\xff\x15", 6, CALLS },
	{ "\x74", 2, BRANCHES }, { "\x75", 2, BRANCHES },
	{ "\xc3", 1, LEAVES }, { "\xf3\xc3", 2, LEAVES },
	{ "\xe9", 5, LEAVES }, { "\xeb", 2, LEAVES }, { "\xff\xe0", 2, LEAVES },
	/* endbr64, and padding */
	{ "\xf3\x0f\x1e\xfa", 4, PLAIN }, { "\x90", 1, PLAIN }, { "\xcc", 1, PLAIN },
	{ "\x66", 1, PLAIN }, { "\x2e", 1, PLAIN }, { "\x0f\x1f\x40", 4, PLAIN },
	{ "\x0f\x1f\x44", 5, PLAIN }, { "\x0f\x1f\x80", 7, PLAIN }, { "\x0f\x1f\x84", 8, PLAIN },
	{ "\x0f\x1f", 3, PLAIN },
	/* mov %rsp, %rbp */
	{ "\x48\x89\xe5", 3, PLAIN },
	/* addresses and variables, into rax, rsi and rdi */
	{ "\xb8", 5, PLAIN }, { "\xbe", 5, PLAIN }, { "\xbf", 5, PLAIN },
	{ "\x48\x8d\x05", 7, PLAIN }, { "\x48\x8d\x35", 7, PLAIN }, { "\x48\x8d\x3d", 7, PLAIN },
	{ "\x48\x8b\x05", 7, PLAIN }, { "\x48\x8b\x3d", 7, PLAIN }, { "\x48\xc7\xc0", 7, PLAIN },
	/* comparisons, and the store of a flag */
	{ "\x48\x39\xf8", 3, PLAIN }, { "\x48\x85\xc0", 3, PLAIN }, { "\x48\x3d", 6, PLAIN },
	{ "\x48\x83\x3d", 8, PLAIN }, { "\x80\x3d", 7, PLAIN }, { "\xc6\x05", 7, PLAIN },
	/* arithmetic on rax and rsi */
	{ "\x48\x29\xfe", 3, PLAIN }, { "\x48\x81\xee", 7, PLAIN }, { "\x48\x89\xf0", 3, PLAIN },
	{ "\x48\x01\xc6", 3, PLAIN }, { "\x48\xd1\xfe", 3, PLAIN }, { "\x48\xc1\xe8", 4, PLAIN },
	{ "\x48\xc1\xee", 4, PLAIN }, { "\x48\xc1\xf8", 4, PLAIN }, { "\x48\xc1\xfe", 4, PLAIN },
};

static struct instruction decode_x86(const uint8_t *code, size_t left)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_instructions); i++) {
		struct instruction found = { x86_instructions[i].length, x86_instructions[i].effect, 8 };
		const char *opcode = x86_instructions[i].opcode;

		if (found.length > left || memcmp(code, opcode, strlen(opcode)) != 0)
			continue;
		if (found.effect == BRANCHES)
			found.operand = 2 + (int8_t)code[1];
		return found;
	}
	return (struct instruction){};
}

/* Whether the field in the low bits names the stack pointer or the frame pointer. */
static bool is_power_pointer(uint32_t field)
{
	return (field & 31) == 1 || (field & 31) == 31;
}

static struct instruction decode_power(const uint8_t *code, size_t left)
{
	struct instruction found = { 4, PLAIN };
	uint32_t word;

	if (left < sizeof(word))
		return (struct instruction){};
	memcpy(&word, code, sizeof(word));
	word = le32toh(word);
	switch (word) {
	case 0x7c0803a6:	/* mtlr r0 */
		return (struct instruction){ 4, RELINKS };
	case 0x4e800421:	/* bctrl */
		return (struct instruction){ 4, CALLS };
	case 0x4e800020:	/* blr */
		return (struct instruction){ 4, LEAVES };
	case 0x4d820020:	/* beqlr */
	case 0x4c820020:	/* bnelr */
	case 0xf8410018:	/* std r2,24(r1) */
	case 0xe8410018:	/* ld r2,24(r1) */
	case 0xfbe1fff8:	/* std r31,-8(r1) */
	case 0xebe1fff8:	/* ld r31,-8(r1) */
		return found;
	}
	if (word >> 16 == 0xf801)		/* std r0,offset(r1) */
		return (struct instruction){ 4, SAVES, (int16_t)word };
	if (word >> 16 == 0xe801)		/* ld r0,offset(r1) */
		return found;
	if ((word & 0xffff8003) == 0xf8218001)	/* stdu r1,-size(r1) */
		return (struct instruction){ 4, OPENS, -(int16_t)(word & ~3) };
	if (word >> 16 == 0x3821)		/* addi r1,r1,size */
		return (struct instruction){ 4, CLOSES, (int16_t)word };
	switch (word >> 26) {
	case 16:		/* bc */
		return (struct instruction){ 4, word & 3 ? UNKNOWN : BRANCHES, (int16_t)word };
	case 18:		/* b and bl */
		return (struct instruction){ 4, word & 1 ? CALLS : LEAVES };
	case 11:		/* cmpi */
		return found;
	case 14: case 15: case 24: case 31: case 34: case 38: case 58:
		/* Arithmetic, loads and stores. The first field of cmp is no register. */
		if (!is_power_pointer(word >> 16) &&
		    (!is_power_pointer(word >> 21) || (word & 0xfc0007ff) == 0x7c000000))
			return found;
	}
	return (struct instruction){};
}

static bool same(const struct pmusample_rule *a, const struct pmusample_rule *b)
{
	return a->cfa == b->cfa && a->ra == b->ra;
}

/* Turn the rule for an instruction into that for the next. False if the instruction makes no sense here. */
static bool apply(unsigned int machine, struct instruction instruction, struct pmusample_rule *rule)
{
	const struct pmusample_rule entry = unwind_entry_rule(machine);
	int size = rule->cfa - entry.cfa;

	switch (instruction.effect) {
	case OPENS:
		rule->cfa += instruction.operand;
		rule->fp = machine == EM_X86_64 ? -rule->cfa : 0;
		return !size;
	case CLOSES:
		rule->cfa = entry.cfa;
		rule->fp = 0;
		return size && size == instruction.operand;
	case SAVES:
		rule->ra = instruction.operand - size;
		return rule->ra == POWER_LINK_SLOT;
	case RELINKS:
		rule->ra = 0;
		return true;
	case CALLS:
		return size && rule->ra;
	case LEAVES:
		return same(rule, &entry);
	default:
		return instruction.effect != UNKNOWN;
	}
}

/* Sets the rule of each byte of the code that is accepted, and returns how many bytes that is. */
static size_t follow(unsigned int machine, const uint8_t *code, size_t size,
		     struct pmusample_rule rules[STARTUP_MAX])
{
	struct pmusample_rule rule = unwind_entry_rule(machine);
	bool is_target[STARTUP_MAX] = {}, falls_in = false;
	size_t accepted = 0, furthest = 0;

	size = MIN(size, STARTUP_MAX);
	for (size_t at = 0; at < size;) {
		struct instruction next = (machine == EM_X86_64 ? decode_x86 : decode_power)(code + at, size - at);
		size_t target = at + next.operand;

		if (is_target[at] && falls_in && !same(&rule, &rules[at]))
			break;
		if (is_target[at])
			rule = rules[at];
		for (size_t i = 0; i < next.length; i++)
			rules[at + i] = rule;
		if (next.effect == BRANCHES) {
			if (target <= at || target >= size || (is_target[target] && !same(&rule, &rules[target])))
				break;
			furthest = MAX(furthest, target);
			is_target[target] = true;
			rules[target] = rule;
		}
		if (!apply(machine, next, &rule))
			break;
		/* What follows a return, up to a branch's target, is padding or another function. */
		falls_in = next.effect != LEAVES && (falls_in || is_target[at] || next.effect != PLAIN);
		at += next.length;
		if (next.effect == LEAVES && at > furthest)
			accepted = at;
	}
	return accepted;
}

size_t startup_size(unsigned int machine, const uint8_t *code, size_t size)
{
	struct pmusample_rule rules[STARTUP_MAX];

	size = follow(machine, code, size, rules);
	return machine == EM_X86_64 && size < MIN_X86_SIZE ? 0 : size;
}

void startup_add_rows(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		      const uint8_t *code)
{
	struct pmusample_rule rules[STARTUP_MAX];
	size_t size = follow(machine, code, end - start, rules);

	for (size_t at = 0; at < size; at++)
		unwind_table_add(table, start + at, &rules[at]);
	unwind_table_add_kind(table, start + size, PMUSAMPLE_RULE_NONE);
}
