// SPDX-License-Identifier: GPL-2.0-only
#include "format/names.h"
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_thread_section, member)

static void put_state(const struct section_printer *printer, const struct section_field *field,
		      const void *data)
{
	unsigned int state = printer->sample->state;

	fields_word(printer->fields, field->key, trace_state_name(state), state);
}

static void put_kernel(const struct section_printer *printer, const struct section_field *field,
		       const void *data)
{
	fields_bool(printer->fields, field->key,
		    field_value(field, data) & PMUSAMPLE_THREAD_IS_KERNEL);
}

static void put_idle(const struct section_printer *printer, const struct section_field *field,
		     const void *data)
{
	fields_bool(printer->fields, field->key,
		    field_value(field, data) & PMUSAMPLE_THREAD_IS_IDLE);
}

/* The section's own copy can be torn by a rename. The reader has corrected that. */
static void put_comm(const struct section_printer *printer, const struct section_field *field,
		     const void *data)
{
	fields_string(printer->fields, field->key, printer->comm);
}

static const struct section_field fields[] = {
	{ "state", .put = put_state },
	{ "kernel", AT(section.info), put_kernel },
	{ "idle", AT(section.info), put_idle },
	{ "comm", AT(comm), put_comm, PMUSAMPLE_THREAD_HAS_COMM },
	{ "start_time", AT(start_time), field_time, PMUSAMPLE_THREAD_HAS_START_TIME },
	{ "ns_pid", AT(ns_pid), field_uint, PMUSAMPLE_THREAD_HAS_NS_IDS },
	{ "ns_tid", AT(ns_tid), field_uint, PMUSAMPLE_THREAD_HAS_NS_IDS },
	{}
};

const struct sampler thread_sampler = {
	.name = "thread",
	.fields = fields,
};
