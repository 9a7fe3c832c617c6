// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking a file: copying its headers, and the sections that names and unwinding need, to
 * the same offsets of a sparse file. The copy is then read just as the file would be.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/elf/file.h"
#include "symbols/worker/request.h"

#define MAX_COPY	(1ULL << 30)
#define MAX_SEGMENTS	64

/* With @to at -1 nothing is copied, and @total only adds up. */
struct copy {
	struct elf_file *file;
	const struct elf_handle *from;
	uint64_t size;		/* of the file */
	int to;
	uint64_t total;
	bool failed;
};

static void copy_range(void *data, uint64_t offset, uint64_t size)
{
	struct copy *copy = data;
	uint64_t left = copy->size - copy->from->base;
	static char buffer[64 << 10];

	if (offset > left || size > left - offset)
		return;
	copy->total += size;
	for (offset += copy->from->base; size && copy->to >= 0 && !copy->failed;) {
		ssize_t got = pread(fileno(copy->from->file), buffer, MIN(size, sizeof(buffer)),
				    (off_t)offset);

		copy->failed = got <= 0 || pwrite(copy->to, buffer, got, (off_t)offset) != got;
		offset += got;
		size -= got;
	}
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

static bool is_needed(const GElf_Shdr *header, const char *name, bool lines, bool is_go)
{
	static const char *const always[] = {
		".eh_frame", ".eh_frame_hdr", ".debug_frame", ".rela.plt", ".gnu_debuglink",
		".gnu_debugaltlink", ".gnu_debugdata", ".plt", ".plt.got", ".plt.sec", ".iplt", ".init",
		".fini", NULL
	};
	static const char *const of_go[] = {
		".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro", ".rela.dyn", ".go.module", NULL
	};

	switch (header->sh_type) {
	case SHT_NOBITS:
		return false;
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_NOTE:
	case SHT_GNU_versym:
		return true;
	}
	return is_among(name, always) || (is_go && is_among(name, of_go)) ||
	       (lines && !strncmp(name, ".debug_", strlen(".debug_")));
}

static void copy_sections(struct copy *copy, bool lines)
{
	Elf *elf = copy->from->elf;
	bool is_go = elf_find_section(elf, SHT_NULL, ".go.buildinfo") ||
		     elf_find_section(elf, SHT_NULL, ".gopclntab");
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    is_needed(&header, elf_strptr(elf, names, header.sh_name) ?: "", lines, is_go))
			copy_range(copy, header.sh_offset, header.sh_size);
}

/* Without section headers, the unwind table is somewhere in the segment that holds its index. */
static void copy_segments(struct copy *copy)
{
	GElf_Phdr segment, load;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(copy->from->elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			copy_range(copy, segment.p_offset, segment.p_filesz);
		for (int j = 0; segment.p_type == PT_GNU_EH_FRAME && j < MAX_SEGMENTS &&
				gelf_getphdr(copy->from->elf, j, &load); j++)
			if (load.p_type == PT_LOAD && segment.p_offset - load.p_offset < load.p_filesz)
				copy_range(copy, load.p_offset, load.p_filesz);
	}
}

static void copy_code(void *data, uint64_t start, uint64_t end, const uint8_t *code)
{
	struct copy *copy = data;

	copy_range(copy, start - copy->from->base, end - start);
}

static void copy_go_code(void *data, const struct range *function, const uint8_t *description)
{
	struct copy *copy = data;

	if (elf_go_needs_code(copy->file, description))
		copy_code(copy, function->start, function->start + GO_PROLOGUE_MAX, NULL);
}

/* Some rows of the unwind table come from the instructions themselves. */
static void copy_undescribed(struct copy *copy)
{
	struct ranges functions = {};
	uint64_t covered = 0;
	struct gaps gaps;

	elf_for_each_go_function(copy->file, copy_go_code, copy);
	gaps_init(&gaps, copy->file, copy_code, copy);
	elf_file_bounds(copy->file, &functions);
	for (size_t i = 0; i < functions.count; i++) {
		gaps_search(&gaps, covered, functions.items[i].start);
		covered = MAX(covered, functions.items[i].end);
	}
	gaps_search(&gaps, covered, UINT64_MAX);
	ranges_free(&functions);
}

static void copy_parts(struct copy *copy, bool lines)
{
	GElf_Ehdr header;
	size_t sections = 0;

	copy->failed |= !gelf_getehdr(copy->from->elf, &header);
	if (copy->failed)
		return;
	elf_getshdrnum(copy->from->elf, &sections);
	copy_range(copy, 0, MIN(sizeof(header), copy->size - copy->from->base));
	copy_range(copy, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize);
	copy_range(copy, header.e_shoff, sections * header.e_shentsize);
	if (sections)
		copy_sections(copy, lines);
	else
		copy_segments(copy);
	if (copy->to < 0)
		return;
	elf_find_interpreter(copy->from, &(struct pmusample_interpreter){}, copy_range, copy);
	if (copy->from == &copy->file->handles[ROLE_MAIN] && copy->file->machine != EM_AARCH64)
		copy_undescribed(copy);
}

/* If that fails, or the file is written to meanwhile, the copy is left empty. */
static bool take_role(const struct job_setup *setup, const struct job *job, struct elf_file *file,
		      enum file_role role)
{
	struct copy copy = { file, &file->handles[role], .to = -1 };
	struct stat before, after;
	struct reply reply;

	if (fstat(fileno(copy.from->file), &before) ||
	    (role == ROLE_MAIN && (__u64)before.st_size != job->identity.size))
		return false;
	copy.size = before.st_size;
	copy_parts(&copy, setup->options.lines);
	copy.to = request_open(CREATE_COPY, role, NULL, &reply);
	if (copy.to < 0)
		return false;
	if (copy.total > reply.room)
		request_open(NOTE_NO_ROOM, role, NULL, NULL);
	copy.failed |= copy.total > MIN(reply.room, MAX_COPY);
	copy_parts(&copy, setup->options.lines);
	copy.failed |= fstat(fileno(copy.from->file), &after) ||
		       memcmp(&before.st_mtim, &after.st_mtim, sizeof(after.st_mtim)) != 0;
	copy.failed |= ftruncate(copy.to, copy.failed ? 0 : before.st_size) != 0;
	close(copy.to);
	return !copy.failed;
}

/* A file that is not taken is looked for again afterwards, so a failure needs no message. */
int elf_file_take(const struct job_setup *setup, const struct job *job, FILE *out)
{
	struct pmusample_interpreter interpreter;
	struct elf_file *file;
	const struct elf_handle *holder;
	bool taken = !elf_file_open(setup, job, &file) && take_role(setup, job, file, ROLE_MAIN);

	if (taken && elf_find_interpreter(&file->handles[ROLE_MAIN], &interpreter, NULL, NULL) > 0)
		fact_put(out, (struct fact){ FACT_INTERPRETER }, &interpreter, sizeof(interpreter), NULL);
	if (taken && elf_needs_debug(setup, file->handles[ROLE_MAIN].elf) &&
	    elf_locate_debug(setup, job, file))
		take_role(setup, job, file, ROLE_DEBUG);
	holder = taken && setup->options.lines ? elf_dwarf_holder(file, ".debug_info") : NULL;
	if (holder && elf_locate_shared(setup, job, file, holder->elf))
		take_role(setup, job, file, ROLE_SHARED);

	elf_file_close(file);
	request_open(taken ? KEEP_COPIES : DROP_COPIES, ROLE_MAIN, NULL, NULL);
	return 0;
}
