// SPDX-License-Identifier: GPL-2.0-only
/*
 * Go's runtime needs its functions' names for tracebacks, so stripping leaves its table
 * of them, the pclntab. This reads those of Go 1.16 and later, for 64-bit little-endian programs.
 */
#include <string.h>
#include <sys/param.h>

#include "symbols/elf/file.h"

#define MAGIC_1_16	0xfffffffa
#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1

/* The words of the header, from Go 1.18 on. Before, there was no TEXT. */
enum { FUNCTION_COUNT = 1, TEXT = 3, NAMES, FUNCTIONS = 8 };
/* Words of the runtime's moduledata. */
enum { MODULE_LOWEST_PC = 20, MODULE_TEXT = 22 };

struct bytes {
	const uint8_t *data;
	size_t size;
	uint64_t address;
};

/* 0 if it lies outside. */
static uint64_t number_at(const struct bytes *bytes, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset > bytes->size || size > bytes->size - offset)
		return 0;
	while (size--)
		value = value << 8 | bytes->data[offset + size];
	return value;
}

static uint64_t word(const struct bytes *bytes, unsigned int index)
{
	return number_at(bytes, 8ULL * index, 8);
}

static struct bytes section_bytes(Elf *elf, const char *name)
{
	Elf_Scn *section = elf_find_section(elf, SHT_NULL, name);
	Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return (struct bytes){};
	return (struct bytes){ data->d_buf, data->d_size, header.sh_addr };
}

/* The magic, two zeros, the least length of an instruction, and the size of a pointer. */
static bool is_table(const struct bytes *bytes)
{
	uint64_t magic = number_at(bytes, 0, 6), quantum = number_at(bytes, 6, 1);

	return (magic == MAGIC_1_16 || magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       (quantum == 1 || quantum == 2 || quantum == 4) && number_at(bytes, 7, 1) == 8;
}

/* An external linker merges the table into a larger section. */
static bool find_table(Elf *elf, struct bytes *table)
{
	static const char *const names[] = { ".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro" };
	size_t count = ARRAY_SIZE(names) - !elf_find_section(elf, SHT_NULL, ".go.buildinfo");

	for (size_t i = 0; i < count; i++)
		for (*table = section_bytes(elf, names[i]); table->size >= 8;
		     *table = (struct bytes){ table->data + 8, table->size - 8, table->address + 8 })
			if (is_table(table))
				return true;
	return false;
}

/* The address that the table's offsets count from, or 0. */
static uint64_t find_text(Elf *elf, const struct bytes *table)
{
	struct bytes relocations = section_bytes(elf, ".rela.dyn");
	struct bytes module = section_bytes(elf, ".go.module");
	uint64_t first = number_at(table, word(table, FUNCTIONS), 4);

	if (word(table, TEXT))
		return word(table, TEXT);
	for (size_t at = 0; at < relocations.size; at += sizeof(Elf64_Rela))
		if (number_at(&relocations, at, 8) == table->address + 8ULL * TEXT)
			return number_at(&relocations, at + offsetof(Elf64_Rela, r_addend), 8);
	return word(&module, MODULE_TEXT) + first == word(&module, MODULE_LOWEST_PC) ?
	       word(&module, MODULE_TEXT) : 0;
}

/* Each row is a function's start and the offset of its description. A last row has only a start. */
void elf_read_go_symbols(struct elf_file *file)
{
	Elf *elf = file->handles[ROLE_MAIN].elf;
	uint64_t text = 0, names, rows;
	struct bytes table;
	size_t width;
	bool old;

	if (!find_table(elf, &table))
		return;
	old = number_at(&table, 0, 4) == MAGIC_1_16;
	width = old ? 8 : 4;
	names = word(&table, NAMES - old);
	rows = word(&table, FUNCTIONS - old);
	if (!old)
		text = find_text(elf, &table);
	if ((!old && !text) || word(&table, FUNCTION_COUNT) > table.size / (2 * width))
		return;

	for (uint64_t i = 0, row = rows; i < word(&table, FUNCTION_COUNT); i++, row += 2 * width) {
		uint64_t start = number_at(&table, row, width), position;
		uint64_t end = number_at(&table, row + 2 * width, width);
		uint64_t description = rows + number_at(&table, row + width, width);
		uint64_t name = names + number_at(&table, description + width, 4);

		if (start < end && name < table.size && table.data[name] &&
		    memchr(table.data + name, 0, MIN(table.size - name, MAX_NAME)) &&
		    elf_file_position(file, text + start, &position))
			ranges_add(&file->symbols, &(struct range){ position, position + (end - start),
								    (const char *)table.data + name });
	}
}
