/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that needs elfutils. Positions are offsets in the traced file. Context: the parser. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "symbols/demangle.h"
#include "symbols/job.h"
#include "unwind/cfi/rows.h"

/**
 * struct elf_handle - an open ELF file; all zero if there is none
 * @elf: libelf's
 * @file: until all that is wanted has been read
 * @build_id: its own
 * @base: where it begins in @file, which is then an archive
 * @memory: that holds it, if libelf does not read @file itself
 * @mapped_size: of @memory, or 0 if that is from malloc()
 * @spooled: @file is the spool's copy
 */
struct elf_handle {
	Elf *elf;
	FILE *file;
	struct build_id build_id;
	uint64_t base;
	void *memory;
	size_t mapped_size;
	bool spooled;
};

struct elf_bytes {
	const uint8_t *data;
	size_t size;
	uint64_t address;
};

/**
 * struct elf_file - a traced file, and those that belong to it
 * @handles: by role
 * @mini: the MiniDebugInfo inside the main file
 * @wanted: by role, the build id of a file that was needed and not found
 * @path: as the process saw it
 * @machine: its e_machine
 * @stripped: no full table of its symbols was found
 * @segments: by position; the value is the address of the start
 * @symbols: by position
 * @overloads: among those
 * @eh_frame: its unwind table
 * @dwarf: its debugging information
 * @shared_dwarf: the part that dwz has moved to a shared file
 * @go: Go's table of functions, if it has one
 * @units: by address; the value is the offset of a DIE
 * @units_read: @units has been filled, or never will be
 * @functions: by the offset of a unit: its struct unit_functions
 * @surveyed: the last of those that was made
 * @pool: for those, and for names
 */
struct elf_file {
	struct elf_handle handles[ROLES], mini;
	struct build_id wanted[ROLES];
	const char *path;
	unsigned int machine;
	bool stripped;
	struct ranges segments;
	struct ranges symbols;
	struct overloads overloads;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf, *shared_dwarf;
	struct elf_bytes go;
	struct ranges units;
	bool units_read;
	struct table functions;
	struct unit_functions *surveyed;
	struct pool pool;
};

/* An int is 0, or a negative errno with error_text(). */

/* load.c */
int elf_file_load(const struct job_setup *setup, const struct job *job, struct elf_file **result);
/* Only as much as its unwind table needs. */
int elf_file_open(const struct job_setup *setup, const struct job *job, struct elf_file **result);
void elf_file_close(struct elf_file *file);
/* @rule has room for UNWIND_MAX_OPS. */
bool elf_file_rule(struct elf_file *file, uint64_t position, struct unwind_rule *rule);

/* handle.c */
/* Takes @fd. If it is not an ELF file, look for one inside it whose code includes @offset. */
bool elf_handle_open(struct elf_handle *handle, int fd, uint64_t offset);
/* Takes @memory, which is from malloc(). */
bool elf_handle_open_memory(struct elf_handle *handle, void *memory, size_t size);
void elf_handle_detach(struct elf_handle *handle);
void elf_handle_close(struct elf_handle *handle);
/* Before it is detached. */
bool elf_handle_read(const struct elf_handle *handle, uint64_t position, void *buffer, size_t size);
/* The first of this type, and of this name unless that is NULL. SHT_NULL is any with contents. */
Elf_Scn *elf_find_section(Elf *elf, unsigned int type, const char *name);
bool elf_file_address(struct elf_file *file, uint64_t position, uint64_t *address);
bool elf_file_position(const struct elf_file *file, uint64_t address, uint64_t *position);
bool elf_is_loader(const struct elf_file *file);
/* Where a process begins to run the file. False for a library. */
bool elf_file_entry(const struct elf_file *file, uint64_t *position);

/* locate.c */
int elf_locate(const struct job_setup *setup, const struct job *job, struct elf_handle *handle);
/* For a file that is gone: put its debug file in its place. */
bool elf_locate_stand_in(const struct job_setup *setup, const struct job *job, struct elf_file *file);
/* These fill the handle of their role, or else its wanted. */
bool elf_locate_debug(const struct job_setup *setup, const struct job *job, struct elf_file *file);
bool elf_locate_shared(const struct job_setup *setup, const struct job *job, struct elf_file *file,
		       Elf *linking);
/* The handle that has the DWARF, and the file's need for a debug file. */
struct elf_handle *elf_dwarf_holder(struct elf_file *file, const char *section);
bool elf_needs_debug(const struct job_setup *setup, Elf *elf);

/* The vDSO's signal trampoline. */
#define ARM64_SIGRETURN "__kernel_rt_sigreturn"

/* symtab.c and go.c: fill the file's symbols. */
int elf_read_symbols(struct elf_file *file);
void elf_read_go_symbols(struct elf_file *file);

/* go.c: each function, if the table is recent enough to unwind by; and the rows of one. */
typedef void go_function_fn(void *data, const struct range *function, const uint8_t *description);
void elf_for_each_go_function(struct elf_file *file, go_function_fn *visit, void *data);
void elf_add_go_rows(const struct elf_file *file, struct unwind_table *table, uint64_t start, uint64_t end,
		     const uint8_t *description);
/* Whether those rows also depend on the function's first GO_PROLOGUE_MAX bytes. */
#define GO_PROLOGUE_MAX 64
bool elf_go_needs_code(const struct elf_file *file, const uint8_t *description);

/* table.c */
void elf_file_table(struct elf_file *file, bool is_vdso, struct unwind_table *table);

/* interpreter.c: returns as language_describe(). @on_read, if set, is told of each part that it reads. */
typedef void range_fn(void *data, uint64_t offset, uint64_t size);
int elf_find_interpreter(const struct elf_handle *handle, struct pmusample_interpreter *interpreter,
			 range_fn *on_read, void *data);

/* gaps.c: visits, in order, what it recognises between two functions. @code is NULL for a POWER stub. */
typedef void gap_fn(void *data, uint64_t start, uint64_t end, const uint8_t *code);
struct gaps {
	struct elf_file *file;
	gap_fn *visit;
	void *data;
	struct range sections[3];
};

void gaps_init(struct gaps *gaps, struct elf_file *file, gap_fn *visit, void *data);
void gaps_search(const struct gaps *gaps, uint64_t start, uint64_t end);

/* bounds.c: each function of the unwind table. A range's value is its address. */
void elf_file_bounds(struct elf_file *file, struct ranges *bounds);
/* The program's CIE lasts as long as the file. */
typedef void described_fn(void *data, const struct range *function, const struct cfi_program *program);
void elf_for_each_described(struct elf_file *file, described_fn *visit, void *data);

/* lines.c. Returns how many levels there are, the innermost first. */
unsigned int elf_file_lines(struct elf_file *file, uint64_t position,
			    struct source_line levels[MAX_INLINED]);
void elf_file_forget_lines(struct elf_file *file);

/* split.c: the DIE of a unit's contents, which may be in a .dwo file. */
Dwarf_Die elf_split_unit(const struct elf_file *file, Dwarf_Die *unit);

/* take.c: do a JOB_TAKE. */
int elf_file_take(const struct job_setup *setup, const struct job *job, FILE *out);

#endif
