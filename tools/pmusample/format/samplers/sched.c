// SPDX-License-Identifier: GPL-2.0-only
#include "format/names.h"
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_sched_section, member)

static void put_policy(const struct section_printer *printer, const struct section_field *field,
		       const void *data)
{
	unsigned int policy = field_value(field, data);

	fields_word(printer->fields, field->key, trace_policy_name(policy), policy);
}

static const struct section_field fields[] = {
	{ "policy", AT(policy), put_policy, PMUSAMPLE_SCHED_HAS_POLICY },
	{ "nice", AT(nice), field_int, PMUSAMPLE_SCHED_HAS_POLICY },
	{ "rt_priority", AT(rt_priority), field_uint, PMUSAMPLE_SCHED_HAS_POLICY },
	{ "priority", AT(priority), field_int, PMUSAMPLE_SCHED_HAS_POLICY },
	{ "user_time", AT(user_time), field_uint, PMUSAMPLE_SCHED_HAS_TIMES },
	{ "system_time", AT(system_time), field_uint, PMUSAMPLE_SCHED_HAS_TIMES },
	{ "run_time", AT(run_time), field_uint, PMUSAMPLE_SCHED_HAS_RUN_TIME },
	{ "queue_time", AT(queue_time), field_uint, PMUSAMPLE_SCHED_HAS_QUEUE_TIME },
	{ "voluntary_switches", AT(voluntary_switches), field_uint, PMUSAMPLE_SCHED_HAS_SWITCHES },
	{ "involuntary_switches", AT(involuntary_switches), field_uint,
	  PMUSAMPLE_SCHED_HAS_SWITCHES },
	{}
};

const struct sampler sched_sampler = {
	.name = "sched",
	.fields = fields,
};
