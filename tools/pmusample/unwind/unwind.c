// SPDX-License-Identifier: GPL-2.0-only
#include <byteswap.h>
#include <elf.h>
#include <string.h>

#include "format/names.h"
#include "unwind/unwind.h"
#include "util/util.h"

/* Above these bits, an arm64 return address holds its signature. */
#define ARM64_ADDRESS_MASK	((1ULL << 48) - 1)

#define MAX_JIT_FRAME		(1 << 20)

/* If a value is unavailable, @missing is the reason, which may become the walk's end. */
struct operand {
	uint64_t value;
	unsigned int missing;
};

struct evaluation {
	const struct unwind *unwind;
	struct operand stack[8], cfa, pc;
	unsigned int depth;
	struct unwind_registers caller;
};

bool unwind_begin(struct unwind *unwind, const struct pmusample_stackcopy_section *copy,
		  unsigned int machine, bool swap)
{
	unsigned int count = copy->section.count, pc;

	*unwind = (struct unwind){ copy, machine, swap,
				   copy->section.info & PMUSAMPLE_REGS_32BIT ? 4 : 8 };
	switch (machine) {
	case EM_X86_64:
		unwind->sp = PMUSAMPLE_X86_SP;
		pc = PMUSAMPLE_X86_IP;
		break;
	case EM_AARCH64:
		unwind->sp = PMUSAMPLE_ARM64_SP;
		pc = PMUSAMPLE_ARM64_PC;
		break;
	case EM_PPC64:
		unwind->sp = PMUSAMPLE_POWERPC_R0 + 1;
		pc = PMUSAMPLE_POWERPC_NIP;
		break;
	default:
		return false;
	}
	if (!(copy->section.valid & PMUSAMPLE_REGS_HAS_VALUES) || pc >= count ||
	    !(copy->present >> pc & 1))
		return false;
	memcpy(unwind->registers.values, copy->values, count * sizeof(copy->values[0]));
	unwind->registers.known = copy->present & UINT64_MAX >> (UNWIND_REGISTERS - count);
	unwind->pc = copy->values[pc];
	return true;
}

static struct operand load(const struct unwind *unwind, struct operand address)
{
	const struct pmusample_stackcopy_section *copy = unwind->copy;
	const char *bytes = (const char *)&copy->values[copy->section.count];
	uint64_t at = address.value - copy->address, word;
	uint32_t half;

	if (address.missing)
		return address;
	if (address.value < copy->address)
		return (struct operand){ .missing = PMUSAMPLE_STACK_BAD_FRAME };
	if (at >= copy->size || copy->size - at < unwind->word_size)
		return (struct operand){ .missing = TRACE_STACK_COPY };
	if (unwind->word_size == sizeof(half)) {
		memcpy(&half, bytes + at, sizeof(half));
		return (struct operand){ unwind->swap ? bswap_32(half) : half };
	}
	memcpy(&word, bytes + at, sizeof(word));
	return (struct operand){ unwind->swap ? bswap_64(word) : word };
}

static struct operand pop(struct evaluation *state)
{
	if (!state->depth)
		return (struct operand){ .missing = TRACE_STACK_NO_CFI };
	return state->stack[--state->depth];
}

static void push(struct evaluation *state, struct operand operand)
{
	if (state->unwind->word_size == 4)
		operand.value = (uint32_t)operand.value;
	if (state->depth == ARRAY_SIZE(state->stack))
		state->stack[state->depth - 1].missing = TRACE_STACK_NO_CFI;
	else
		state->stack[state->depth++] = operand;
}

static struct operand combine(struct evaluation *state, unsigned int code)
{
	struct operand b = pop(state), a = pop(state);

	a.missing = a.missing ?: b.missing;
	if (code == UNWIND_ADD)
		a.value += b.value;
	else if (code == UNWIND_SUBTRACT)
		a.value -= b.value;
	else if (code == UNWIND_MULTIPLY)
		a.value *= b.value;
	else if (code == UNWIND_AND)
		a.value &= b.value;
	else if (code == UNWIND_SHIFT_LEFT)
		a.value = b.value < 64 ? a.value << b.value : 0;
	else if (code == UNWIND_AT_LEAST)
		a.value = (int64_t)a.value >= (int64_t)b.value;
	else
		a.missing = TRACE_STACK_NO_CFI;
	return a;
}

static void set(struct evaluation *state, unsigned int reg, struct operand operand)
{
	if (reg == UNWIND_RETURN)
		state->pc = operand;
	state->caller.values[reg] = operand.value;
	state->caller.known &= ~(1ULL << reg);
	state->caller.known |= (uint64_t)!operand.missing << reg;
}

