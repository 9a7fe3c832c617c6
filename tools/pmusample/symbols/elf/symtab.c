// SPDX-License-Identifier: GPL-2.0-only
/* Reading a file's symbols. */
#include <errno.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/elf/file.h"

#define STUB_SIZE	16
#define MAX_TABLE	(1 << 30)
#define MAX_MINI	(256 << 20)	/* unpacked */
#define OLD_VERSION	0x8000		/* in an entry of .gnu.version */

#define SIZED		(1ULL << 40)

/*
 * A rank among aliases, so that the name which programs use wins. Prefer a size, then a name
 * that is not kept only for old programs, then fewer leading underscores, then a global one,
 * then an exported one, and then a shorter one.
 */
static uint64_t merit(const GElf_Sym *symbol, const char *name, bool old)
{
	unsigned int binding = GELF_ST_BIND(symbol->st_info);
	size_t length = strnlen(name, MAX_NAME), underscores = 0;

	while (underscores < 15 && name[underscores] == '_')
		underscores++;
	return (symbol->st_size ? SIZED : 0) | (uint64_t)!old << 39 | (15ULL - underscores) << 35 |
	       (uint64_t)(binding == STB_GLOBAL) << 34 | (uint64_t)(binding != STB_LOCAL) << 33 |
	       (MAX_NAME - length) << 8 | (UINT8_MAX - (uint8_t)name[length - 1]);
}

/* Assembly often gives no size. In .symtab (@full), such a symbol extends to its section's end. */
static uint64_t reach(Elf *elf, const GElf_Sym *symbol, bool full)
{
	GElf_Shdr header;

	if (symbol->st_size)
		return symbol->st_size;
	if (!full || !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR) || symbol->st_value - header.sh_addr >= header.sh_size)
		return 0;
	return header.sh_addr + header.sh_size - symbol->st_value;
}

static bool is_code(const GElf_Sym *symbol, const char *name)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);

	if (!name || !*name || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && *name != '$' && *name != '.');
}

/*
 * Keep the best of each set of aliases. Keep a symbol with no size only where no other
 * covers it, and end it at the next.
 */
static void settle(struct ranges *symbols)
{
	uint64_t covered = 0;
	size_t kept = 0;

	ranges_sort(symbols);
	for (size_t i = 0; i < symbols->count; i++) {
		const struct range *next = i + 1 < symbols->count ? &symbols->items[i + 1] : NULL;
		struct range symbol = symbols->items[i];

		if ((next && next->start == symbol.start) ||
		    (!(symbol.value & SIZED) && symbol.start < covered))
			continue;
		if (!(symbol.value & SIZED) && next && next->start < symbol.end)
			symbol.end = next->start;
		if (symbol.end > covered)
			covered = symbol.end;
		symbols->items[kept++] = symbol;
	}
	symbols->count = kept;
}

static bool is_too_large(Elf_Scn *section)
{
	GElf_Shdr header;

	return gelf_getshdr(section, &header) && header.sh_size > MAX_TABLE;
}

/* Add the symbols of one table. Returns how many, or a negative errno. */
static long read_table(struct elf_file *file, Elf *elf, unsigned int type)
{
	Elf_Scn *section = elf_find_section(elf, type, NULL);
	size_t before = file->symbols.count;
	Elf_Data *data, *versions = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!section || !gelf_getshdr(section, &header))
		return 0;
	if (is_too_large(section) || is_too_large(elf_getscn(elf, header.sh_link)))
		return error_set(EFBIG, "its table of symbols is larger than 1 GiB");
	data = elf_getdata(section, NULL);
	if (!data)
		return error_set(ENOEXEC, "it is truncated or damaged");
	if (type == SHT_DYNSYM)
		versions = elf_getdata(elf_find_section(elf, SHT_GNU_versym, NULL), NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name), *version;
		GElf_Versym number;
		uint64_t start, size;
		bool old;

		if (!is_code(&symbol, name) || !elf_file_position(file, symbol.st_value, &start))
			continue;
		size = reach(elf, &symbol, type == SHT_SYMTAB && elf != file->mini.elf);
		old = versions && gelf_getversym(versions, i, &number) && number & OLD_VERSION;
		/* In .symtab the current version is NAME@@VERSION, and an old one NAME@VERSION. */
		version = memchr(name, '@', strnlen(name, MAX_NAME));
		if (version && version > name) {
			old = version[1] != '@';
			name = pool_copy(&file->pool, name, version - name);
		}
		if (size)
			ranges_add(&file->symbols, &(struct range){ start, start + size, name,
								    .value = merit(&symbol, name, old) });
	}
	return (long)(file->symbols.count - before);
}

