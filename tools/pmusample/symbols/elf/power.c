// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds POWER's PLT stubs. Linkers put them between the functions of .text, and describe them
 * nowhere. A stub leaves the stack pointer and the link register as the call set them.
 */
#include <sys/param.h>

#include "symbols/elf/file.h"

/* A gap between functions that is smaller is padding, and one that is larger is other code. */
#define MIN_GAP		32
#define MAX_GAP		(1 << 20)

#define SAVE_TOC	0xf8410018	/* std r2,24(r1) */
#define NOP		0x60000000
#define MTCTR		0x7d8903a6	/* mtctr r12 */
#define BCTR		0x4e800420
/* These are upper halves. The rest is an offset. */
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

/* Stubs that follow one another are visited as one. */
static void search_gap(Elf *elf, uint64_t start, uint64_t end, range_fn *visit, void *data)
{
	uint64_t first = 0, past_last = 0;
	const uint32_t *code;
	Elf_Data *gap;

	if (end < start || end - start < MIN_GAP || end - start > MAX_GAP)
		return;
	gap = elf_getdata_rawchunk(elf, (int64_t)start, (end - start) & ~3ULL, ELF_T_WORD);
	if (!gap)
		return;
	code = gap->d_buf;
	for (uint64_t at = start; at + 4 <= end; at += 4, code++) {
		if (opens_stub(*code)) {
			first = first ?: at;
		} else if (first && *code == BCTR) {
			past_last = at + 4;
		} else if (!continues_stub(*code)) {
			if (past_last)
				visit(data, first, past_last - first);
			first = past_last = 0;
		}
	}
	if (past_last)
		visit(data, first, past_last - first);
}

void elf_for_each_power_stub(struct elf_file *file, range_fn *visit, void *data)
{
	const struct elf_handle *main = &file->handles[ROLE_MAIN];
	struct ranges functions = {};
	uint64_t from, end;
	GElf_Shdr text;

	if (file->machine != EM_PPC64 ||
	    !gelf_getshdr(elf_find_section(main->elf, SHT_PROGBITS, ".text"), &text))
		return;
	from = text.sh_offset;
	end = from + text.sh_size;
	elf_file_bounds(file, &functions);
	for (size_t i = 0; i < functions.count; i++) {
		search_gap(main->elf, from, MIN(functions.items[i].start - main->base, end), visit, data);
		from = MAX(from, functions.items[i].end - main->base);
	}
	search_gap(main->elf, from, end, visit, data);
	ranges_free(&functions);
}
