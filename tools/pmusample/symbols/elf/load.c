// SPDX-License-Identifier: GPL-2.0-only
/* Putting a traced file together from its parts. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/elf/file.h"
#include "unwind/cfi/compile.h"

#define MAX_SEGMENTS	64

/* A debug file has its program's addresses, but not its offsets. @bias then gives those. */
static int read_headers(struct elf_file *file, const uint64_t *bias)
{
	const struct elf_handle *main = &file->handles[ROLE_MAIN];
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (!gelf_getehdr(main->elf, &header) || (header.e_shoff && !elf_nextscn(main->elf, NULL)))
		return error_set(ENOEXEC, "it is truncated or damaged");
	file->machine = header.e_machine;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(main->elf, i, &segment); i++) {
		uint64_t start = bias ? segment.p_vaddr - *bias : main->base + segment.p_offset;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			ranges_add(&file->segments, &(struct range){
				start, start + (bias ? segment.p_memsz : segment.p_filesz),
				.value = segment.p_vaddr });
	}
	return 0;
}

static void open_dwarf(const struct job_setup *setup, const struct job *job, struct elf_file *file)
{
	const struct elf_handle *with_lines = setup->options.lines ?
					      elf_dwarf_holder(file, ".debug_info") : NULL;
	const struct elf_handle *holder = with_lines ?: elf_dwarf_holder(file, ".debug_frame");

	if (holder)
		file->dwarf = dwarf_begin_elf(holder->elf, DWARF_C_READ, NULL);
	if (!file->dwarf || !with_lines ||
	    !elf_find_section(holder->elf, SHT_PROGBITS, ".gnu_debugaltlink"))
		return;

	/* Left to itself, libdw would open whatever path the file names, even a FIFO's. */
	if (elf_locate_shared(setup, job, file, holder->elf))
		file->shared_dwarf = dwarf_begin_elf(file->handles[ROLE_SHARED].elf, DWARF_C_READ, NULL);
	if (file->shared_dwarf)
		dwarf_setalt(file->dwarf, file->shared_dwarf);
	else
		file->units_read = true;
}

int elf_file_open(const struct job_setup *setup, const struct job *job, struct elf_file **result)
{
	struct elf_file *file = must(calloc(1, sizeof(*file)));

	*result = file;
	file->path = pool_copy(&file->pool, job->path, strlen(job->path));
	return elf_locate(setup, job, &file->handles[ROLE_MAIN]) ?: read_headers(file, NULL);
}

int elf_file_load(const struct job_setup *setup, const struct job *job, struct elf_file **result)
{
	struct elf_file *file = must(calloc(1, sizeof(*file)));
	struct elf_handle *main = &file->handles[ROLE_MAIN];
	int err;

	file->path = pool_copy(&file->pool, job->path, strlen(job->path));
	err = elf_locate(setup, job, main);
	if (!err || elf_locate_stand_in(setup, job, file))
		err = read_headers(file, err ? &job->bias : NULL);
	if (!err && elf_needs_debug(setup, main->elf))
		elf_locate_debug(setup, job, file);
	err = err ?: elf_read_symbols(file);
	if (err) {
		elf_file_close(file);
		return err;
	}
	file->eh_frame = dwarf_getcfi_elf(main->elf);
	open_dwarf(setup, job, file);

	/* With no sections, nothing has read its unwind table yet. */
	if (!elf_nextscn(main->elf, NULL))
		elf_cntl(main->elf, ELF_C_FDREAD);
	/* A trace can name more files than a process may keep open. */
	for (size_t role = 0; role < ROLES; role++)
		elf_handle_detach(&file->handles[role]);
	*result = file;
	return 0;
}

bool elf_file_rule(struct elf_file *file, uint64_t position, struct unwind_rule *rule)
{
	Dwarf_Frame *frame;
	uint64_t address, entry;
	bool compiled;

	/* arm64's _start is said to have no caller only from its second instruction on. */
	if (elf_file_entry(file, &entry) && position == entry) {
		*rule = (struct unwind_rule){ UNWIND_OUTERMOST };
		return true;
	}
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
	elf_file_forget_lines(file);
	dwarf_cfi_end(file->eh_frame);
	dwarf_end(file->dwarf);
	dwarf_end(file->shared_dwarf);
	for (size_t role = 0; role < ROLES; role++)
		elf_handle_close(&file->handles[role]);
	elf_handle_close(&file->mini);
	ranges_free(&file->segments);
	ranges_free(&file->symbols);
	free(file->overloads.sorted);
	pool_free(&file->pool);
	free(file);
}