static void restore(struct evaluation *state, unsigned int reg)
{
	const struct unwind *unwind = state->unwind;
	struct operand address = pop(state);

	/* In an x86 epilogue, CFI goes on naming the slot of a register that was popped. */
	if (unwind->machine == EM_X86_64 && reg != UNWIND_RETURN && !address.missing &&
	    address.value < unwind->registers.values[unwind->sp])
		return;
	set(state, reg, load(unwind, address));
}

static void execute(struct evaluation *state, const struct unwind_op *op)
{
	const struct unwind_registers *callee = &state->unwind->registers;
	unsigned int reg = op->reg % UNWIND_REGISTERS;

	switch (op->code) {
	case UNWIND_CONSTANT:
		push(state, (struct operand){ op->value });
		break;
	case UNWIND_REGISTER:
		push(state, (struct operand){ callee->values[reg] + op->value,
					      callee->known >> reg & 1 ? 0 : TRACE_STACK_NO_CFI });
		break;
	case UNWIND_CFA:
		push(state, state->cfa);
		break;
	case UNWIND_LOAD:
		push(state, load(state->unwind, pop(state)));
		break;
	case UNWIND_SET_CFA:
		state->cfa = pop(state);
		set(state, state->unwind->sp, state->cfa);
		break;
	case UNWIND_SET:
		set(state, reg, pop(state));
		break;
	case UNWIND_RESTORE:
		restore(state, reg);
		break;
	default:
		push(state, combine(state, op->code));
	}
}

static bool stop(struct unwind *unwind, unsigned int end)
{
	unwind->end = end;
	return false;
}

bool unwind_step(struct unwind *unwind, const struct unwind_rule *rule)
{
	struct evaluation state = { unwind, .cfa.missing = TRACE_STACK_NO_CFI,
				    .pc.missing = TRACE_STACK_NO_CFI, .caller = unwind->registers };
	uint64_t sp = unwind->registers.values[unwind->sp];

	if (!rule)
		return stop(unwind, TRACE_STACK_NO_CFI);
	if (rule->flags & UNWIND_OUTERMOST)
		return stop(unwind, PMUSAMPLE_STACK_END);
	for (unsigned int i = 0; i < rule->count; i++)
		execute(&state, &rule->ops[i]);
	if (unwind->machine == EM_AARCH64)
		state.pc.value &= ARM64_ADDRESS_MASK;
	if (state.pc.missing || !state.pc.value)
		return stop(unwind, state.pc.missing);

	/* The stack pointer must move outward. Only an interrupted function may have no frame. */
	if (!(rule->flags & UNWIND_SIGNAL) &&
	    (state.caller.values[unwind->sp] < sp ||
	     (unwind->returns && state.caller.values[unwind->sp] == sp)))
		return stop(unwind, PMUSAMPLE_STACK_BAD_FRAME);
	unwind->registers = state.caller;
	unwind->pc = state.pc.value;
	unwind->returns = !(rule->flags & UNWIND_SIGNAL);
	if (unwind->machine == EM_X86_64)
		unwind->registers.values[PMUSAMPLE_X86_IP] = unwind->pc;
	return true;
}

/* x86-64 only: elsewhere a frame record does not give the caller's stack pointer. */
const struct unwind_rule *unwind_generated_rule(const struct unwind *unwind)
{
	static const struct unwind_rule x86_64 = { UNWIND_SAVED, 6, {
		{ UNWIND_REGISTER, PMUSAMPLE_X86_BP, 16 }, { UNWIND_SET_CFA },
		{ UNWIND_REGISTER, PMUSAMPLE_X86_BP, 8 }, { UNWIND_RESTORE, UNWIND_RETURN },
		{ UNWIND_REGISTER, PMUSAMPLE_X86_BP, 0 }, { UNWIND_RESTORE, PMUSAMPLE_X86_BP },
	} };
	/* A trampoline that only aligns the stack and calls, as Python's for perf does. */
	static const struct unwind_rule frameless = { UNWIND_SAVED, 4, {
		{ UNWIND_REGISTER, PMUSAMPLE_X86_SP, 16 }, { UNWIND_SET_CFA },
		{ UNWIND_REGISTER, PMUSAMPLE_X86_SP, 8 }, { UNWIND_RESTORE, UNWIND_RETURN },
	} };
	uint64_t fp = unwind->registers.values[PMUSAMPLE_X86_BP];
	struct operand caller = load(unwind, (struct operand){ fp + 8 });

	if (unwind->machine != EM_X86_64 || unwind->word_size != 8)
		return NULL;
	if (unwind->returns && (fp - unwind->registers.values[unwind->sp] > MAX_JIT_FRAME ||
				(!caller.missing && (!caller.value || caller.value >> 56))))
		return &frameless;
	return &x86_64;
}
