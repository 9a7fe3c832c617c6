// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elf.h>
#include <limits.h>

#include "pmusample.h"
#include "unwind/cfi/compile.h"
#include "util/util.h"

#define JUST_BEGUN_BYTES	32
#define POWER_LINK_SLOT		16
#define NO_REGISTER		UINT_MAX

struct builder {
	struct unwind_rule *rule;
	unsigned int machine;
	bool failed, binds_lazily;
};

/* How many general registers DWARF numbers. A frame's address depends on no others. */
static unsigned int general_registers(unsigned int machine)
{
	return machine == EM_386 ? 8 : machine == EM_X86_64 ? 16 : 32;
}

static unsigned int stream_register(unsigned int machine, uint64_t number)
{
	static const uint8_t from_i386[] = {
		PMUSAMPLE_X86_AX, PMUSAMPLE_X86_CX, PMUSAMPLE_X86_DX, PMUSAMPLE_X86_BX,
		PMUSAMPLE_X86_SP, PMUSAMPLE_X86_BP, PMUSAMPLE_X86_SI, PMUSAMPLE_X86_DI,
		PMUSAMPLE_X86_IP,
	};

	switch (machine) {
	case EM_386:
		return number < ARRAY_SIZE(from_i386) ? from_i386[number] : NO_REGISTER;
	case EM_X86_64:
		return number <= PMUSAMPLE_X86_IP ? number : NO_REGISTER;
	case EM_AARCH64:
		return number <= PMUSAMPLE_ARM64_SP ? number : NO_REGISTER;
	case EM_PPC64:
		/* .eh_frame and .debug_frame number the link register differently. */
		if (number == 65 || number == 108)
			return PMUSAMPLE_POWERPC_LR;
		return number < 32 ? number : NO_REGISTER;
	}
	return NO_REGISTER;
}

static void emit(struct builder *builder, unsigned int code, unsigned int reg, uint64_t value)
{
	struct unwind_rule *rule = builder->rule;

	if (reg == NO_REGISTER || rule->count == UNWIND_MAX_OPS)
		builder->failed = true;
	else
		rule->ops[rule->count++] = (struct unwind_op){ code, reg, (int64_t)value };
}

static void emit_register(struct builder *builder, uint64_t number, uint64_t offset)
{
	emit(builder, UNWIND_REGISTER, stream_register(builder->machine, number), offset);
}

static void translate(struct builder *builder, const Dwarf_Op *op)
{
	static const uint8_t plain[] = {
		[DW_OP_deref] = UNWIND_LOAD, [DW_OP_plus] = UNWIND_ADD,
		[DW_OP_minus] = UNWIND_SUBTRACT, [DW_OP_mul] = UNWIND_MULTIPLY,
		[DW_OP_and] = UNWIND_AND, [DW_OP_shl] = UNWIND_SHIFT_LEFT,
		[DW_OP_ge] = UNWIND_AT_LEAST, [DW_OP_call_frame_cfa] = UNWIND_CFA,
	};
	unsigned int atom = op->atom;

	if (atom < ARRAY_SIZE(plain) && plain[atom]) {
		emit(builder, plain[atom], 0, 0);
	} else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		emit(builder, UNWIND_CONSTANT, 0, atom - DW_OP_lit0);
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		emit(builder, UNWIND_CONSTANT, 0, op->number);
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		emit_register(builder, atom - DW_OP_breg0, op->number);
	} else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
		emit_register(builder, op->number, atom == DW_OP_bregx ? op->number2 : 0);
	} else if (atom == DW_OP_plus_uconst) {
		emit(builder, UNWIND_CONSTANT, 0, op->number);
		emit(builder, UNWIND_ADD, 0, 0);
	} else if (atom != DW_OP_stack_value && atom != DW_OP_nop) {
		builder->failed = true;
	}
}

/* Returns whether the register is in memory. */
static bool add_location(struct builder *builder, unsigned int target, const Dwarf_Op *ops,
			 size_t count)
{
	bool saved = ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx;
	size_t i = 0;

	/* libdw pushes the CFA first, which an expression that starts from a register never uses. */
	if (count > 1 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom >= DW_OP_breg0 &&
	    ops[1].atom <= DW_OP_breg31)
		i++;
	for (; i < count; i++)
		translate(builder, &ops[i]);
	emit(builder, saved ? UNWIND_RESTORE : UNWIND_SET, target, 0);
	return saved;
}

static bool is_above_cfa(const Dwarf_Op *ops, size_t count, uint64_t offset)
{
	return count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
	       ops[1].number == offset;
}

static void add_return_address(struct builder *builder, Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count)) {
		builder->failed = true;
	} else if (count) {
		if (add_location(builder, UNWIND_RETURN, ops, count))
			builder->rule->flags |= UNWIND_SAVED;
		if (builder->machine == EM_PPC64 && is_above_cfa(ops, count, POWER_LINK_SLOT))
			builder->rule->flags |= UNWIND_IN_SLOT;
		builder->binds_lazily = builder->machine == EM_AARCH64 &&
					is_above_cfa(ops, count, PLT_PUSHED / 2);
	} else if (ops) {
		builder->rule->flags |= UNWIND_OUTERMOST;
	} else {
		emit_register(builder, number, 0);
		emit(builder, UNWIND_SET, UNWIND_RETURN, 0);
	}
}

static bool build(struct builder *builder, Dwarf_Frame *frame, uint64_t address)
{
	unsigned int sp = builder->machine == EM_PPC64 ? 1 : PMUSAMPLE_ARM64_SP;
	Dwarf_Op room[3], *ops;
	Dwarf_Addr start;
	size_t count;
	bool signal;
	int return_register = dwarf_frame_info(frame, &start, NULL, &signal);

	if (return_register < 0 || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	*builder->rule = (struct unwind_rule){ signal ? UNWIND_SIGNAL : 0 };
	if (builder->machine == EM_AARCH64 && address - start < JUST_BEGUN_BYTES)
		builder->rule->flags |= UNWIND_JUST_BEGUN;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number == sp && !ops->number2)
		builder->rule->flags |= UNWIND_FRAMELESS;
	for (size_t i = 0; i < count; i++)
		translate(builder, &ops[i]);
	emit(builder, UNWIND_SET_CFA, 0, 0);

	add_return_address(builder, frame, return_register);
	/* Leave "undefined" registers unchanged: libdw says that of some callee-saved ones too. */
	for (unsigned int i = 0; i < general_registers(builder->machine); i++)
		if (!dwarf_frame_register(frame, (int)i, room, &ops, &count) && count)
			add_location(builder, stream_register(builder->machine, i), ops, count);
	if (builder->binds_lazily) {
		emit(builder, UNWIND_CFA, 0, 0);
		emit(builder, UNWIND_CONSTANT, 0, PLT_PUSHED);
		emit(builder, UNWIND_ADD, 0, 0);
		emit(builder, UNWIND_SET, PMUSAMPLE_ARM64_SP, 0);
	}
	return !builder->failed;
}

bool cfi_compile(Dwarf_Frame *frame, unsigned int machine, uint64_t address,
		 struct unwind_rule *rule)
{
	return build(&(struct builder){ rule, machine }, frame, address);
}