/* MiniDebugInfo: an ELF file, packed by xz, with the symbols that .dynsym lacks. */
static bool open_mini(struct elf_file *file)
{
	Elf_Data *packed = elf_rawdata(elf_find_section(file->handles[ROLE_MAIN].elf, SHT_PROGBITS,
							".gnu_debugdata"), NULL);
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = LZMA_OK;
	uint8_t *bytes = NULL;

	if (!packed || !packed->d_buf || lzma_stream_decoder(&stream, MAX_MINI, 0) != LZMA_OK)
		return false;
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	for (size_t size = 64 << 10; result == LZMA_OK && size <= MAX_MINI; size *= 2) {
		bytes = must(realloc(bytes, size));
		stream.next_out = bytes + stream.total_out;
		stream.avail_out = size - stream.total_out;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	lzma_end(&stream);
	return elf_handle_open_memory(&file->mini, bytes, result == LZMA_STREAM_END ? stream.total_out : 0);
}

/*
 * Stubs are in the order of their slots in the GOT. A PLT whose size is not what
 * that implies has some other layout, and is left without names.
 */
static void name_stubs(struct elf_file *file)
{
	Elf *elf = file->handles[ROLE_MAIN].elf;
	Elf_Scn *second = elf_find_section(elf, SHT_PROGBITS, ".plt.sec");
	Elf_Scn *relocations = elf_find_section(elf, SHT_RELA, ".rela.plt");
	uint64_t skip = second ? 0 : file->machine == EM_AARCH64 ? 2 : 1, first = UINT64_MAX, start;
	Elf_Data *slots = elf_getdata(relocations, NULL), *targets;
	GElf_Shdr plt, header;
	GElf_Rela slot;
	GElf_Sym target;
	int count;

	if ((file->machine != EM_X86_64 && file->machine != EM_AARCH64) ||
	    !gelf_getshdr(second ?: elf_find_section(elf, SHT_PROGBITS, ".plt"), &plt) ||
	    !gelf_getshdr(relocations, &header) || !elf_file_position(file, plt.sh_addr, &start))
		return;
	for (count = 0; gelf_getrela(slots, count, &slot); count++)
		first = slot.r_offset < first ? slot.r_offset : first;
	targets = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
	if (plt.sh_size != (skip + count) * STUB_SIZE ||
	    !gelf_getshdr(elf_getscn(elf, header.sh_link), &header))
		return;
	for (int i = 0; gelf_getrela(slots, i, &slot); i++) {
		uint64_t index = (slot.r_offset - first) / sizeof(uint64_t);
		uint64_t at = start + (skip + index) * STUB_SIZE;
		const char *name = NULL;
		char stub[MAX_NAME];

		if (index < (uint64_t)count && gelf_getsym(targets, GELF_R_SYM(slot.r_info), &target))
			name = elf_strptr(elf, header.sh_link, target.st_name);
		if (!name || !*name)
			continue;
		snprintf(stub, sizeof(stub), "%s" STUB_SUFFIX, name);
		ranges_add(&file->symbols, &(struct range){
			at, at + STUB_SIZE, pool_copy(&file->pool, stub, strlen(stub)) });
	}
}

/*
 * arm64's signal trampoline ends with its system call. A sample in that call has the next address, which
 * can be the first of another function, and is far more likely than a sample in that one instruction.
 */
static void name_sigreturn(struct elf_file *file)
{
	for (size_t i = 0; file->machine == EM_AARCH64 && i < file->symbols.count; i++) {
		struct range symbol = file->symbols.items[i];

		if (!strcmp(symbol.name, ARM64_SIGRETURN)) {
			ranges_add(&file->symbols,
				   &(struct range){ symbol.end, symbol.end + 1, symbol.name, .value = UINT64_MAX });
			return;
		}
	}
}

int elf_read_symbols(struct elf_file *file)
{
	Elf *main = file->handles[ROLE_MAIN].elf;
	long count = read_table(file, main, SHT_SYMTAB) ?:
		     read_table(file, file->handles[ROLE_DEBUG].elf, SHT_SYMTAB);

	file->stripped = !count;
	if (!count) {
		count = read_table(file, main, SHT_DYNSYM);
		if (open_mini(file) && read_table(file, file->mini.elf, SHT_SYMTAB) > 0)
			file->stripped = false;
	}
	if (count < 0)
		return (int)count;
	settle(&file->symbols);
	if (file->stripped)
		elf_read_go_symbols(file);
	name_stubs(file);
	name_sigreturn(file);
	ranges_sort(&file->symbols);
	return 0;
}
