/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of the sections that a sample can have. */
#ifndef FORMAT_SAMPLERS_TABLE_H
#define FORMAT_SAMPLERS_TABLE_H

#include <string.h>

#include "format/samplers/sampler.h"

/*
 * One row for each section, in the order in which script prints them:
 *
 *	ROW(TYPE, key, layout)
 *
 * Its number is PMUSAMPLE_SECTION_TYPE and its structure pmusample_layout_section. A file
 * in this folder defines key_sampler. The key is also its name in script's output.
 */
#define SAMPLER_TABLE(ROW)						\
	ROW(THREAD,		thread,			thread)		\
	ROW(TASK,		task,			task)		\
	ROW(KSTACK,		kstack,			stack)		\
	ROW(USTACK,		ustack,			stack)		\
	ROW(SCHED,		sched,			sched)		\
	ROW(MEM,		mem,			mem)		\
	ROW(SYSMEM,		sysmem,			sysmem)		\
	ROW(COUNTERS,		counters,		counters)	\
	ROW(THREAD_COUNTERS,	thread_counters,	counters)	\
	ROW(BRANCHES,		branches,		branches)	\
	ROW(REGS,		regs,			regs)		\
	ROW(STACKCOPY,		stackcopy,		stackcopy)	\
	ROW(WAKER,		waker,			waker)		\
	ROW(SYSCALL,		syscall,		syscall)	\
	ROW(FIELDS,		fields,			fields)		\
	ROW(OBSERVED,		observed,		observed)	\
	ROW(INTERPRETED,	interpreted,		interpreted)

#define SAMPLER_DECLARE(TYPE, key, layout)	extern const struct sampler key##_sampler;
#define SAMPLER_MEMBER(TYPE, key, layout)	const struct pmusample_##layout##_section *key;

SAMPLER_TABLE(SAMPLER_DECLARE)

/* A sample's sections, by key; NULL for those that it lacks. Check each one's valid bits. */
struct trace_sections {
	SAMPLER_TABLE(SAMPLER_MEMBER)
};

#define SAMPLER_ROWS	(sizeof(struct trace_sections) / sizeof(void *))

struct sampler_row {
	const struct sampler *sampler;
	const char *key;
	unsigned int type;
	size_t size;		/* of its structure, without the array */
	size_t member;		/* its offset in struct trace_sections */
};

extern const struct sampler_row sampler_rows[SAMPLER_ROWS];
/* Indexed by a section's type; NULL for one that this version does not know. */
extern const struct sampler_row *const sampler_row_by_type[UINT8_MAX + 1];

#define for_each_sampler(row) \
	for (const struct sampler_row *(row) = sampler_rows; \
	     (row) < sampler_rows + SAMPLER_ROWS; (row)++)

/* The section of @row among @sections, or NULL. */
static inline const void *sampler_section(const struct sampler_row *row,
					  const struct trace_sections *sections)
{
	const void *section;

	memcpy(&section, (const void *)sections + row->member, sizeof(section));
	return section;
}

/* As on the command line, like "thread-counters". NULL if @type is not a known sampler's. */
const char *sampler_name(unsigned int type);
/* The set of samplers that cannot work with a trigger that @offers only these TRIGGER_*. */
uint64_t samplers_needing_more(unsigned int offers);

#endif
