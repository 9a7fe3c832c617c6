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
/* add $size, %rsp */
#define X86_ADD_SIZE	4

/* The words of the header, from Go 1.18 on. Before, there was no TEXT. */
enum { FUNCTION_COUNT = 1, TEXT = 3, NAMES, PC_TABLES = 7, FUNCTIONS };
/* Offsets in a function's description, from Go 1.18 on. Go 1.20 has its flags one word later. */
enum { DESCRIPTION_NAME = 4, DESCRIPTION_PCSP = 16, DESCRIPTION_FLAGS = 37 };
enum { TOP_FRAME = 1, WRITES_SP = 2 };
/* Words of the runtime's moduledata. */
enum { MODULE_LOWEST_PC = 20, MODULE_TEXT = 22 };

/* 0 if it lies outside. */
static uint64_t number_at(const struct elf_bytes *bytes, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset > bytes->size || size > bytes->size - offset)
		return 0;
	while (size--)
		value = value << 8 | bytes->data[offset + size];
	return value;
}

static uint64_t word(const struct elf_bytes *bytes, unsigned int index)
{
	return number_at(bytes, 8ULL * index, 8);
}

static struct elf_bytes section_bytes(Elf *elf, const char *name)
{
	Elf_Scn *section = elf_find_section(elf, SHT_NULL, name);
	Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return (struct elf_bytes){};
	return (struct elf_bytes){ data->d_buf, data->d_size, header.sh_addr };
}

