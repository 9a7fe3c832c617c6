// SPDX-License-Identifier: GPL-2.0-only
/* See step.h. */

#include "unwind/step.h"

#define WORD		sizeof(u64)
/* No frame of generated code is larger. */
#define MAX_JIT_FRAME	(1 << 20)
#define X86_USER_END	(1ULL << 56)
#define POWER_LINK_SLOT	16
#define ARM64_FORGED_FRAME 16
#define POWER_FORGED_FRAME 32

/* Where the interrupted registers begin, from the stack pointer in a signal's trampoline. */
#define X86_CONTEXT	40
#define ARM64_CONTEXT	312
#define POWER_CONTEXT	360
#define POWER_CONTEXT_LINK 36

const struct pmusample_rule pms_jit_rule = { .kind = PMUSAMPLE_RULE_FRAME };
const struct pmusample_rule pms_no_rule = { .kind = PMUSAMPLE_RULE_NONE };

static const struct {
	u8 pc, sp, fp;
} numbers[] = {
	[PMS_ABI_X86] = { PMUSAMPLE_X86_IP, PMUSAMPLE_X86_SP, PMUSAMPLE_X86_BP },
	[PMS_ABI_ARM64] = { PMUSAMPLE_ARM64_PC, PMUSAMPLE_ARM64_SP, PMUSAMPLE_ARM64_X0 + 29 },
	[PMS_ABI_POWER] = { PMUSAMPLE_POWERPC_NIP, PMUSAMPLE_POWERPC_R0 + 1, PMUSAMPLE_POWERPC_R0 + 31 },
};

void pms_frame_begin(struct pms_frame *frame)
{
	frame->pc = frame->regs[numbers[frame->abi].pc] + 1;
	frame->sp = frame->regs[numbers[frame->abi].sp];
	frame->fp = frame->regs[numbers[frame->abi].fp];
	frame->aux_at = 0;
	frame->interrupted = true;
	frame->sp_is_low = false;
}

/* After a guess, the missing table is the likely cause of any failure. */
static bool stop(struct pms_frame *frame, enum pmusample_stack_end end)
{
	if (frame->guessed)
		end = end == PMUSAMPLE_STACK_END ? PMUSAMPLE_STACK_UNVERIFIED : PMUSAMPLE_STACK_NO_TABLE;
	frame->end = end;
	return false;
}

static bool load(const struct pms_frame *frame, u64 address, u64 *value)
{
	return !(address % WORD) && frame->read(frame, address, value);
}

static bool arrive(struct pms_frame *frame, u64 pc, u64 sp)
{
	u64 chain;

	pc &= frame->code_mask;
	/* Some startup code marks its frame by a return address of 0, but a wrong rule can find one too. */
	if (!pc) {
		frame->guessed |= frame->abi != PMS_ABI_POWER || !load(frame, sp, &chain) || chain;
		return stop(frame, PMUSAMPLE_STACK_END);
	}
	if (pc >> 63 || (frame->abi == PMS_ABI_X86 ? pc >= X86_USER_END : pc % 4))
		return stop(frame, PMUSAMPLE_STACK_BAD_FRAME);
	frame->pc = pc;
	frame->sp = sp;
	frame->interrupted = false;
	return true;
}

static bool step_signal(struct pms_frame *frame)
{
	static const u8 x86_order[] = {
		8, 9, 10, 11, 12, 13, 14, 15, PMUSAMPLE_X86_DI, PMUSAMPLE_X86_SI, PMUSAMPLE_X86_BP,
		PMUSAMPLE_X86_BX, PMUSAMPLE_X86_DX, PMUSAMPLE_X86_AX, PMUSAMPLE_X86_CX,
		PMUSAMPLE_X86_SP, PMUSAMPLE_X86_IP,
	};
	bool x86 = frame->abi == PMS_ABI_X86, power = frame->abi == PMS_ABI_POWER;
	u64 context = frame->sp + (x86 ? X86_CONTEXT : power ? POWER_CONTEXT : ARM64_CONTEXT);
	unsigned int i;

	if (frame->sp_is_low)
		return stop(frame, PMUSAMPLE_STACK_BAD_FRAME);
	for (i = 0; i <= numbers[frame->abi].pc; i++)
		if (!load(frame, context + i * WORD, &frame->regs[x86 ? x86_order[i] : i]))
			return stop(frame, PMUSAMPLE_STACK_FAULT);
	if (power && !load(frame, context + POWER_CONTEXT_LINK * WORD, &frame->regs[PMUSAMPLE_POWERPC_LR]))
		return stop(frame, PMUSAMPLE_STACK_FAULT);
	pms_frame_begin(frame);
	return (frame->pc - 1) >> 63 ? stop(frame, PMUSAMPLE_STACK_BAD_FRAME) : true;
}

