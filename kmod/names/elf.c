// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the headers in an ELF file's first page, if that is in memory. The file
 * is untrusted and may be changing, so each header is copied before it is checked.
 */

#include <linux/elf.h>
#include <linux/highmem.h>
#include <linux/pagemap.h>

#include "names/elf.h"

#define NT_GNU_BUILD_ID		3
/* Linkers make up to three. A page of them would make the search quadratic. */
#define MAX_NOTE_SEGMENTS	8

static bool fetch(void *to, const void *page, u64 offset, u64 size)
{
	if (offset > PAGE_SIZE || size > PAGE_SIZE - offset)
		return false;
	memcpy(to, page + offset, size);
	return true;
}

static u32 search_notes(const void *page, const Elf64_Phdr *segment, u8 *id, size_t size)
{
	u64 offset = segment->p_offset, end = offset + segment->p_filesz;
	struct {
		Elf32_Nhdr header;
		char name[4];
	} note;

	while (offset < end && fetch(&note, page, offset, sizeof(note))) {
		u32 id_size = note.header.n_descsz;

		if (note.header.n_type == NT_GNU_BUILD_ID && note.header.n_namesz == 4 &&
		    !memcmp(note.name, "GNU", 4))
			return id_size <= size &&
			       fetch(id, page, offset + sizeof(note), id_size) ? id_size : 0;
		offset += sizeof(note.header) + ALIGN((u64)note.header.n_namesz, 4) +
			  ALIGN((u64)id_size, 4);
	}
	return 0;
}

/* Widen the @index'th program header of either class. */
static bool fetch_segment(Elf64_Phdr *segment, const void *page, unsigned int index)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} file;
	Elf32_Phdr narrow;

	memcpy(&file, page, sizeof(file));
	if (file.wide.e_ident[EI_CLASS] == ELFCLASS64)
		return index < file.wide.e_phnum &&
		       fetch(segment, page, file.wide.e_phoff + index * sizeof(*segment),
			     sizeof(*segment));

	if (index >= file.narrow.e_phnum ||
	    !fetch(&narrow, page, file.narrow.e_phoff + index * sizeof(narrow), sizeof(narrow)))
		return false;
	segment->p_type = narrow.p_type;
	segment->p_flags = narrow.p_flags;
	segment->p_offset = narrow.p_offset;
	segment->p_filesz = narrow.p_filesz;
	return true;
}

static void read_segments(const void *page, struct pms_elf *elf)
{
	Elf64_Phdr segment;
	unsigned int i, notes = 0;

	for (i = 0; fetch_segment(&segment, page, i); i++) {
		if (segment.p_type == PT_NOTE && !elf->build_id_size && notes++ < MAX_NOTE_SEGMENTS)
			elf->build_id_size = search_notes(page, &segment, elf->build_id,
							  sizeof(elf->build_id));
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && !elf->text_size) {
			elf->text_offset = segment.p_offset;
			elf->text_size = segment.p_filesz;
		}
	}
}

/**
 * pms_elf_read() - read a file's headers
 * @file: any mapped file
 * @elf: where to
 *
 * Context: a task; it never waits, but on PREEMPT_RT must be preemptible.
 * Return: false if it is not an ELF file, or its first page is not in memory.
 */
bool pms_elf_read(struct file *file, struct pms_elf *elf)
{
	struct folio *folio;
	void *page;
	bool found;

	*elf = (struct pms_elf) {};
	/* The kernel must not touch the pages of a secretmem file, which has no read(). */
	if (!S_ISREG(file_inode(file)->i_mode) || !file->f_op->read_iter)
		return false;
	folio = filemap_get_folio(file->f_mapping, 0);
	if (IS_ERR_OR_NULL(folio))
		return false;

	page = kmap_local_folio(folio, 0);
	found = folio_test_uptodate(folio) && !memcmp(page, ELFMAG, SELFMAG);
	if (found)
		read_segments(page, elf);
	kunmap_local(page);
	folio_put(folio);
	return found;
}
