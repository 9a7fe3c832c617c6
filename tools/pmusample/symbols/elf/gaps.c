// SPDX-License-Identifier: GPL-2.0-only
/*
 * Searches the gaps between described functions for code that can be unwound all the same: the
 * compiler's start-up functions, and POWER's PLT stubs. A stub leaves the stack pointer and the
 * link register as the call set them.
 */
#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

#include "symbols/elf/file.h"

/* The start-up functions take more than this. */
#define MIN_X86_GAP	128
/* A gap between functions that is smaller is padding, and one that is larger is other code. */
#define MIN_POWER_GAP	32
#define MAX_POWER_GAP	(1 << 20)

#define SAVE_TOC	0xf8410018	/* std r2,24(r1) */
#define MTCTR		0x7d8903a6	/* mtctr r12 */
#define BCTR		0x4e800420
/* These are upper halves. The rest is an offset. */
#define FIND_TOC	0x3c4c		/* addis r2,r12,...: a function begins with this */
#define SET_TOC		0x3c40		/* lis r2,...: or with this */
#define ADD_TO_TOC	0x3d82		/* addis r12,r2,... */
#define LOAD_BY_TOC	0xe982		/* ld r12,...(r2) */
#define LOAD		0xe98c		/* ld r12,...(r12) */
#define PC_PREFIX	0x0410		/* the two words of pld r12,...@pcrel */
#define PREFIXED_LOAD	0xe580

static bool opens_stub(uint32_t word)
{
	return word == SAVE_TOC || word >> 16 == ADD_TO_TOC || word >> 16 == LOAD_BY_TOC ||
	       word >> 18 == PC_PREFIX >> 2;
}

static bool continues_stub(uint32_t word)
{
	return word >> 16 == LOAD || word >> 16 == PREFIXED_LOAD || word == MTCTR;
}

/* Returns how many bytes it has visited. */
static size_t visit_startup(const struct gaps *gaps, uint64_t start, const void *code, size_t size)
{
	size = startup_size(gaps->file->machine, code, size);
	if (size)
		gaps->visit(gaps->data, start, start + size, code);
	return size;
}

/* Further into a gap there is no telling where an instruction begins. */
static void search_x86(const struct gaps *gaps, uint64_t start, uint64_t end)
{
	size_t size = MIN(end - start, STARTUP_MAX);
	uint8_t code[STARTUP_MAX];

	if (size >= MIN_X86_GAP && elf_handle_read(&gaps->file->handles[ROLE_MAIN], start, code, size))
		visit_startup(gaps, start, code, size);
}

static void search_power(const struct gaps *gaps, uint64_t start, uint64_t end)
{
	size_t count = (end - start) / 4, stub_length = 0;
	uint32_t *code;

	if (end - start < MIN_POWER_GAP || end - start > MAX_POWER_GAP)
		return;
	code = must(calloc(count, sizeof(*code)));
	if (!elf_handle_read(&gaps->file->handles[ROLE_MAIN], start, code, 4 * count))
		count = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t word = le32toh(code[i]);

		if (stub_length && word == BCTR)
			gaps->visit(gaps->data, start + 4 * (i - stub_length), start + 4 * (i + 1), NULL);
		stub_length = opens_stub(word) || (stub_length && continues_stub(word)) ? stub_length + 1 : 0;
		if (word >> 16 == FIND_TOC || word >> 16 == SET_TOC)
			i += MAX(visit_startup(gaps, start + 4 * i, code + i, 4 * (count - i)) / 4, 1) - 1;
	}
	free(code);
}

void gaps_init(struct gaps *gaps, struct elf_file *file, gap_fn *visit, void *data)
{
	static const char *const names[ARRAY_SIZE(gaps->sections)] = { ".init", ".text", ".fini" };
	const struct elf_handle *main = &file->handles[ROLE_MAIN];
	GElf_Shdr header;

	*gaps = (struct gaps){ file, visit, data };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (gelf_getshdr(elf_find_section(main->elf, SHT_PROGBITS, names[i]), &header))
			gaps->sections[i] = (struct range){ main->base + header.sh_offset,
							    main->base + header.sh_offset + header.sh_size };
	/* Each linker has its own order. */
	ranges_sort(&(struct ranges){ gaps->sections, ARRAY_SIZE(names), .unsorted = true });
}

void gaps_search(const struct gaps *gaps, uint64_t start, uint64_t end)
{
	for (size_t i = 0; i < ARRAY_SIZE(gaps->sections); i++) {
		uint64_t from = MAX(start, gaps->sections[i].start), to = MIN(end, gaps->sections[i].end);

		if (from < to && gaps->file->machine == EM_X86_64)
			search_x86(gaps, from, to);
		else if (from < to && gaps->file->machine == EM_PPC64)
			search_power(gaps, from, to);
	}
}
