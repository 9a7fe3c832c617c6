// SPDX-License-Identifier: GPL-2.0-only
/* A file's unwind table for the module: every piece of its code that can be described, in order. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/elf/file.h"

/* Entry code that has no description is no longer than this, in a program and in the loader. */
#define PROGRAM_ENTRY	32
#define LOADER_ENTRY	128
/* The vDSO's signal trampoline, with the instruction before it. */
#define TRAMPOLINE_SIZE	16
/* A system call, two tests of its result and a return. */
#define CLONE_GAP	10
/* arm64's _init: its size without a check of the return address, and which instruction is its call. */
#define INIT_SIZE	24
#define INIT_CALL	3
#define INIT_HELPER_SIZE 20
#define ARM64_BL	0x25
#define GO_SIGRETURN	"runtime.sigreturn"

/* Of two that start together, the earlier kind counts. */
enum piece_kind { TRAMPOLINE, PLT, PLT_WITH_HEADER, INIT, GO, DESCRIBED, ENTRY, FRAMELESS };

/* @code is a stub's bytes, a Go function's description, or else the FDE's instructions. */
struct piece {
	uint64_t start, end;
	enum piece_kind kind;
	const uint8_t *code, *code_end;
	const Dwarf_CIE *cie;
};

struct pieces {
	struct elf_file *file;
	struct piece *items;
	size_t count;
};

static int compare(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return a->start != b->start ? (a->start > b->start) - (a->start < b->start) :
				      (int)a->kind - (int)b->kind;
}

static void add(struct pieces *pieces, struct piece piece)
{
	if (piece.start >= piece.end)
		return;
	pieces->items = array_extend(pieces->items, pieces->count, sizeof(piece));
	pieces->items[pieces->count++] = piece;
}

static void add_described(void *pieces, const struct range *function, const struct cfi_program *program)
{
	add(pieces, (struct piece){ function->start, function->end, DESCRIBED, program->code,
				    program->code_end, program->cie });
}

/* A handler returns to the start of Go's sigreturn, so that rule must also cover the byte before. */
static void add_go(void *data, const struct range *function, const uint8_t *description)
{
	struct pieces *pieces = data;
	struct piece *last = pieces->count ? &pieces->items[pieces->count - 1] : NULL;

	if (pieces->file->machine != EM_X86_64 || !function->start ||
	    strncmp(function->name, GO_SIGRETURN, strlen(GO_SIGRETURN)) != 0) {
		add(pieces, (struct piece){ function->start, function->end, GO, description });
		return;
	}
	if (last && last->end == function->start)
		last->end--;
	add(pieces, (struct piece){ function->start - 1, function->end, TRAMPOLINE });
}

/* On arm64, glibc's _init calls a function of five instructions that has no frame and no description. */
static void add_init_helper(struct pieces *pieces, uint64_t start, const Elf_Data *init)
{
	uint32_t words[INIT_CALL + 1];
	uint64_t helper;

	if (init->d_size != INIT_SIZE && init->d_size != INIT_SIZE + 4)
		return;
	memcpy(words, init->d_buf, sizeof(words));
	helper = start + 4ULL * INIT_CALL + ((int32_t)(words[INIT_CALL] << 6) >> 4);
	if (words[INIT_CALL] >> 26 == ARM64_BL)
		add(pieces, (struct piece){ helper, helper + INIT_HELPER_SIZE, FRAMELESS });
}

static void add_stubs(struct pieces *pieces)
{
	static const struct {
		const char *name;
		enum piece_kind kind;
	} sections[] = {
		{ ".plt", PLT_WITH_HEADER }, { ".plt.got", PLT }, { ".plt.sec", PLT }, { ".iplt", PLT },
		{ ".init", INIT }, { ".fini", INIT },
	};
	struct elf_file *file = pieces->file;

	for (size_t i = 0; i < ARRAY_SIZE(sections) && file->machine != EM_PPC64; i++) {
		Elf_Scn *section = elf_find_section(file->handles[ROLE_MAIN].elf, SHT_PROGBITS,
						    sections[i].name);
		Elf_Data *data = elf_rawdata(section, NULL);
		GElf_Shdr header;
		uint64_t start;

		if (!data || !data->d_buf || !gelf_getshdr(section, &header) ||
		    !elf_file_position(file, header.sh_addr, &start))
			continue;
		add(pieces, (struct piece){ start, start + data->d_size, sections[i].kind, data->d_buf });
		if (file->machine == EM_AARCH64 && !strcmp(sections[i].name, ".init"))
			add_init_helper(pieces, start, data);
	}
}

static void add_entry(struct pieces *pieces)
{
	uint64_t start, size = elf_is_loader(pieces->file) ? LOADER_ENTRY : PROGRAM_ENTRY;

	if (elf_file_entry(pieces->file, &start))
		add(pieces, (struct piece){ start, start + size, ENTRY });
}

static void add_trampoline(struct pieces *pieces)
{
	struct ranges *symbols = &pieces->file->symbols;

	elf_read_symbols(pieces->file);
	for (const struct range *symbol = symbols->items; symbol < symbols->items + symbols->count;
	     symbol++)
		if (!strcmp(symbol->name, ARM64_SIGRETURN))
			add(pieces, (struct piece){ symbol->start - 4, symbol->start - 4 + TRAMPOLINE_SIZE,
						    TRAMPOLINE });
}

