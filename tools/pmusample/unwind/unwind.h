/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwinding a sample's copy of the user stack, one rule for each frame. */
#ifndef UNWIND_UNWIND_H
#define UNWIND_UNWIND_H

#include <stdbool.h>
#include <stdint.h>

#include "format/rule.h"
#include "pmusample.h"

struct unwind_registers {
	uint64_t known;
	uint64_t values[UNWIND_REGISTERS];
};

/* A walk through a stack copy. */
struct unwind {
	const struct pmusample_stackcopy_section *copy;
	unsigned int machine;
	bool swap;
	unsigned int word_size, sp;
	struct unwind_registers registers;
	uint64_t pc;
	bool returns;		/* @pc is a return address */
	unsigned int end;	/* why the walk ended, for trace_stack_end_name() */
};

/* False if the copy has no user state. With @swap its bytes are in the other order. */
bool unwind_begin(struct unwind *unwind, const struct pmusample_stackcopy_section *copy,
		  unsigned int machine, bool swap);
/* Go to the caller, by @rule, which may be NULL. False at the end. */
bool unwind_step(struct unwind *unwind, const struct unwind_rule *rule);
/* The rule for the generated code that the walk stands in, or NULL if none can be assumed. */
const struct unwind_rule *unwind_generated_rule(const struct unwind *unwind);

#endif
