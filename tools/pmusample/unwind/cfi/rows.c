// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a function's call frame instructions once, and adds a row at each change. libdw can only
 * run them from the start for each address that it is asked about, which is too slow for a table.
 */
#include <dwarf.h>
#include <elf.h>
#include <string.h>

#include "unwind/cfi/compile.h"
#include "unwind/cfi/rows.h"

#define MAX_REMEMBERED	16

/* The registers that a rule has room for. */
enum tracked { RETURN, FRAME_POINTER, AUX, UNTRACKED };

struct state {
	struct pmusample_rule rule;
	bool lost_cfa, is_root;
};

struct machine {
	struct unwind_table *table;
	const Dwarf_CIE *cie;
	unsigned int type, sp, fp;
	const uint8_t *next, *end;
	uint64_t position, limit;
	struct state now, initial, remembered[MAX_REMEMBERED];
	unsigned int depth;
	bool failed;
};

static uint64_t read_fixed(struct machine *vm, size_t size)
{
	uint64_t value = 0;

	vm->failed |= size > (size_t)(vm->end - vm->next);
	for (size_t i = 0; i < size && !vm->failed; i++)
		value |= (uint64_t)*vm->next++ << 8 * i;
	return value;
}

static uint64_t read_leb(struct machine *vm, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 63 && vm->next < vm->end; shift += 7) {
		uint8_t byte = *vm->next++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return is_signed && byte & 0x40 ? value - (0x80ULL << shift) : value;
	}
	vm->failed = true;
	return 0;
}

static bool fits(uint64_t value)
{
	return (int64_t)value == (int32_t)value;
}

static enum tracked track(const struct machine *vm, uint64_t number)
{
	if (number == vm->cie->return_address_register)
		return RETURN;
	if (number == vm->fp)
		return FRAME_POINTER;
	return vm->type == EM_X86_64 && number == PMUSAMPLE_X86_BX ? AUX : UNTRACKED;
}

static int32_t *slot_of(struct state *state, enum tracked tracked)
{
	return tracked == RETURN ? &state->rule.ra : tracked == AUX ? &state->rule.aux : &state->rule.fp;
}

/* An @offset of 0 means that the register has its caller's value. */
static void set_saved(struct machine *vm, uint64_t number, uint64_t offset, bool lost)
{
	enum tracked tracked = track(vm, number);

	if (tracked == UNTRACKED)
		return;
	*slot_of(&vm->now, tracked) = lost || !fits(offset) ? PMUSAMPLE_RULE_LOST : (int32_t)offset;
	if (tracked == RETURN) {
		vm->now.rule.ra_reg = unwind_entry_rule(vm->type).ra_reg;
		vm->now.is_root = false;
	}
}

static void restore(struct machine *vm, uint64_t number)
{
	enum tracked tracked = track(vm, number);

	if (tracked != UNTRACKED)
		set_saved(vm, number, *slot_of(&vm->initial, tracked), false);
}

static bool is_general(const struct machine *vm, uint64_t number)
{
	return number < (vm->type == EM_X86_64 ? 16 : 32);
}

static void set_in_register(struct machine *vm, uint64_t number, uint64_t other)
{
	bool known = track(vm, number) == RETURN && is_general(vm, other);

	set_saved(vm, number, 0, !known && other != number);
	if (known)
		vm->now.rule.ra_reg = other;
}

static void set_cfa(struct machine *vm, uint64_t number, uint64_t offset)
{
	struct pmusample_rule *rule = &vm->now.rule;

	rule->kind = number == vm->sp ? PMUSAMPLE_RULE_SP :
		     number == vm->fp ? PMUSAMPLE_RULE_FP : PMUSAMPLE_RULE_REGISTER;
	rule->reg = number;
	rule->cfa = (int32_t)offset;
	rule->index = 0;
	rule->addend = 0;
	vm->now.lost_cfa = !is_general(vm, number) || !fits(offset);
}