/* POWER's ABI demands a chain of frames, so only an interrupted function needs a rule. */
static bool step_back_chain(struct pms_frame *frame)
{
	u64 sp, pc;

	if (!load(frame, frame->sp, &sp))
		return stop(frame, PMUSAMPLE_STACK_FAULT);
	if (sp <= frame->sp)
		return stop(frame, sp ? PMUSAMPLE_STACK_BAD_FRAME : PMUSAMPLE_STACK_END);
	if (!load(frame, sp + POWER_LINK_SLOT, &pc))
		return stop(frame, PMUSAMPLE_STACK_FAULT);
	/* The function may have changed r31, which its caller's rule then must not use. */
	frame->fp = 0;
	if (frame->interrupted && (!pc || pc % 4))
		pc = frame->regs[PMUSAMPLE_POWERPC_LR];
	return arrive(frame, pc, sp);
}

/* A trampoline that only aligns the stack and calls, as Python's for perf does, has no frame. */
static bool step_trampoline(struct pms_frame *frame)
{
	u64 pc;

	if (frame->abi != PMS_ABI_X86 || frame->interrupted || !load(frame, frame->sp + WORD, &pc) || !pc)
		return stop(frame, PMUSAMPLE_STACK_BAD_FRAME);
	frame->guessed = true;
	return arrive(frame, pc, frame->sp + 2 * WORD);
}

static bool step_frame_pointer(struct pms_frame *frame, const struct pmusample_rule *rule)
{
	bool trusted = rule->kind == PMUSAMPLE_RULE_FRAME;
	u64 record = frame->fp, fp, pc;

	if (frame->abi == PMS_ABI_POWER) {
		frame->guessed |= !trusted && frame->interrupted;
		return step_back_chain(frame);
	}
	frame->guessed |= !trusted;
	/* On arm64, Go keeps its record one word below the stack pointer. */
	if ((!rule->addend && record + WORD - frame->sp > MAX_JIT_FRAME) ||
	    !load(frame, record, &fp) || !load(frame, record + WORD, &pc) ||
	    !(pc & frame->code_mask) || (frame->abi == PMS_ABI_X86 && pc >= X86_USER_END))
		return trusted ? step_trampoline(frame) : stop(frame, PMUSAMPLE_STACK_BAD_FRAME);
	frame->fp = fp;
	frame->sp_is_low = frame->abi == PMS_ABI_ARM64;
	return arrive(frame, pc, record + 2 * WORD);
}

/*
 * Hand-written x86 code keeps its frame's address in a scratch register across calls to its own
 * subroutines, which it knows to leave that register alone. So in a caller's frame those
 * below r12 are trusted; the rest may have been saved anywhere.
 */
static bool get_register(const struct pms_frame *frame, unsigned int number, u64 *value)
{
	bool x86 = frame->abi == PMS_ABI_X86;

	if (number == numbers[frame->abi].sp)
		*value = frame->sp;
	else if (number == numbers[frame->abi].fp)
		*value = frame->fp;
	else if (x86 && number == PMUSAMPLE_X86_BX && frame->aux_at)
		return load(frame, frame->aux_at, value);
	else if (frame->interrupted || (x86 && number < PMUSAMPLE_X86_R8 + 4))
		*value = frame->regs[number];
	else
		return false;
	return true;
}

/* The canonical frame address: the caller's stack pointer. */
static bool find_cfa(const struct pms_frame *frame, const struct pmusample_rule *rule, u64 *cfa)
{
	u64 index = 0;

	/* The frame pointer points to where the function has saved its caller's. */
	if (frame->sp_is_low && rule->fp) {
		*cfa = frame->fp - rule->fp;
		return true;
	}
	if (rule->kind == PMUSAMPLE_RULE_SP || rule->kind == PMUSAMPLE_RULE_CLONE)
		*cfa = frame->sp;
	else if (rule->kind == PMUSAMPLE_RULE_FP)
		*cfa = frame->fp;
	else if (!get_register(frame, rule->reg, cfa))
		return false;
	*cfa += rule->cfa;
	if (rule->kind != PMUSAMPLE_RULE_LOAD)
		return true;
	if ((rule->index != PMUSAMPLE_NO_REG && !get_register(frame, rule->index, &index)) ||
	    !load(frame, *cfa + index * WORD, cfa))
		return false;
	*cfa += rule->addend;
	return true;
}

