// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "unwind/cfi/table.h"
#include "util/pool.h"
#include "util/util.h"

/* The first of the rules, and what stands in for any that there is no room for. */
static const struct pmusample_rule no_rule = { .kind = PMUSAMPLE_RULE_NONE };

struct pmusample_rule unwind_entry_rule(unsigned int machine)
{
	if (machine == EM_X86_64)
		return (struct pmusample_rule){ .cfa = 8, .ra = -8 };
	return (struct pmusample_rule){
		.ra_reg = machine == EM_PPC64 ? PMUSAMPLE_POWERPC_LR : PMUSAMPLE_ARM64_X0 + 30 };
}

static uint16_t intern(struct unwind_table *table, const struct pmusample_rule *rule)
{
	uint64_t words[sizeof(*rule) / sizeof(uint64_t)];
	size_t slot;

	if (!table->rules) {
		/* Pages that are never touched cost nothing. */
		table->rules = must(calloc(PMUSAMPLE_MAX_RULES, sizeof(*rule)));
		table->slots = must(calloc(UNWIND_RULE_SLOTS, sizeof(*table->slots)));
		table->rules[table->rule_count++] = no_rule;
	}
	memcpy(words, rule, sizeof(words));
	slot = (words[0] + 31 * words[1] + 1021 * words[2]) * 0x9e3779b97f4a7c15 >> 47;
	for (; table->slots[slot]; slot = (slot + 1) % UNWIND_RULE_SLOTS)
		if (!memcmp(&table->rules[table->slots[slot]], rule, sizeof(*rule)))
			return table->slots[slot];
	if (table->rule_count == PMUSAMPLE_MAX_RULES || !memcmp(rule, &no_rule, sizeof(*rule)))
		return 0;
	table->rules[table->rule_count] = *rule;
	table->slots[slot] = table->rule_count;
	return table->rule_count++;
}

void unwind_table_add(struct unwind_table *table, uint64_t offset, const struct pmusample_rule *rule)
{
	uint16_t index = intern(table, rule);
	uint32_t count = table->row_count;

	if (offset > UINT32_MAX || (count && offset < table->starts[count - 1]))
		return;
	count -= count && offset == table->starts[count - 1];
	table->row_count = count;
	if ((count && table->rule_of[count - 1] == index) || count == PMUSAMPLE_MAX_ROWS)
		return;
	if (count == table->row_room) {
		table->row_room = 2 * count + 1024;
		table->starts = must(reallocarray(table->starts, table->row_room, sizeof(*table->starts)));
		table->rule_of = must(
			reallocarray(table->rule_of, table->row_room, sizeof(*table->rule_of)));
	}
	table->starts[count] = offset;
	/* The last row that fits must not hold for all that follows. */
	table->rule_of[count] = count + 1 < PMUSAMPLE_MAX_ROWS ? index : 0;
	table->row_count++;
}

void unwind_table_add_kind(struct unwind_table *table, uint64_t offset, enum pmusample_rule_kind kind)
{
	unwind_table_add(table, offset, &(struct pmusample_rule){ .kind = kind });
}

const struct pmusample_rule *unwind_table_last(const struct unwind_table *table)
{
	return &table->rules[table->rule_of[table->row_count - 1]];
}

size_t unwind_table_size(const struct unwind_table *table)
{
	return sizeof(struct pmusample_table) + PMUSAMPLE_TABLE_SIZE(table->rule_count, table->row_count);
}

void unwind_table_write(const struct unwind_table *table, FILE *out)
{
	const struct pmusample_table head = { .rule_count = table->rule_count,
					      .row_count = table->row_count };

	fwrite(&head, sizeof(head), 1, out);
	if (table->rule_count)
		fwrite(table->rules, sizeof(*table->rules), table->rule_count, out);
	if (!table->row_count)
		return;
	fwrite(table->starts, sizeof(*table->starts), table->row_count, out);
	fwrite(table->rule_of, sizeof(*table->rule_of), table->row_count, out);
}

void unwind_table_free(struct unwind_table *table)
{
	free(table->rules);
	free(table->starts);
	free(table->rule_of);
	free(table->slots);
	*table = (struct unwind_table){};
}
