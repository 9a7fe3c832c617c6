// SPDX-License-Identifier: GPL-2.0-only
/* Source lines and inlined functions, from DWARF. */
#include <dwarf.h>
#include <stdlib.h>

#include "symbols/elf/file.h"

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

/* Returns the number of levels. levels[0] has its line already. */
static unsigned int add_inlined(Dwarf_Die *unit, uint64_t address,
				struct source_line levels[MAX_INLINED])
{
	Dwarf_Die *lexical = NULL, *scopes = NULL;
	unsigned int count = 1;
	int depth = 0;

	/*
	 * For an inlined function, dwarf_getscopes() continues into its definition, not
	 * its caller. dwarf_getscopes_die() gives the callers.
	 */
	if (dwarf_getscopes(unit, address, &lexical) > 0)
		depth = dwarf_getscopes_die(&lexical[0], &scopes);
	for (int i = 0; i < depth && count < MAX_INLINED; i++) {
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram)
			break;
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		levels[count - 1].name = function_name(&scopes[i]);
		levels[count++] = inlined_at(unit, &scopes[i]);
	}
	free(lexical);
	free(scopes);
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
	return add_inlined(&unit, address, levels);
}
