// SPDX-License-Identifier: GPL-2.0-only
/* regs and stackcopy, which both hold an array of registers. */
#include "format/names.h"
#include "format/rule.h"
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_stackcopy_section, member)

static void put_values(const struct section_printer *printer, unsigned int count, uint64_t present,
		       const __u64 *values)
{
	unsigned int machine = printer->config->header.machine;

	for (unsigned int i = 0; i < count && trace_register_name(machine, i); i++) {
		printer->fields->unknown = !(present >> i & 1);
		fields_hex(printer->fields, trace_register_name(machine, i), values[i]);
	}
}

static void put_regs(const struct section_printer *printer, const struct section_field *field,
		     const void *data)
{
	const struct pmusample_regs_section *regs = data;

	put_values(printer, regs->section.count, regs->present, regs->values);
}

static const struct section_field regs_fields[] = {
	{ NULL, MEMBER_OF(struct pmusample_regs_section, present), put_regs },
	{}
};

const struct sampler regs_sampler = {
	.name = "regs",
	.needs = TRIGGER_REGISTERS,
	.fields = regs_fields,
	.entry_size = sizeof(__u64),
	.max_entries = UNWIND_REGISTERS,
	.valid = PMUSAMPLE_REGS_HAS_VALUES,
};

static void put_bits(const struct section_printer *printer, const struct section_field *field,
		     const void *data)
{
	fields_uint(printer->fields, field->key,
		    field_value(field, data) & PMUSAMPLE_REGS_32BIT ? 32 : 64);
}

static void put_copy_regs(const struct section_printer *printer, const struct section_field *field,
			  const void *data)
{
	const struct pmusample_stackcopy_section *copy = data;

	if (!printer->fields->json)
		return;
	fields_open(printer->fields, field->key, '{');
	put_values(printer, copy->section.count, copy->present, copy->values);
	fields_close(printer->fields, '}');
}

static const char *check_copy(const void *section, size_t rest)
{
	const struct pmusample_stackcopy_section *copy = section;

	return copy->size > rest ? "a stack copy is longer than its section" : NULL;
}

static const struct section_field copy_fields[] = {
	{ "addr", AT(address), field_hex },
	{ "size", AT(size), field_uint },
	{ "bits", AT(section.info), put_bits },
	{ "regs", AT(present), put_copy_regs },
	{}
};

const struct sampler stackcopy_sampler = {
	.name = "stackcopy",
	.fields = copy_fields,
	.entry_size = sizeof(__u64),
	.max_entries = UNWIND_REGISTERS,
	.check = check_copy,
	.valid = PMUSAMPLE_REGS_HAS_VALUES,
};