static void add_rows(struct unwind_table *table, struct elf_file *file, const struct piece *piece)
{
	if (piece->kind == DESCRIBED)
		cfi_add_rows(table, file->machine, piece->start, piece->end,
			     &(struct cfi_program){ piece->cie, piece->code, piece->code_end });
	else if (piece->kind == GO)
		elf_add_go_rows(file, table, piece->start, piece->end, piece->code);
	else if (piece->kind == INIT)
		stubs_add_init(table, file->machine, piece->start, piece->end, piece->code);
	else if (piece->kind == PLT || piece->kind == PLT_WITH_HEADER || piece->kind == FRAMELESS)
		stubs_add_plt(table, file->machine, piece->start, piece->end, piece->code,
			      piece->kind == PLT_WITH_HEADER);
	else
		unwind_table_add_kind(table, piece->start,
				      piece->kind == ENTRY ? PMUSAMPLE_RULE_ROOT : PMUSAMPLE_RULE_SIGNAL);
}

/*
 * x86 glibc leaves clone's system call undescribed, because two threads return from it. That gap
 * lies between a function that has no frame and the new thread's outermost one.
 */
static bool ends_in_clone(const struct unwind_table *table, struct elf_file *file,
			  const struct piece *piece)
{
	struct unwind_table next = {};
	bool found;

	if (file->machine != EM_X86_64 || piece[0].kind != DESCRIBED || piece[1].kind != DESCRIBED ||
	    piece[1].start - piece[0].end != CLONE_GAP || piece[1].start % 16 == 0 ||
	    unwind_table_last(table)->kind != PMUSAMPLE_RULE_SP || unwind_table_last(table)->cfa != 8)
		return false;
	add_rows(&next, file, &piece[1]);
	found = next.row_count && unwind_table_last(&next)->kind == PMUSAMPLE_RULE_ROOT;
	unwind_table_free(&next);
	return found;
}

struct gap_rows {
	struct elf_file *file;
	struct unwind_table *table;
};

static void add_gap_rows(void *data, uint64_t start, uint64_t end, const uint8_t *code)
{
	const struct gap_rows *rows = data;

	if (code) {
		startup_add_rows(rows->table, rows->file->machine, start, end, code);
		return;
	}
	add_rows(rows->table, rows->file, &(struct piece){ start, end, FRAMELESS });
	unwind_table_add_kind(rows->table, end, PMUSAMPLE_RULE_NONE);
}

void elf_file_table(struct elf_file *file, bool is_vdso, struct unwind_table *table)
{
	/* The kernel builds arm64's vDSO with frame pointers, and leaves its tables out. */
	enum pmusample_rule_kind between = is_vdso && file->machine == EM_AARCH64 ? PMUSAMPLE_RULE_FRAME :
										    PMUSAMPLE_RULE_NONE;
	struct pieces pieces = { file };
	struct gap_rows gap_rows = { file, table };
	uint64_t covered = 0;
	struct gaps gaps;
	GElf_Ehdr header;

	if (!gelf_getehdr(file->handles[ROLE_MAIN].elf, &header) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    (file->machine != EM_X86_64 && file->machine != EM_AARCH64 && file->machine != EM_PPC64))
		return;
	add_stubs(&pieces);
	add_entry(&pieces);
	elf_for_each_described(file, add_described, &pieces);
	elf_for_each_go_function(file, add_go, &pieces);
	if (is_vdso)
		add_trampoline(&pieces);
	if (pieces.count)
		qsort(pieces.items, pieces.count, sizeof(*pieces.items), compare);

	gaps_init(&gaps, file, add_gap_rows, &gap_rows);
	unwind_table_add_kind(table, 0, between);
	for (struct piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++) {
		if (piece->start < covered)
			continue;
		gaps_search(&gaps, covered, piece->start);
		/* Not every entry's description says that it has no caller. */
		if (piece->kind == DESCRIBED && piece + 1 < pieces.items + pieces.count &&
		    piece[1].kind == ENTRY && piece[1].start == piece->start)
			piece->kind = ENTRY;
		else if (piece->kind == ENTRY && piece + 1 < pieces.items + pieces.count)
			piece->end = MIN(piece->end, piece[1].start);
		add_rows(table, file, piece);
		/* glibc's trampoline ends with its system call. A sample in that has the next address. */
		if (piece->kind == DESCRIBED && unwind_table_last(table)->kind == PMUSAMPLE_RULE_SIGNAL &&
		    (piece + 1 == pieces.items + pieces.count || piece[1].start > piece->end))
			piece->end++;
		if (piece + 1 < pieces.items + pieces.count && ends_in_clone(table, file, piece))
			unwind_table_add(table, piece->end,
					 &(struct pmusample_rule){ .cfa = 8,
								   .ra = -8,
								   .kind = PMUSAMPLE_RULE_CLONE,
								   .reg = PMUSAMPLE_X86_AX });
		else
			unwind_table_add_kind(table, piece->end, between);
		covered = piece->end;
	}
	gaps_search(&gaps, covered, UINT64_MAX);
	free(pieces.items);
}
