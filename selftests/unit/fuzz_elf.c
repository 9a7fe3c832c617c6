// SPDX-License-Identifier: GPL-2.0-only
/* Go's table of functions and the unwind table, as the sections of an otherwise sound ELF file. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "symbols/elf/file.h"

#define NAMES "\0.shstrtab\0.gopclntab\0.eh_frame\0.debug_frame\0.rela.dyn\0.go.module\0.plt"

struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[8];
	char names[80];
	uint8_t data[];
};

static struct wrapper *wrap(const uint8_t *data, size_t size)
{
	struct wrapper *file = calloc(1, sizeof(*file) + size);
	Elf64_Word name = 1;

	file->header = (Elf64_Ehdr){
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT }, ET_EXEC,
		EM_X86_64, EV_CURRENT, .e_shoff = sizeof(Elf64_Ehdr), .e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = ARRAY_SIZE(file->sections), .e_shstrndx = 1 };
	memcpy(file->names, NAMES, sizeof(NAMES));
	memcpy(file->data, data, size);
	for (size_t i = 1; i < ARRAY_SIZE(file->sections); i++, name += strlen(file->names + name) + 1)
		file->sections[i] = (Elf64_Shdr){ name, SHT_PROGBITS, 0, 0x1000, sizeof(*file), size };
	file->sections[1] = (Elf64_Shdr){ 1, SHT_STRTAB, 0, 0, offsetof(struct wrapper, names), sizeof(NAMES) };
	return file;
}

static void check(struct ranges *ranges, bool named)
{
	ranges_sort(ranges);
	for (size_t i = 0; i < ranges->count; i++)
		assert(!named || (*ranges->items[i].name && strlen(ranges->items[i].name) < MAX_NAME));
	for (size_t i = 0; i < ranges->count; i++) {
		const struct range *found = ranges_find(ranges, ranges->items[i].start);

		assert(!found || (found->start <= ranges->items[i].start && ranges->items[i].start < found->end));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const unsigned int machines[] = { EM_X86_64, EM_AARCH64, EM_PPC64 };
	struct elf_file *file = calloc(1, sizeof(*file));
	struct ranges bounds = {};

	assert(elf_handle_open_memory(&file->handles[ROLE_MAIN], wrap(data, size),
				      sizeof(struct wrapper) + size));
	file->path = "";
	ranges_add(&file->segments, &(struct range){ 0, 1ULL << 40 });
	elf_read_go_symbols(file);
	elf_file_bounds(file, &bounds);
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		struct unwind_table table = {};

		file->machine = machines[i];
		elf_file_table(file, false, &table);
		for (uint32_t row = 0; row < table.row_count; row++)
			assert(table.rule_of[row] < table.rule_count &&
			       (!row || table.starts[row - 1] < table.starts[row]));
		unwind_table_free(&table);
	}
	check(&file->symbols, true);
	check(&bounds, false);
	ranges_free(&bounds);
	elf_file_close(file);
	return 0;
}