/*
 * A forged call returns to the interrupted instruction itself, while rules and names are looked up at
 * pc - 1. Of that frame's registers only the link register is recovered: Go's rules need no other.
 */
static bool leave_forged_call(struct pms_frame *frame)
{
	bool power = frame->abi == PMS_ABI_POWER;

	frame->pc++;
	if (frame->abi == PMS_ABI_X86)
		return true;
	if (!load(frame, frame->sp, &frame->regs[power ? PMUSAMPLE_POWERPC_LR : PMUSAMPLE_ARM64_X0 + 30]))
		return stop(frame, PMUSAMPLE_STACK_FAULT);
	frame->sp += power ? POWER_FORGED_FRAME : ARM64_FORGED_FRAME;
	frame->interrupted = true;
	return true;
}

static bool step_by_rule(struct pms_frame *frame, const struct pmusample_rule *rule)
{
	u64 cfa, pc, fp_at;

	frame->guessed |= frame->sp_is_low && !rule->fp;
	/* The stack pointer must move outward. Only an interrupted function may have no frame. */
	if (!find_cfa(frame, rule, &cfa) || cfa < frame->sp + !frame->interrupted ||
	    (!rule->ra && !frame->interrupted))
		return frame->abi == PMS_ABI_POWER && !frame->interrupted ?
		       step_back_chain(frame) : stop(frame, PMUSAMPLE_STACK_BAD_FRAME);
	if (!rule->ra)
		pc = frame->regs[rule->ra_reg];
	else if (!load(frame, cfa + rule->ra, &pc))
		return stop(frame, PMUSAMPLE_STACK_FAULT);

	/* A slot below the stack pointer is that of a register which an epilogue has restored already. */
	fp_at = rule->fp == PMUSAMPLE_RULE_AT_FP ? frame->fp : cfa + rule->fp;
	if (rule->fp && !load(frame, fp_at, &frame->fp) && fp_at >= frame->sp)
		frame->fp = 0;
	if (rule->aux)
		frame->aux_at = cfa + rule->aux;
	frame->sp_is_low = false;
	if (!arrive(frame, pc, cfa))
		return false;
	return rule->kind != PMUSAMPLE_RULE_SP || !rule->addend || leave_forged_call(frame);
}

bool pms_frame_step(struct pms_frame *frame, const struct pmusample_rule *rule)
{
	switch (rule->kind) {
	case PMUSAMPLE_RULE_ROOT:
		return stop(frame, PMUSAMPLE_STACK_END);
	case PMUSAMPLE_RULE_CLONE:
		return frame->regs[rule->reg] ? step_by_rule(frame, rule) :
						stop(frame, PMUSAMPLE_STACK_END);
	case PMUSAMPLE_RULE_SIGNAL:
		return step_signal(frame);
	case PMUSAMPLE_RULE_FRAME:
	case PMUSAMPLE_RULE_NONE:
		return step_frame_pointer(frame, rule);
	default:
		return step_by_rule(frame, rule);
	}
}

static bool is_valid(const struct pmusample_rule *rule)
{
	return rule->kind <= PMUSAMPLE_RULE_NONE && rule->reg < PMS_FRAME_REGS &&
	       rule->ra_reg < PMS_FRAME_REGS &&
	       (rule->index < PMS_FRAME_REGS || rule->index == PMUSAMPLE_NO_REG);
}

bool pms_rows_init(struct pms_rows *rows, const void *data)
{
	u32 i;

	rows->rules = data;
	rows->starts = (const u32 *)(rows->rules + rows->rule_count);
	rows->rule_of = (const u16 *)(rows->starts + rows->count);
	for (i = 0; i < rows->rule_count; i++)
		if (!is_valid(&rows->rules[i]))
			return false;
	for (i = 0; i < rows->count; i++)
		if (rows->rule_of[i] >= rows->rule_count || (i && rows->starts[i] <= rows->starts[i - 1]))
			return false;
	return true;
}

const struct pmusample_rule *pms_rows_find(const struct pms_rows *rows, u64 offset)
{
	u32 first = 0, count = rows->count;

	if (!count || offset < rows->starts[0])
		return &pms_no_rule;
	while (count > 1) {
		u32 half = count / 2;

		if (rows->starts[first + half] <= offset)
			first += half;
		count -= half;
	}
	return &rows->rules[rows->rule_of[first]];
}
