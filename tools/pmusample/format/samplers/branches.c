// SPDX-License-Identifier: GPL-2.0-only
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_branch, member)

static const char *const flags[] = { "mispredicted", "predicted", "in_transaction", "abort", NULL };

static void put_address(const struct section_printer *printer, const struct section_field *field,
			const void *data)
{
	printer->put_address(printer->context, field->key, field_value(field, data));
}

static void put_target(const struct section_printer *printer, const struct section_field *field,
		       const void *data)
{
	const struct pmusample_branch *branch = data;

	if (branch->flags & PMUSAMPLE_BRANCH_NO_TARGET)
		fields_null(printer->fields, field->key);
	else
		put_address(printer, field, data);
}

static const struct section_field entry_fields[] = {
	{ "from", AT(from), put_address },
	{ "to", AT(to), put_target },
	{ "flags", AT(flags), field_flags, .flags = flags },
	{ "cycles", AT(cycles), field_nonzero },
	{}
};

/* JSON has one list. Text has a line for each branch. */
static void print(const struct section_printer *printer, const void *section)
{
	const struct pmusample_branches_section *branches = section;
	struct fields *fields = printer->fields;

	if (fields->json)
		fields_open(fields, "branches", '[');
	for (unsigned int i = 0; i < branches->section.count; i++) {
		fields_open(fields, fields->json ? NULL : "branch", '{');
		section_print_fields(printer, entry_fields, &branches->entries[i], 0);
		fields_close(fields, '}');
	}
	if (fields->json)
		fields_close(fields, ']');
}

static void collect(const struct name_collector *collector, const void *section)
{
	const struct pmusample_branches_section *branches = section;

	for (unsigned int i = 0; i < branches->section.count; i++) {
		collector->address(collector->context, branches->entries[i].from);
		collector->address(collector->context, branches->entries[i].to);
	}
}

const struct sampler branches_sampler = {
	.name = "branches",
	.needs = TRIGGER_PMU,
	.entry_size = sizeof(struct pmusample_branch),
	.entry_fields = entry_fields,
	.max_entries = PMUSAMPLE_MAX_BRANCHES,
	.valid = PMUSAMPLE_BRANCHES_HAS_ENTRIES,
	.print = print,
	.collect = collect,
};
