// SPDX-License-Identifier: GPL-2.0-only
#include "format/samplers/table.h"

#define AT(member) MEMBER_OF(struct pmusample_task_section, member)

static const char *const flags[] = {
	"background", "realtime", "boosted", "exiting", "stopped", "traced", "frozen", NULL
};

static void put_cgroup(const struct section_printer *printer, const struct section_field *field,
		       const void *data)
{
	const struct pmusample_task_section *task = data;

	if (task->section.valid & PMUSAMPLE_TASK_HAS_CGROUP)
		fields_string(printer->fields, field->key,
			      printer->cgroup_path(printer->context, task->cgroup_id));
	else
		fields_null(printer->fields, field->key);
}

static void collect(const struct name_collector *collector, const void *section)
{
	const struct pmusample_task_section *task = section;

	if (task->section.valid & PMUSAMPLE_TASK_HAS_CGROUP)
		collector->cgroup(collector->context, task->cgroup_id);
}

static const struct section_field fields[] = {
	{ "flags", AT(section.info), field_flags, .flags = flags },
	{ "threads", AT(threads), field_uint, PMUSAMPLE_TASK_HAS_THREADS },
	{ "oom_score_adj", AT(oom_score_adj), field_int, PMUSAMPLE_TASK_HAS_OOM_SCORE },
	{ "ended_pageins", AT(ended_pageins), field_uint, PMUSAMPLE_TASK_HAS_PAGEINS },
	{ "thread_pageins", AT(thread_pageins), field_uint, PMUSAMPLE_TASK_HAS_PAGEINS },
	{ "ended_user_time", AT(ended_user_time), field_uint, PMUSAMPLE_TASK_HAS_TIMES },
	{ "ended_system_time", AT(ended_system_time), field_uint, PMUSAMPLE_TASK_HAS_TIMES },
	{ "cgroup_id", AT(cgroup_id), field_uint, PMUSAMPLE_TASK_HAS_CGROUP },
	{ "cgroup", .put = put_cgroup },
	{}
};

const struct sampler task_sampler = {
	.name = "task",
	.fields = fields,
	.collect = collect,
};
