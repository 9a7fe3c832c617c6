// SPDX-License-Identifier: GPL-2.0-only
/* Opening an ELF file, and finding one's way in it. */
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/elf/file.h"

/* A library that is run from inside an archive is stored whole, at the start of a page. */
#define ARCHIVE_ALIGNMENT	4096
#define MAX_ARCHIVE_SEARCH	(256 << 20)
#define MAX_SEGMENTS		64

void elf_handle_detach(struct elf_handle *handle)
{
	if (!handle->file)
		return;
	if (!handle->memory)
		elf_cntl(handle->elf, ELF_C_FDDONE);
	fclose(handle->file);
	handle->file = NULL;
}

void elf_handle_close(struct elf_handle *handle)
{
	elf_handle_detach(handle);
	elf_end(handle->elf);
	if (handle->mapped_size)
		munmap(handle->memory, handle->mapped_size);
	else
		free(handle->memory);
	memset(handle, 0, sizeof(*handle));
}

static bool identify(struct elf_handle *handle)
{
	const void *bytes = NULL;
	ssize_t size;

	if (elf_kind(handle->elf) != ELF_K_ELF)
		return false;
	size = dwelf_elf_gnu_build_id(handle->elf, &bytes);
	if (size > 0) {
		handle->build_id.size = MIN(size, TRACE_BUILD_ID_SIZE);
		memcpy(handle->build_id.bytes, bytes, handle->build_id.size);
	}
	return true;
}

static bool has_code_at(Elf *elf, uint64_t offset)
{
	GElf_Phdr header;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
		    offset < header.p_offset + header.p_filesz)
			return true;
	return false;
}

static bool open_embedded(struct elf_handle *handle, uint64_t offset)
{
	uint64_t base = offset, lowest = offset - MIN(offset, MAX_ARCHIVE_SEARCH);
	int fd = fileno(handle->file);
	char magic[SELFMAG];
	struct stat status;

	while (base > lowest && (pread(fd, magic, SELFMAG, (off_t)base) != SELFMAG ||
				 memcmp(magic, ELFMAG, SELFMAG) != 0))
		base -= ARCHIVE_ALIGNMENT;
	if (base == lowest || fstat(fd, &status) || base >= (uint64_t)status.st_size)
		return false;
	handle->memory = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (handle->memory == MAP_FAILED) {
		handle->memory = NULL;
		return false;
	}
	handle->mapped_size = status.st_size;
	handle->base = base;
	elf_end(handle->elf);
	handle->elf = elf_memory(handle->memory + base, status.st_size - base);
	return identify(handle) && has_code_at(handle->elf, offset - base);
}

/* Read, not mapped: a file that is rewritten later must not change what was found in it. */
bool elf_handle_open(struct elf_handle *handle, int fd, uint64_t offset)
{
	elf_handle_close(handle);
	elf_version(EV_CURRENT);
	handle->file = must(fdopen(fd, "r"));
	handle->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (identify(handle) || open_embedded(handle, offset))
		return true;
	elf_handle_close(handle);
	return false;
}

bool elf_handle_open_memory(struct elf_handle *handle, void *memory, size_t size)
{
	elf_version(EV_CURRENT);
	*handle = (struct elf_handle){ elf_memory(memory, size), .memory = memory };
	return identify(handle);
}

/* libelf keeps each chunk that it is asked for in a list, which makes many small reads quadratic. */
bool elf_handle_read(const struct elf_handle *handle, uint64_t position, void *buffer, size_t size)
{
	uint64_t offset = position - handle->base;
	const char *image;
	size_t total;

	if (!handle->memory)
		return pread(fileno(handle->file), buffer, size, (off_t)position) == (ssize_t)size;
	image = elf_rawfile(handle->elf, &total);
	if (!image || offset > total || size > total - offset)
		return false;
	memcpy(buffer, image + offset, size);
	return true;
}

Elf_Scn *elf_find_section(Elf *elf, unsigned int type, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    (type == SHT_NULL ? header.sh_type != SHT_NOBITS : header.sh_type == type) &&
		    (!name || !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name)))
			return section;
	return NULL;
}

bool elf_file_address(struct elf_file *file, uint64_t position, uint64_t *address)
{
	const struct range *segment = ranges_find(&file->segments, position);

	if (segment)
		*address = segment->value + (position - segment->start);
	return segment;
}

bool elf_file_position(const struct elf_file *file, uint64_t address, uint64_t *position)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct range *segment = &file->segments.items[i];

		*position = segment->start + (address - segment->value);
		if (address - segment->value < segment->end - segment->start)
			return true;
	}
	return false;
}

bool elf_is_loader(const struct elf_file *file)
{
	const char *name = strrchr(file->path, '/') ?: "";

	return !strncmp(name, "/ld-", 4) || !strncmp(name, "/ld64.", 6);
}

/* A library's header can name any of its code as the entry, but nothing starts there. */
bool elf_file_entry(const struct elf_file *file, uint64_t *position)
{
	Elf *elf = file->handles[ROLE_MAIN].elf;
	GElf_Phdr segment;
	GElf_Ehdr header;
	bool starts;

	if (!gelf_getehdr(elf, &header))
		return false;
	starts = elf_is_loader(file) || header.e_type == ET_EXEC;
	for (int i = 0; !starts && i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		starts = segment.p_type == PT_INTERP;
	return starts && elf_file_position(file, header.e_entry, position);
}
