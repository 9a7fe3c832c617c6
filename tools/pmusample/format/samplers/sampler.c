// SPDX-License-Identifier: GPL-2.0-only
/* Printing a section by its description. */
#include "format/samplers/sampler.h"

uint64_t field_value(const struct section_field *field, const void *data)
{
	const void *member = data + field->offset;

	switch (field->size) {
	case sizeof(__u8):
		return *(const __u8 *)member;
	case sizeof(__u16):
		return *(const __u16 *)member;
	case sizeof(__u32):
		return *(const __u32 *)member;
	}
	return *(const __u64 *)member;
}

void field_uint(const struct section_printer *printer, const struct section_field *field,
		const void *data)
{
	fields_uint(printer->fields, field->key, field_value(field, data));
}

void field_int(const struct section_printer *printer, const struct section_field *field,
	       const void *data)
{
	unsigned int unused = 64 - 8 * field->size;

	fields_int(printer->fields, field->key,
		   (int64_t)(field_value(field, data) << unused) >> unused);
}

void field_hex(const struct section_printer *printer, const struct section_field *field,
	       const void *data)
{
	fields_hex(printer->fields, field->key, field_value(field, data));
}

void field_flags(const struct section_printer *printer, const struct section_field *field,
		 const void *data)
{
	fields_flags(printer->fields, field->key, field_value(field, data), field->flags);
}

void field_nonzero(const struct section_printer *printer, const struct section_field *field,
		   const void *data)
{
	fields_nonzero(printer->fields, field->key, field_value(field, data));
}

void field_time(const struct section_printer *printer, const struct section_field *field,
		const void *data)
{
	fields_int(printer->fields, field->key,
		   trace_time(printer->config, field_value(field, data)));
}

void section_print_fields(const struct section_printer *printer, const struct section_field *field,
			  const void *data, unsigned int valid)
{
	for (; field->put; field++) {
		printer->fields->unknown = field->valid & ~valid;
		field->put(printer, field, data);
	}
	printer->fields->unknown = false;
}

void section_print(const struct section_printer *printer, const struct sampler *sampler,
		   const char *key, const struct pmusample_section *section)
{
	if (sampler->valid & ~section->valid) {
		fields_absent(printer->fields, key);
	} else if (sampler->print) {
		sampler->print(printer, section);
	} else {
		fields_open(printer->fields, key, '{');
		section_print_fields(printer, sampler->fields, section, section->valid);
		fields_close(printer->fields, '}');
	}
}
