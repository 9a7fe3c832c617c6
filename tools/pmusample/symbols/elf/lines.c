// SPDX-License-Identifier: GPL-2.0-only
/* Source lines and inlined functions, from DWARF. */
#include <dwarf.h>
#include <stdlib.h>

#include "symbols/elf/file.h"

/* Deeper DIEs are ignored, so that a hostile file cannot use up the stack. */
#define MAX_DEPTH 256

/**
 * struct unit_functions - the functions of one unit
 * @contents: the unit's DIE, or that of its split unit
 * @ranges: by address; a value is an index in @dies
 * @dies: of the functions
 * @count: of those
 * @older: the one that was made before
 */
struct unit_functions {
	Dwarf_Die contents;
	struct ranges ranges;
	Dwarf_Die *dies;
	size_t count;
	struct unit_functions *older;
};

/* dwarf_addrdie() needs .debug_aranges, which LLVM does not write. */
static void read_units(struct elf_file *file)
{
	Dwarf_Off offset = 0, next;
	size_t header_size;

	file->units_read = true;
	for (; !dwarf_nextcu(file->dwarf, offset, &next, &header_size, NULL, NULL, NULL);
	     offset = next) {
		Dwarf_Addr base, start, end;
		ptrdiff_t at = 0;
		Dwarf_Die unit;

		if (!dwarf_offdie(file->dwarf, offset + header_size, &unit))
			continue;
		/* The linker leaves the code that it discarded at address 0. */
		while ((at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0)
			if (start)
				ranges_add(&file->units, &(struct range){
					start, end, .value = offset + header_size });
	}
}

static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
	       dwarf_diename(die);
}

static struct source_line inlined_at(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	struct source_line call = {};
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &number) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		call.source = dwarf_filesrc(files, number, NULL, NULL);
	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number))
		call.line = number;
	return call;
}

static void add_function(struct unit_functions *functions, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	size_t before = functions->ranges.count;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start)
			ranges_add(&functions->ranges,
				   &(struct range){ start, end, .value = functions->count });
	if (functions->ranges.count == before)
		return;
	functions->dies = array_extend(functions->dies, functions->count, sizeof(*die));
	functions->dies[functions->count++] = *die;
}

/* dwarf_getscopes() does not look inside namespaces and types, where Rust and clang put functions. */
static void survey(struct unit_functions *functions, Dwarf_Die *parent, /* NOLINT(misc-no-recursion) */
		   unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			add_function(functions, &die);
		if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
			survey(functions, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static struct unit_functions *functions_of(struct elf_file *file, Dwarf_Die *unit)
{
	Dwarf_Off offset = dwarf_dieoffset(unit);
	struct unit_functions *functions = table_obtain(&file->functions, &file->pool, &offset,
							sizeof(offset), sizeof(*functions));

	if (!functions->contents.addr) {
		functions->contents = elf_split_unit(file, unit);
		functions->older = file->surveyed;
		file->surveyed = functions;
		survey(functions, &functions->contents, 0);
	}
	return functions;
}

/* Move @scope to its child that holds the address. */
static bool enter(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die die;

	if (dwarf_child(scope, &die))
		return false;
	do {
		if (dwarf_tag(&die) != DW_TAG_subprogram && dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

/* Returns the number of levels. levels[0] has its line already. */
static unsigned int add_inlined(struct elf_file *file, Dwarf_Die *unit, uint64_t address,
				struct source_line levels[MAX_INLINED])
{
	struct unit_functions *functions = functions_of(file, unit);
	const struct range *range = ranges_find(&functions->ranges, address);
	Dwarf_Die inlined[MAX_INLINED - 1], scope;
	unsigned int depth = 0, count = 1;

	if (!range)
		return count;
	scope = functions->dies[range->value];
	while (depth < ARRAY_SIZE(inlined) && enter(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			inlined[depth++] = scope;
	while (depth--) {
		levels[count - 1].name = function_name(&inlined[depth]);
		levels[count++] = inlined_at(&functions->contents, &inlined[depth]);
	}
	return count;
}

unsigned int elf_file_lines(struct elf_file *file, uint64_t position,
			    struct source_line levels[MAX_INLINED])
{
	const struct range *range;
	uint64_t address;
	Dwarf_Line *line;
	Dwarf_Die unit;
	int number;

	if (!file->dwarf || !elf_file_address(file, position, &address))
		return 0;
	if (!file->units_read)
		read_units(file);
	range = ranges_find(&file->units, address);
	if (!range || !dwarf_offdie(file->dwarf, range->value, &unit))
		return 0;
	line = dwarf_getsrc_die(&unit, address);
	if (!line || dwarf_lineno(line, &number))
		return 0;
	levels[0] = (struct source_line){ NULL, dwarf_linesrc(line, NULL, NULL), number };
	return add_inlined(file, &unit, address, levels);
}

void elf_file_forget_lines(struct elf_file *file)
{
	for (struct unit_functions *functions = file->surveyed; functions; functions = functions->older) {
		ranges_free(&functions->ranges);
		free(functions->dies);
	}
	table_free(&file->functions);
	ranges_free(&file->units);
}