static bool accept(struct machine *vm, unsigned int op)
{
	bool is_next = vm->next < vm->end && *vm->next == op;

	vm->next += is_next;
	return is_next;
}

static bool read_base(struct machine *vm, uint64_t *number, uint64_t *offset)
{
	if (vm->next == vm->end || *vm->next < DW_OP_breg0 || *vm->next > DW_OP_breg31)
		return false;
	*number = *vm->next++ - DW_OP_breg0;
	*offset = read_leb(vm, true);
	return true;
}

/* A function that aligns its stack, or OpenSSL's, keeps the old stack pointer in memory. */
static void read_cfa_expression(struct machine *vm)
{
	struct pmusample_rule *rule = &vm->now.rule;
	uint64_t number, offset, index = PMUSAMPLE_NO_REG, addend = 0;
	bool known = read_base(vm, &number, &offset), loads;

	if (known)
		set_cfa(vm, number, offset);
	if (read_base(vm, &index, &offset))
		known &= !offset && is_general(vm, index) && accept(vm, DW_OP_lit8) &&
			 accept(vm, DW_OP_mul) && accept(vm, DW_OP_plus);
	loads = accept(vm, DW_OP_deref);
	if (loads && accept(vm, DW_OP_plus_uconst))
		addend = read_leb(vm, false);
	if (!known || vm->next != vm->end || !fits(addend) || (!loads && index != PMUSAMPLE_NO_REG)) {
		vm->now.lost_cfa = true;
	} else if (loads) {
		rule->kind = PMUSAMPLE_RULE_LOAD;
		rule->index = index;
		rule->addend = (int32_t)addend;
	}
}

static void read_expression(struct machine *vm, unsigned int op)
{
	uint64_t number = op == DW_CFA_def_cfa_expression ? 0 : read_leb(vm, false), base, offset;
	uint64_t size = read_leb(vm, false);
	const uint8_t *end = vm->end;

	vm->failed |= size > (size_t)(end - vm->next);
	if (vm->failed)
		return;
	vm->end = vm->next + size;
	if (op == DW_CFA_def_cfa_expression)
		read_cfa_expression(vm);
	else
		set_saved(vm, number, PMUSAMPLE_RULE_AT_FP,
			  op != DW_CFA_expression || number != vm->fp || !read_base(vm, &base, &offset) ||
			  base != vm->fp || offset || vm->next != vm->end);
	vm->next = vm->end;
	vm->end = end;
}

/* A lost frame pointer or rbx matters only to a caller that needs it, whose step then fails. */
static void add_row(const struct machine *vm)
{
	if (vm->now.is_root)
		unwind_table_add_kind(vm->table, vm->position, PMUSAMPLE_RULE_ROOT);
	else if (vm->failed || vm->now.lost_cfa || vm->now.rule.ra == PMUSAMPLE_RULE_LOST)
		unwind_table_add_kind(vm->table, vm->position, PMUSAMPLE_RULE_NONE);
	else if (vm->type == EM_AARCH64 && vm->now.rule.ra == PLT_PUSHED / 2 && !vm->now.rule.fp)
		unwind_table_add(vm->table, vm->position, &(struct pmusample_rule){
			(int32_t)((uint32_t)vm->now.rule.cfa + PLT_PUSHED), -PLT_PUSHED / 2,
			.kind = vm->now.rule.kind, .reg = vm->now.rule.reg });
	else
		unwind_table_add(vm->table, vm->position, &vm->now.rule);
}

static void advance(struct machine *vm, uint64_t delta)
{
	add_row(vm);
	delta *= vm->cie->code_alignment_factor;
	vm->position = delta < vm->limit - vm->position ? vm->position + delta : vm->limit;
}

static uint64_t read_offset(struct machine *vm, bool is_signed)
{
	return read_leb(vm, is_signed) * (uint64_t)vm->cie->data_alignment_factor;
}

