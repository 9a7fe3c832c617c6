// SPDX-License-Identifier: GPL-2.0-only
/* Stripping keeps the unwind table, which has an entry (FDE) for nearly every function. */
#include <dwarf.h>
#include <string.h>

#include "symbols/elf/file.h"

/* @address is that of the byte at @next, when the file is loaded where it was linked. */
struct cursor {
	const uint8_t *next, *end;
	uint64_t address;
	size_t word_size;
};

/* Compilers use only numbers of a fixed size here, either absolute or relative to their own place. */
static bool read_encoded(struct cursor *cursor, unsigned int encoding, uint64_t *value)
{
	unsigned int format = encoding & 0x07, base = encoding & 0x70;
	size_t size = format == DW_EH_PE_absptr ? cursor->word_size : 1U << (format - 1);

	if (format == DW_EH_PE_uleb128 || format > DW_EH_PE_udata8 ||
	    (base && base != DW_EH_PE_pcrel) || size > (size_t)(cursor->end - cursor->next))
		return false;
	*value = 0;
	for (size_t i = size; i--;)
		*value = *value << 8 | cursor->next[i];
	if (encoding & DW_EH_PE_signed && size < sizeof(*value) && *value >= (1ULL << 8 * size) / 2)
		*value -= 1ULL << 8 * size;
	*value += base ? cursor->address : 0;
	cursor->next += size;
	cursor->address += size;
	return true;
}

/* How the FDEs of a CIE encode their addresses, or DW_EH_PE_omit. */
static unsigned int encoding_of(const Dwarf_CIE *cie, size_t word_size)
{
	struct cursor data = { cie->augmentation_data,
			       cie->augmentation_data + cie->augmentation_data_size, 0, word_size };
	uint64_t ignored;

	if (*cie->augmentation != 'z')
		return *cie->augmentation ? DW_EH_PE_omit : DW_EH_PE_absptr;
	for (const char *letter = cie->augmentation + 1; *letter && data.next < data.end; letter++) {
		unsigned int encoding = strchr("RLP", *letter) ? *data.next++ : 0;

		if (*letter == 'R')
			return encoding;
		if (*letter == 'P' && !read_encoded(&data, encoding, &ignored))
			return DW_EH_PE_omit;
	}
	return DW_EH_PE_absptr;
}

struct frames {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
	bool is_eh;
};

/* With no section headers, the table's index still points to it. It ends with an empty entry. */
static Elf_Data *find_by_segment(Elf *elf, size_t word_size, uint64_t *address)
{
	GElf_Phdr index = {}, load;
	struct cursor cursor;
	Elf_Data *head;

	for (int i = 0; index.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(elf, i, &index))
			return NULL;
	head = elf_getdata_rawchunk(elf, (int64_t)index.p_offset, 12, ELF_T_BYTE);
	if (!head)
		return NULL;
	cursor = (struct cursor){ head->d_buf + 4, head->d_buf + 12, index.p_vaddr + 4, word_size };
	if (!read_encoded(&cursor, ((const uint8_t *)head->d_buf)[1], address))
		return NULL;
	for (int i = 0; gelf_getphdr(elf, i, &load); i++)
		if (load.p_type == PT_LOAD && *address - load.p_vaddr < load.p_filesz)
			return elf_getdata_rawchunk(elf, (int64_t)(load.p_offset + *address - load.p_vaddr),
						    load.p_filesz - (*address - load.p_vaddr), ELF_T_BYTE);
	return NULL;
}

struct common {
	Dwarf_CIE cie;
	unsigned int encoding;
	bool read;
};

static const struct common *common_at(struct elf_file *file, const struct frames *frames,
				      struct table *known, Dwarf_Off offset, size_t word_size)
{
	struct common *common = table_obtain(known, &file->pool, &offset, sizeof(offset), sizeof(*common));
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (common->read)
		return common;
	*common = (struct common){ .encoding = DW_EH_PE_omit, .read = true };
	if (!dwarf_next_cfi(frames->ident, frames->data, frames->is_eh, offset, &next, &entry) &&
	    dwarf_cfi_cie_p(&entry))
		*common = (struct common){ entry.cie, encoding_of(&entry.cie, word_size), true };
	return common;
}

/* Past an FDE's own augmentation data, which is never so long that its size takes two bytes. */
static const uint8_t *instructions_of(const struct cursor *cursor, const Dwarf_CIE *cie)
{
	if (*cie->augmentation != 'z' || cursor->next == cursor->end)
		return cursor->next;
	return *cursor->next < cursor->end - cursor->next ? cursor->next + 1 + *cursor->next : cursor->end;
}

static void visit_functions(struct elf_file *file, const struct frames *frames, described_fn *visit,
			    void *data)
{
	size_t word_size = frames->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	Dwarf_Off offset = 0, next, cie_offset = 0;
	const struct common *common = NULL;
	struct table known = {};
	Dwarf_CFI_Entry entry;

	for (; !dwarf_next_cfi(frames->ident, frames->data, frames->is_eh, offset, &next, &entry) &&
	       next > offset; offset = next) {
		uint64_t address, size, position;
		struct cursor cursor;

		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (!common || entry.fde.CIE_pointer != cie_offset) {
			cie_offset = entry.fde.CIE_pointer;
			common = common_at(file, frames, &known, cie_offset, word_size);
		}
		cursor = (struct cursor){
			entry.fde.start, entry.fde.end,
			frames->address + (entry.fde.start - (const uint8_t *)frames->data->d_buf), word_size };
		if (cursor.next <= cursor.end && read_encoded(&cursor, common->encoding, &address) &&
		    read_encoded(&cursor, common->encoding & 0x0f, &size) && size &&
		    elf_file_position(file, address, &position))
			visit(data, &(struct range){ position, position + size, .value = address },
			      &(struct cfi_program){ &common->cie, instructions_of(&cursor, &common->cie),
						     cursor.end });
	}
	table_free(&known);
}

/* libdw has read both sections already, so the file need not be open. */
void elf_for_each_described(struct elf_file *file, described_fn *visit, void *data)
{
	static const char *const names[] = { ".eh_frame", ".debug_frame" };
	Elf *elf = file->handles[ROLE_MAIN].elf;
	struct frames frames = { (const unsigned char *)elf_getident(elf, NULL) };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names) && frames.ident[EI_DATA] == ELFDATA2LSB; i++) {
		Elf_Scn *section = elf_find_section(elf, SHT_NULL, names[i]);

		frames.is_eh = !i;
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED &&
		    elf_compress(section, 0, 0) < 0)
			continue;
		frames.data = frames.is_eh ? elf_rawdata(section, NULL) : elf_getdata(section, NULL);
		if (gelf_getshdr(section, &header))
			frames.address = header.sh_addr;
		else if (frames.is_eh && !elf_nextscn(elf, NULL))
			frames.data = find_by_segment(elf, frames.ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
						      &frames.address);
		if (frames.data && frames.data->d_buf)
			visit_functions(file, &frames, visit, data);
	}
}

static void add_bounds(void *bounds, const struct range *function, const struct cfi_program *program)
{
	ranges_add(bounds, function);
}

void elf_file_bounds(struct elf_file *file, struct ranges *bounds)
{
	elf_for_each_described(file, add_bounds, bounds);
	ranges_sort(bounds);
}
