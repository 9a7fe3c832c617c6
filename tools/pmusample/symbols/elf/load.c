// SPDX-License-Identifier: GPL-2.0-only
/* Reading a file's segments and symbols, and opening its debugging information. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/elf/file.h"
#include "unwind/cfi/compile.h"
#include "util/error.h"

#define MAX_SEGMENTS	64
#define STUB_SIZE	16

static Elf_Scn *find_section(Elf *elf, unsigned int type, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == type &&
		    (!name || !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name)))
			return section;
	return NULL;
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr header;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->main.elf, i, &header); i++)
		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			ranges_add(&file->segments, &(struct range){
				header.p_offset, header.p_offset + header.p_filesz,
				.value = header.p_vaddr });
}

bool elf_file_address(struct elf_file *file, uint64_t position, uint64_t *address)
{
	const struct range *segment = ranges_find(&file->segments, position);

	if (segment)
		*address = segment->value + (position - segment->start);
	return segment;
}

static bool find_position(const struct elf_file *file, uint64_t address, uint64_t *position)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct range *segment = &file->segments.items[i];

		*position = segment->start + (address - segment->value);
		if (address - segment->value < segment->end - segment->start)
			return true;
	}
	return false;
}

#define SIZED	(1ULL << 40)

/*
 * A rank among aliases. Prefer a size, then not weak, then global, then fewer leading
 * underscores, then a longer name.
 */
static uint64_t merit(const GElf_Sym *symbol, const char *name)
{
	unsigned int binding = GELF_ST_BIND(symbol->st_info);
	size_t length = strnlen(name, MAX_NAME), underscores = 0;

	while (underscores < 15 && name[underscores] == '_')
		underscores++;
	return (symbol->st_size ? SIZED : 0) | (uint64_t)(binding != STB_WEAK) << 33 |
	       (uint64_t)(binding == STB_GLOBAL) << 32 | (15 - underscores) << 16 | length;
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

static bool read_symbols(struct symbols *symbols, struct image *image, Elf *elf, unsigned int type)
{
	Elf_Scn *section = find_section(elf, type, NULL);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header))
		return false;
	for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name), *version;
		uint64_t start, size;

		if (!is_code(&symbol, name) || !find_position(image->elf, symbol.st_value, &start))
			continue;
		size = reach(elf, &symbol, type == SHT_SYMTAB);
		version = memchr(name, '@', strnlen(name, MAX_NAME));
		if (version && version > name)
			name = symbols_string(symbols, name, version - name);
		if (size)
			ranges_add(&image->symbols, &(struct range){ start, start + size, name,
								     .value = merit(&symbol, name) });
	}
	settle(&image->symbols);
	return image->symbols.count;
}

/*
 * Stubs are in the order of their slots in the GOT. A PLT whose size is not what
 * that implies has some other layout, and is left without names.
 */
static void name_stubs(struct symbols *symbols, struct image *image)
{
	const struct elf_file *file = image->elf;
	Elf *elf = file->main.elf;
	Elf_Scn *second = find_section(elf, SHT_PROGBITS, ".plt.sec");
	Elf_Scn *relocations = find_section(elf, SHT_RELA, ".rela.plt");
	uint64_t skip = second ? 0 : file->machine == EM_AARCH64 ? 2 : 1, first = UINT64_MAX, start;
	Elf_Data *slots = elf_getdata(relocations, NULL), *targets;
	GElf_Shdr plt, header;
	GElf_Rela slot;
	GElf_Sym target;
	int count;

	if ((file->machine != EM_X86_64 && file->machine != EM_AARCH64) ||
	    !gelf_getshdr(second ?: find_section(elf, SHT_PROGBITS, ".plt"), &plt) ||
	    !gelf_getshdr(relocations, &header) || !find_position(file, plt.sh_addr, &start))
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
		ranges_add(&image->symbols, &(struct range){
			at, at + STUB_SIZE, symbols_string(symbols, stub, sizeof(stub)) });
	}
}

static bool has_section(const struct elf_handle *handle, const char *name)
{
	return find_section(handle->elf, SHT_PROGBITS, name);
}

static void open_dwarf(struct symbols *symbols, struct elf_file *file, const char *root)
{
	const char *wanted = symbols->options.lines ? ".debug_info" : ".debug_frame";
	const struct elf_handle *holder = has_section(&file->main, wanted) ? &file->main :
					  has_section(&file->debug, wanted) ? &file->debug :
					  has_section(&file->main, ".debug_frame") ? &file->main : NULL;

	if (holder)
		file->dwarf = dwarf_begin_elf(holder->elf, DWARF_C_READ, NULL);
	if (!file->dwarf || !symbols->options.lines || !has_section(holder, ".gnu_debugaltlink"))
		return;

	/* Left to itself, libdw would open whatever path the file names, even a FIFO's. */
	if (elf_locate_shared(symbols, root, file))
		file->shared_dwarf = dwarf_begin_elf(file->shared.elf, DWARF_C_READ, NULL);
	if (file->shared_dwarf)
		dwarf_setalt(file->dwarf, file->shared_dwarf);
	else
		file->units_read = true;
}

int elf_file_load(struct symbols *symbols, struct image *image)
{
	struct elf_handle handle = {};
	struct elf_file *file;
	char root[PATH_MAX];
	GElf_Ehdr header;
	int err = elf_locate(symbols, image, &handle, root);

	if (err)
		return err;
	file = must(calloc(1, sizeof(*file)));
	file->main = handle;
	file->machine = gelf_getehdr(handle.elf, &header) ? header.e_machine : EM_NONE;
	image->elf = file;
	image_set_build_id(image, &handle.build_id);
	read_segments(file);

	if (!find_section(handle.elf, SHT_SYMTAB, NULL) ||
	    (symbols->options.lines && !has_section(&handle, ".debug_info")))
		elf_locate_debug(symbols, image, root, file);
	if (!read_symbols(symbols, image, handle.elf, SHT_SYMTAB) &&
	    !read_symbols(symbols, image, file->debug.elf, SHT_SYMTAB))
		read_symbols(symbols, image, handle.elf, SHT_DYNSYM);
	name_stubs(symbols, image);
	file->eh_frame = dwarf_getcfi_elf(handle.elf);
	open_dwarf(symbols, file, root);

	/* A trace can name more files than a process may keep open. */
	elf_handle_detach(&file->main);
	elf_handle_detach(&file->debug);
	elf_handle_detach(&file->shared);
	return 0;
}

bool elf_file_rule(struct elf_file *file, uint64_t position, struct unwind_rule *rule)
{
	Dwarf_Frame *frame;
	uint64_t address;
	bool compiled;

	if (!elf_file_address(file, position, &address) ||
	    (dwarf_cfi_addrframe(file->eh_frame, address, &frame) &&
	     dwarf_cfi_addrframe(dwarf_getcfi(file->dwarf), address, &frame)))
		return false;
	compiled = cfi_compile(frame, file->machine, address, rule);
	free(frame);
	return compiled;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	dwarf_cfi_end(file->eh_frame);
	dwarf_end(file->dwarf);
	dwarf_end(file->shared_dwarf);
	elf_handle_close(&file->main);
	elf_handle_close(&file->debug);
	elf_handle_close(&file->shared);
	ranges_free(&file->segments);
	ranges_free(&file->units);
	free(file);
}