/* The instructions whose first operand is a register. False for any other. */
static bool execute_on_register(struct machine *vm, unsigned int op)
{
	uint64_t number = read_leb(vm, false);

	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_saved(vm, number, read_offset(vm, op == DW_CFA_offset_extended_sf), false);
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_saved(vm, number, read_offset(vm, op == DW_CFA_val_offset_sf), true);
		return true;
	case DW_CFA_restore_extended:
		restore(vm, number);
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		set_saved(vm, number, 0, false);
		vm->now.is_root |= op == DW_CFA_undefined && track(vm, number) == RETURN;
		return true;
	case DW_CFA_register:
		set_in_register(vm, number, read_leb(vm, false));
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		set_cfa(vm, number, op == DW_CFA_def_cfa ? read_leb(vm, false) : read_offset(vm, true));
		return true;
	case DW_CFA_def_cfa_register:
		set_cfa(vm, number, vm->now.rule.cfa);
		return true;
	}
	return false;
}

static void execute(struct machine *vm, unsigned int op)
{
	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state:	/* the module strips every signature */
		break;
	case DW_CFA_advance_loc + 0 ... DW_CFA_advance_loc + 0x3f:
		advance(vm, op - DW_CFA_advance_loc);
		break;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		advance(vm, read_fixed(vm, 1U << (op - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_offset + 0 ... DW_CFA_offset + 0x3f:
		set_saved(vm, op - DW_CFA_offset, read_offset(vm, false), false);
		break;
	case DW_CFA_restore + 0 ... DW_CFA_restore + 0x3f:
		restore(vm, op - DW_CFA_restore);
		break;
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		set_cfa(vm, vm->now.rule.reg,
			op == DW_CFA_def_cfa_offset ? read_leb(vm, false) : read_offset(vm, true));
		break;
	case DW_CFA_remember_state:
		vm->failed |= vm->depth == MAX_REMEMBERED;
		if (!vm->failed)
			vm->remembered[vm->depth++] = vm->now;
		break;
	case DW_CFA_restore_state:
		vm->failed |= !vm->depth;
		if (!vm->failed)
			vm->now = vm->remembered[--vm->depth];
		break;
	case DW_CFA_def_cfa_expression:
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		read_expression(vm, op);
		break;
	case DW_CFA_GNU_args_size:
		read_leb(vm, false);
		break;
	default:
		vm->failed |= !execute_on_register(vm, op);
	}
}

static void run(struct machine *vm, const uint8_t *code, const uint8_t *end)
{
	vm->next = code;
	vm->end = end;
	while (vm->next < vm->end && !vm->failed && vm->position < vm->limit)
		execute(vm, *vm->next++);
}

void cfi_add_rows(struct unwind_table *table, unsigned int machine, uint64_t start, uint64_t end,
		  const struct cfi_program *program)
{
	struct machine vm;

	if (strchr(program->cie->augmentation, 'S')) {
		unwind_table_add_kind(table, start, PMUSAMPLE_RULE_SIGNAL);
		return;
	}
	vm.table = table;
	vm.cie = program->cie;
	vm.type = machine;
	vm.sp = machine == EM_X86_64 ? PMUSAMPLE_X86_SP : machine == EM_PPC64 ? 1 : PMUSAMPLE_ARM64_SP;
	vm.fp = machine == EM_X86_64 ? PMUSAMPLE_X86_BP : machine == EM_PPC64 ? 31 : 29;
	vm.position = start;
	vm.limit = end;
	vm.now = (struct state){ .rule.ra_reg = unwind_entry_rule(machine).ra_reg, .lost_cfa = true };
	vm.initial = vm.now;
	vm.depth = 0;
	vm.failed = false;
	run(&vm, vm.cie->initial_instructions, vm.cie->initial_instructions_end);
	vm.initial = vm.now;
	run(&vm, program->code, program->code_end);
	if (vm.position < end)
		add_row(&vm);
}
