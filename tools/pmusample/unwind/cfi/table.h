/* SPDX-License-Identifier: GPL-2.0-only */
/* Building the table by which the module unwinds one file's code: see struct pmusample_table. */
#ifndef UNWIND_CFI_TABLE_H
#define UNWIND_CFI_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "pmusample.h"

#define UNWIND_RULE_SLOTS	(2 * PMUSAMPLE_MAX_RULES)

/* Start it as all zero. */
struct unwind_table {
	struct pmusample_rule *rules;
	uint32_t *starts;
	uint16_t *rule_of;
	uint32_t rule_count, row_count, row_room;
	uint16_t *slots;	/* by a hash of a rule: its index, or 0 */
};

/* Where a return address is before a function has saved it, and how far up the CFA is then. */
struct pmusample_rule unwind_entry_rule(unsigned int machine);

/* @rule holds from @offset on. Offsets must not fall; an equal one replaces the last row. */
void unwind_table_add(struct unwind_table *table, uint64_t offset, const struct pmusample_rule *rule);
void unwind_table_add_kind(struct unwind_table *table, uint64_t offset, enum pmusample_rule_kind kind);
/* The last row's rule. There must be one. */
const struct pmusample_rule *unwind_table_last(const struct unwind_table *table);
/* Write a struct pmusample_table that has only its counts, and then the data. */
void unwind_table_write(const struct unwind_table *table, FILE *out);
size_t unwind_table_size(const struct unwind_table *table);
void unwind_table_free(struct unwind_table *table);

#endif