/* The magic, two zeros, the least length of an instruction, and the size of a pointer. */
static bool is_table(const struct elf_bytes *bytes)
{
	uint64_t magic = number_at(bytes, 0, 6), quantum = number_at(bytes, 6, 1);

	return (magic == MAGIC_1_16 || magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       (quantum == 1 || quantum == 2 || quantum == 4) && number_at(bytes, 7, 1) == 8;
}

/* An external linker merges the table into a larger section. */
static bool find_table(Elf *elf, struct elf_bytes *table)
{
	static const char *const names[] = { ".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro" };
	size_t count = ARRAY_SIZE(names) - !elf_find_section(elf, SHT_NULL, ".go.buildinfo");

	for (size_t i = 0; i < count; i++)
		for (*table = section_bytes(elf, names[i]); table->size >= 8;
		     *table = (struct elf_bytes){ table->data + 8, table->size - 8, table->address + 8 })
			if (is_table(table))
				return true;
	return false;
}

/* The address that the table's offsets count from, or 0. */
static uint64_t find_text(Elf *elf, const struct elf_bytes *table)
{
	struct elf_bytes relocations = section_bytes(elf, ".rela.dyn");
	struct elf_bytes module = section_bytes(elf, ".go.module");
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
static void visit_all(struct elf_file *file, go_function_fn *visit, void *data)
{
	Elf *elf = file->handles[ROLE_MAIN].elf;
	uint64_t text = 0, names, rows;
	struct elf_bytes table;
	size_t width;
	bool old;

	if (!find_table(elf, &table))
		return;
	file->go = table;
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
			visit(data, &(struct range){ position, position + (end - start),
						     (const char *)table.data + name },
			      table.data + MIN(description, table.size));
	}
}

static void add_symbol(void *symbols, const struct range *function, const uint8_t *description)
{
	ranges_add(symbols, function);
}

void elf_read_go_symbols(struct elf_file *file)
{
	visit_all(file, add_symbol, &file->symbols);
}

void elf_for_each_go_function(struct elf_file *file, go_function_fn *visit, void *data)
{
	if (find_table(file->handles[ROLE_MAIN].elf, &file->go) && number_at(&file->go, 0, 4) != MAGIC_1_16)
		visit_all(file, visit, data);
}

static uint32_t read_varint(const struct elf_bytes *bytes, uint64_t *offset)
{
	uint32_t value = 0, byte = 0x80;

	for (unsigned int shift = 0; byte & 0x80 && shift < 32; shift += 7) {
		byte = number_at(bytes, (*offset)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* A frame has its caller's frame pointer at the top on x86. On arm64 it is just below the bottom. */
static struct pmusample_rule rule_for(unsigned int machine, int32_t size)
{
	if (size <= 0 || size > INT32_MAX - 8)
		return size ? (struct pmusample_rule){ .kind = PMUSAMPLE_RULE_NONE } : unwind_entry_rule(machine);
	if (machine == EM_X86_64)
		return (struct pmusample_rule){ .cfa = size + 8, .ra = -8, .fp = -16 };
	return (struct pmusample_rule){ .cfa = size, .ra = -size, .fp = machine == EM_AARCH64 ? -size - 8 : 0 };
}

static bool is_named(const struct elf_bytes *go, uint64_t description, const char *name)
{
	uint64_t at = word(go, NAMES) + number_at(go, description + DESCRIPTION_NAME, 4);

	return at < go->size && !strncmp((const char *)go->data + at, name, go->size - at);
}

static uint64_t flags_of(const struct elf_bytes *go, uint64_t description)
{
	return number_at(go, description + DESCRIPTION_FLAGS + (number_at(go, 0, 4) == MAGIC_1_20 ? 4 : 0), 1);
}

/* C can call back into Go, which may move the goroutine's stack from under asmcgocall's frame pointer. */
bool elf_go_needs_code(const struct elf_file *file, const uint8_t *description)
{
	uint64_t at = description - file->go.data;

	return file->machine == EM_X86_64 && flags_of(&file->go, at) & WRITES_SP &&
	       !is_named(&file->go, at, "runtime.asmcgocall");
}

/* How many bytes of x86 code at @start finish setting the frame pointer; 0 if that is no prologue. */
static unsigned int prologue_size(const struct elf_file *file, uint64_t start, uint32_t size)
{
	const uint8_t pushed[] = { 0x55, 0x48, 0x89, 0xe5 };	/* push %rbp; mov %rsp, %rbp */
	/* Up to Go 1.20: mov %rbp, top(%rsp); lea top(%rsp), %rbp */
	const uint8_t stored[] = { 0x48, 0x89, 0x6c, 0x24, size - 8, 0x48, 0x8d, 0x6c, 0x24, size - 8 };
	uint8_t code[1 + sizeof(stored)];

	if (size > INT8_MAX || !elf_handle_read(&file->handles[ROLE_MAIN], start - 1, code, sizeof(code)))
		return 0;
	if (size == 8)
		return memcmp(code, pushed, sizeof(pushed)) ? 0 : sizeof(pushed) - 1;
	return memcmp(code + 1, stored, sizeof(stored)) ? 0 : sizeof(stored);
}

/* From @start to @end the frame has @size bytes. */
struct stretch {
	uint64_t start, end, next;
	uint32_t size;
};

/* The table holds a series of changes: each is by how much, and then for how much code. */
static bool next_stretch(const struct elf_bytes *go, struct stretch *stretch, uint64_t end)
{
	uint32_t change = read_varint(go, &stretch->next);

	stretch->size += -(change & 1) ^ change >> 1;
	stretch->start = stretch->end;
	stretch->end += read_varint(go, &stretch->next) * number_at(go, 6, 1);
	return change && stretch->start < end;
}

/*
 * A function that changes stacks is crossed by the frame pointer. That is a guess, unless it has
 * set up a frame: before Go 1.21 systemstack, for one, has none.
 */
static void add_switching_rows(const struct elf_file *file, struct unwind_table *table,
			       struct stretch stretch, uint64_t end)
{
	const struct pmusample_rule kept = { .kind = PMUSAMPLE_RULE_FRAME, .addend = 1 };
	struct pmusample_rule edge = unwind_entry_rule(EM_X86_64);
	uint64_t start = stretch.end;
	unsigned int prologue;

	if (!next_stretch(&file->go, &stretch, end) || stretch.size || !next_stretch(&file->go, &stretch, end))
		return;
	prologue = prologue_size(file, stretch.start, stretch.size);
	if (!prologue)
		return;
	unwind_table_add(table, start, &edge);
	edge.cfa += (int32_t)stretch.size;
	unwind_table_add(table, stretch.start, &edge);
	unwind_table_add(table, stretch.start + prologue, &kept);
	while (next_stretch(&file->go, &stretch, end)) {
		struct pmusample_rule rule = stretch.size ? kept : unwind_entry_rule(EM_X86_64);

		/* The older epilogue restores the frame pointer, and then frees the frame. */
		if (!stretch.size && edge.cfa > 16)
			unwind_table_add(table, stretch.start - X86_ADD_SIZE, &edge);
		unwind_table_add(table, stretch.start, &rule);
	}
}

/* mcall and morestack leave a goroutine for good. Go's own tracebacks end at a signal too. */
static bool is_root(const struct elf_bytes *go, uint64_t description)
{
	static const char *const names[] = {
		"runtime.mcall", "runtime.morestack", "_rt0_amd64", "_rt0_amd64_linux", "_rt0_arm64_linux",
		"_rt0_ppc64le_linux",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_named(go, description, names[i]))
			return true;
	return flags_of(go, description) & TOP_FRAME && !is_named(go, description, "runtime.sigtramp");
}

/* A signal's handler makes it look as if the goroutine had called these. */
static bool is_forged(const struct elf_bytes *go, uint64_t description)
{
	return is_named(go, description, "runtime.asyncPreempt") ||
	       is_named(go, description, "runtime.sigpanic") || is_named(go, description, "runtime.sigpanic0");
}

void elf_add_go_rows(const struct elf_file *file, struct unwind_table *table, uint64_t start, uint64_t end,
		     const uint8_t *description)
{
	const struct elf_bytes *go = &file->go;
	uint64_t at = description - go->data, changes = number_at(go, at + DESCRIPTION_PCSP, 4);
	struct stretch stretch = { start, start, word(go, PC_TABLES) + changes, UINT32_MAX };
	bool forged = is_forged(go, at);

	if (is_root(go, at)) {
		unwind_table_add_kind(table, start, PMUSAMPLE_RULE_ROOT);
		return;
	}
	unwind_table_add(table, start, &(struct pmusample_rule){ .kind = PMUSAMPLE_RULE_NONE, .addend = 1 });
	if (changes && elf_go_needs_code(file, description))
		add_switching_rows(file, table, stretch, end);
	while (changes && !(flags_of(go, at) & WRITES_SP) && next_stretch(go, &stretch, end)) {
		struct pmusample_rule rule = rule_for(file->machine, (int32_t)stretch.size);

		rule.addend = forged && rule.kind == PMUSAMPLE_RULE_SP;
		unwind_table_add(table, stretch.start, &rule);
	}
}
