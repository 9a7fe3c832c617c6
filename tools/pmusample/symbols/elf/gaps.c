// SPDX-License-Identifier: GPL-2.0-only
/*
 * Searches the gaps between described functions for code that can be unwound all the same: the
 * compiler's start-up functions, and POWER's PLT stubs. A stub leaves the stack pointer and the
 * link register as the call set them.
 */
#include <sys/param.h>

#include "symbols/elf/file.h"

/* A gap between functions that is smaller is padding, and one that is larger is other code. */
#define MIN_X86_GAP	128
#define MIN_POWER_GAP	32
#define MAX_POWER_GAP	(1 << 20)

#define SAVE_TOC	0xf8410018	/* std r2,24(r1) */
#define NOP		0x60000000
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

/* Or it pads one. */
static bool continues_stub(uint32_t word)
{
	return word >> 16 == LOAD || word >> 16 == PREFIXED_LOAD || word == MTCTR || word == BCTR ||
	       word == NOP || !word;
}

static const void *read_gap(const struct gaps *gaps, uint64_t start, size_t size, Elf_Type type)
{
	const struct elf_handle *main = &gaps->file->handles[ROLE_MAIN];
	Elf_Data *gap = elf_getdata_rawchunk(main->elf, (int64_t)(start - main->base), size, type);

	return gap ? gap->d_buf : NULL;
}

/* Returns how many bytes it has visited. */
static size_t visit_startup(const struct gaps *gaps, uint64_t start, const void *code, size_t size)
{
	size = startup_size(gaps->file->machine, code, size);
	if (size)
		gaps->visit(gaps->data, start, start + size, code);
	return size;
}

/* Only at a gap's start is it known where an instruction begins. */
static void search_x86(const struct gaps *gaps, uint64_t start, uint64_t end)
{
	size_t size = MIN(end - start, STARTUP_MAX);
	const void *code = size >= MIN_X86_GAP ? read_gap(gaps, start, size, ELF_T_BYTE) : NULL;

	if (code)
		visit_startup(gaps, start, code, size);
}

/* Stubs that follow one another are visited as one. */
static void search_power(const struct gaps *gaps, uint64_t start, uint64_t end)
{
	size_t count = (end - start) / 4, first = 0, past_last = 0;
	bool in_stubs = false;
	const uint32_t *code;

	if (end - start < MIN_POWER_GAP || end - start > MAX_POWER_GAP)
		return;
	code = read_gap(gaps, start, 4 * count, ELF_T_WORD);
	for (size_t i = 0; code && i <= count; i++) {
		uint32_t word = i < count ? code[i] : UINT32_MAX;

		if (opens_stub(word)) {
			first = in_stubs ? first : i;
			in_stubs = true;
		} else if (in_stubs && word == BCTR) {
			past_last = i + 1;
		} else if (!continues_stub(word)) {
			if (past_last)
				gaps->visit(gaps->data, start + 4 * first, start + 4 * past_last, NULL);
			in_stubs = false;
			past_last = 0;
		}
		if (word >> 16 == FIND_TOC || word >> 16 == SET_TOC)
			i += MAX(visit_startup(gaps, start + 4 * i, code + i, 4 * (count - i)) / 4, 1) - 1;
	}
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
