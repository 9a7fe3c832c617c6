/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An unwind rule: one row of call frame information, in the form that a trace stores.
 * It is a program for a small stack machine, and uses the stream's register numbers.
 */
#ifndef FORMAT_RULE_H
#define FORMAT_RULE_H

#include <stddef.h>
#include <stdint.h>

#define UNWIND_REGISTERS	64
#define UNWIND_RETURN		(UNWIND_REGISTERS - 1)	/* stands for the return address */
#define UNWIND_MAX_OPS		256

/* These numbers are in trace files. */
enum unwind_code {
	UNWIND_CONSTANT,	/* push value */
	UNWIND_REGISTER,	/* push the register plus value */
	UNWIND_CFA,		/* push the canonical frame address */
	UNWIND_LOAD,		/* replace an address by the word there */
	UNWIND_ADD,		/* pop two, push the result */
	UNWIND_SUBTRACT,
	UNWIND_MULTIPLY,
	UNWIND_AND,
	UNWIND_SHIFT_LEFT,
	UNWIND_AT_LEAST,
	UNWIND_SET_CFA,		/* pop the canonical frame address */
	UNWIND_SET,		/* pop a value into the caller's register */
	UNWIND_RESTORE,		/* pop an address, and load the caller's register from it */
};

struct unwind_op {
	uint32_t code;
	uint32_t reg;
	int64_t value;
};

#define UNWIND_OUTERMOST	(1 << 0)	/* there is no caller */
#define UNWIND_SIGNAL		(1 << 1)	/* the caller was interrupted, and made no call */
#define UNWIND_SAVED		(1 << 2)	/* the return address is in memory */
#define UNWIND_JUST_BEGUN	(1 << 3)	/* the row began a few instructions ago */
#define UNWIND_FRAMELESS	(1 << 4)	/* the stack pointer is still the caller's */
#define UNWIND_IN_SLOT		(1 << 5)	/* saved where POWER's ABI says, in the caller's frame */

struct unwind_rule {
	uint32_t flags;
	uint32_t count;
	struct unwind_op ops[];
};

static inline size_t unwind_rule_size(const struct unwind_rule *rule)
{
	return sizeof(*rule) + rule->count * sizeof(rule->ops[0]);
}

#endif
