// SPDX-License-Identifier: GPL-2.0-only
/* Shows an ELF file to the languages, which look for their interpreters in it. */
#include <string.h>
#include <unistd.h>

#include "symbols/elf/file.h"
#include "unwind/language.h"

#define MAX_SEGMENTS	64

struct search {
	const struct elf_handle *handle;
	range_fn *on_read;
	void *data;
};

static bool find_in(Elf *elf, unsigned int type, const char *name, GElf_Sym *symbol)
{
	Elf_Scn *section = elf_find_section(elf, type, NULL);
	const Elf_Data *strings;
	Elf_Data *symbols;
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header))
		return false;
	/* Nearly every file lacks the name, and this tells that quickly. */
	strings = elf_rawdata(elf_getscn(elf, header.sh_link), NULL);
	if (!strings || !strings->d_buf || !memmem(strings->d_buf, strings->d_size, name, strlen(name) + 1))
		return false;
	symbols = elf_getdata(section, NULL);
	for (int i = 0; gelf_getsym(symbols, i, symbol); i++)
		if (symbol->st_shndx != SHN_UNDEF &&
		    !strcmp(elf_strptr(elf, header.sh_link, symbol->st_name) ?: "", name))
			return true;
	return false;
}

static bool find_symbol(void *context, const char *name, uint64_t *address, uint64_t *size)
{
	const struct search *search = context;
	GElf_Sym symbol;

	if (!find_in(search->handle->elf, SHT_DYNSYM, name, &symbol) &&
	    !find_in(search->handle->elf, SHT_SYMTAB, name, &symbol))
		return false;
	*address = symbol.st_value;
	*size = symbol.st_size;
	return true;
}

static bool find_position(void *context, uint64_t address, uint64_t *position)
{
	const struct search *search = context;
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(search->handle->elf, i, &segment); i++) {
		*position = search->handle->base + segment.p_offset + (address - segment.p_vaddr);
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return true;
	}
	return false;
}

static bool read_at(void *context, uint64_t address, void *to, size_t size)
{
	const struct search *search = context;
	uint64_t position;

	if (!search->handle->file || !find_position(context, address, &position))
		return false;
	if (search->on_read)
		search->on_read(search->data, position - search->handle->base, size);
	return pread(fileno(search->handle->file), to, size, (off_t)position) == (ssize_t)size;
}

int elf_find_interpreter(const struct elf_handle *handle, struct pmusample_interpreter *interpreter,
			 range_fn *on_read, void *data)
{
	struct search search = { handle, on_read, data };
	GElf_Ehdr header;

	if (!gelf_getehdr(handle->elf, &header))
		return 0;
	return language_describe(&(struct program){ header.e_machine,
						    header.e_ident[EI_CLASS] == ELFCLASS64 &&
							    header.e_ident[EI_DATA] == ELFDATA2LSB,
						    &search, find_symbol, read_at, find_position },
				 interpreter);
}
