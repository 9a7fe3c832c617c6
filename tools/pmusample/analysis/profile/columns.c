// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "analysis/profile/columns.h"
#include "analysis/profile/place.h"

/* A cell of zeros means unknown, so a known number gets a dummy object: it may be 0. */
static struct cell known(uint64_t number)
{
	return (struct cell){ .object = columns, .number = number };
}

static char *decimal_text(struct cell cell, struct trace_reader *reader)
{
	return cell.object ? g_strdup_printf("%" PRIu64, cell.number) : NULL;
}

static char *hex_text(struct cell cell, struct trace_reader *reader)
{
	return cell.object ? g_strdup_printf("0x%" PRIx64, cell.number) : NULL;
}

static char *string_text(struct cell cell, struct trace_reader *reader)
{
	return g_strdup(cell.object);
}

static struct cell function_cell(const struct trace_frame *frame)
{
	return (struct cell){ frame->function };
}

static char *function_text(struct cell cell, struct trace_reader *reader)
{
	const struct trace_function *function = cell.object;

	return g_strdup(function->name ?: function->label);
}

static struct cell file_cell(const struct trace_frame *frame)
{
	return (struct cell){ frame->function->file };
}

static char *file_text(struct cell cell, struct trace_reader *reader)
{
	const struct trace_file *file = cell.object;

	return file->known ? g_strdup(file->path) : NULL;
}

static struct cell source_cell(const struct trace_frame *frame)
{
	return (struct cell){ g_intern_string(frame->source) };
}

static struct cell line_cell(const struct trace_frame *frame)
{
	return frame->source && frame->line ? known(frame->line) : (struct cell){};
}

static struct cell address_cell(const struct trace_frame *frame)
{
	return frame->function->file->known ? known(frame->file_offset) : (struct cell){};
}

static struct cell pid_cell(const struct trace_sample *sample)
{
	return (struct cell){ sample->thread->process, sample->record.pid };
}

static struct cell ns_pid_cell(const struct trace_sample *sample)
{
	const struct trace_process *process = sample->thread->process;

	if (!process->ns_pid || process->ns_pid == process->pid)
		return (struct cell){};
	return known(process->ns_pid);
}

static struct cell process_cell(const struct trace_sample *sample)
{
	return (struct cell){ sample->process_comm };
}

static struct cell tid_cell(const struct trace_sample *sample)
{
	return (struct cell){ sample->thread, sample->record.tid };
}

static struct cell comm_cell(const struct trace_sample *sample)
{
	return (struct cell){ sample->comm };
}

static struct cell cpu_cell(const struct trace_sample *sample)
{
	return known(sample_cpu(sample));
}

static struct cell trigger_cell(const struct trace_sample *sample)
{
	return known(sample->record.trigger);
}

static struct cell state_cell(const struct trace_sample *sample)
{
	return (struct cell){ trace_state_name(sample->record.state) };
}

static struct cell mode_cell(const struct trace_sample *sample)
{
	return (struct cell){ sample->record.mode == PMUSAMPLE_MODE_USER ? "user" : "kernel" };
}

static struct cell cgroup_cell(const struct trace_sample *sample)
{
	const struct pmusample_task_section *task = sample->sections.task;

	if (!task || !(task->section.valid & PMUSAMPLE_TASK_HAS_CGROUP))
		return (struct cell){};
	return known(task->cgroup_id);
}

static char *cgroup_text(struct cell cell, struct trace_reader *reader)
{
	if (!cell.object)
		return NULL;
	return g_strdup(trace_reader_cgroup(reader, cell.number)) ?: decimal_text(cell, reader);
}

static struct cell policy_cell(const struct trace_sample *sample)
{
	const struct pmusample_sched_section *sched = sample->sections.sched;

	if (!sched || !(sched->section.valid & PMUSAMPLE_SCHED_HAS_POLICY))
		return (struct cell){};
	return known(sched->policy);
}

static char *policy_text(struct cell cell, struct trace_reader *reader)
{
	if (!cell.object)
		return NULL;
	return g_strdup(trace_policy_name(cell.number)) ?: decimal_text(cell, reader);
}

static struct cell tag_cell(const struct trace_sample *sample)
{
	return known(sample->action->tag);
}

static struct cell group_cell(const struct trace_sample *sample)
{
	return (struct cell){ thread_stem(sample->comm) };
}

static struct cell own_cell(const struct trace_sample *sample)
{
	struct place place = place_of(sample);

	return (struct cell){ place.own, (uintptr_t)place.context };
}

static char *own_text(struct cell cell, struct trace_reader *reader)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return cell.object ? place_text(&(struct place){ cell.object,
							 (const void *)(uintptr_t)cell.number }) :
			     g_strdup("-");
}

static struct cell waits_in_cell(const struct trace_sample *sample)
{
	return (struct cell){ sample->record.state > PMUSAMPLE_THREAD_RUNNABLE ?
				      g_intern_string(place_of(sample).called) : "-" };
}

static struct cell syscall_cell(const struct trace_sample *sample)
{
	const struct pmusample_syscall_section *call = sample->sections.syscall;

	return (struct cell){ call && !call->section.valid ? "-" : sample->call.name };
}

static struct cell object_cell(const struct trace_sample *sample)
{
	return (struct cell){ sample->call.object ?: "-" };
}

static struct cell waker_cell(const struct trace_sample *sample)
{
	const struct pmusample_waker_section *waker = sample->sections.waker;

	if (!waker || !(waker->section.valid & PMUSAMPLE_WAKER_HAS_TIME))
		return (struct cell){};
	return (struct cell){ waker->tid ?
				      g_intern_string(strndupa(waker->comm, sizeof(waker->comm))) :
				      "[interrupt]" };
}

void field_append(GString *text, const struct trace_field *field)
{
	if (field->kind == FIELD_TEXT)
		g_string_append_len(text, (const char *)field->data, field->size);
	for (unsigned int i = 0; field->kind != FIELD_TEXT && i < field->size / field->width; i++)
		g_string_append_printf(text,
				       field->kind == FIELD_POINTER ? "%s0x%" PRIx64 :
				       field->kind == FIELD_SIGNED  ? "%s%" PRId64 :
								      "%s%" PRIu64,
				       i ? " " : "", trace_field_number(field, i));
}

struct cell field_cell(const struct trace_sample *sample, const char *name)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *cursor = sample->format;
	struct trace_field field;

	while (trace_field_next(sample, &cursor, &field)) {
		if (field.data && !strcmp(field.name, name)) {
			field_append(text, &field);
			return (struct cell){ g_intern_string(text->str) };
		}
	}
	return (struct cell){};
}

/* One end of a branch: the cell holds its frame. */
static char *branch_end_text(struct cell cell, struct trace_reader *reader)
{
	const struct trace_frame *frame = cell.object;
	char *label, *text;

	if (!frame || !frame->function->file->known)
		return NULL;
	label = function_label(frame->function);
	text = g_strdup_printf("%s+0x%" PRIx64, label,
			       frame->function->name || frame->function->label ? frame->offset :
										 frame->file_offset);
	g_free(label);
	return text;
}

const struct column columns[COLUMNS] = {
	[COLUMN_FUNCTION] = { "function", "Function", .of_frame = function_cell, function_text },
	[COLUMN_FILE] = { "file", "File", .of_frame = file_cell, file_text },
	[COLUMN_SOURCE] = { "source", "Source", .of_frame = source_cell, string_text },
	[COLUMN_LINE] = { "line", "Line", .numeric = true, .of_frame = line_cell, decimal_text },
	[COLUMN_ADDRESS] = { "address", "Address", .of_frame = address_cell, hex_text },
	[COLUMN_PID] = { "pid", "PID", .numeric = true, .of_sample = pid_cell, .text = decimal_text },
	[COLUMN_NS_PID] = { "ns_pid", "NSPID", .numeric = true, .optional = true,
			    .of_sample = ns_pid_cell, .text = decimal_text },
	[COLUMN_PROCESS] = { "process", "Process", .of_sample = process_cell, .text = string_text },
	[COLUMN_TID] = { "tid", "TID", .numeric = true, .of_sample = tid_cell, .text = decimal_text },
	[COLUMN_COMM] = { "comm", "Thread", .of_sample = comm_cell, .text = string_text },
	[COLUMN_CPU] = { "cpu", "CPU", .numeric = true, .of_sample = cpu_cell, .text = decimal_text },
	[COLUMN_TRIGGER] = { "trigger_id", "Trigger", .numeric = true, .of_sample = trigger_cell,
			     .text = decimal_text },
	[COLUMN_STATE] = { "state", "State", .of_sample = state_cell, .text = string_text },
	[COLUMN_MODE] = { "mode", "Mode", .of_sample = mode_cell, .text = string_text },
	[COLUMN_CGROUP] = { "cgroup", "Cgroup", .sampler = PMUSAMPLE_SECTION_TASK,
			    .of_sample = cgroup_cell, .text = cgroup_text },
	[COLUMN_POLICY] = { "policy", "Policy", .sampler = PMUSAMPLE_SECTION_SCHED,
			    .of_sample = policy_cell, .text = policy_text },
	[COLUMN_TAG] = { "tag", "Tag", .of_sample = tag_cell, .text = hex_text },
	[COLUMN_GROUP] = { "group", "Thread", .of_sample = group_cell, .text = string_text },
	[COLUMN_OWN] = { "place", "Function", .of_sample = own_cell, .text = own_text },
	[COLUMN_WAITS_IN] = { "waits_in", "Waits in", .of_sample = waits_in_cell,
			      .text = string_text },
	[COLUMN_SYSCALL] = { "syscall", "Call", .sampler = PMUSAMPLE_SECTION_SYSCALL,
			     .of_sample = syscall_cell, .text = string_text },
	[COLUMN_OBJECT] = { "object", "Object", .sampler = PMUSAMPLE_SECTION_SYSCALL,
			    .of_sample = object_cell, .text = string_text },
	[COLUMN_WAKER] = { "waker", "Waker", .sampler = PMUSAMPLE_SECTION_WAKER,
			   .of_sample = waker_cell, .text = string_text },
	[COLUMN_FIELD] = { "field", NULL, .sampler = PMUSAMPLE_SECTION_FIELDS, .text = string_text },
	[COLUMN_FROM] = { "from", "From", .sampler = PMUSAMPLE_SECTION_BRANCHES,
			  .text = branch_end_text },
	[COLUMN_TO] = { "to", "To", .text = branch_end_text },
	[COLUMN_FROM_FILE] = { "file", "File", .text = file_text },
};

unsigned int sample_cpu(const struct trace_sample *sample)
{
	const struct pmusample_observed_section *observed = sample->sections.observed;

	if (observed && observed->section.valid & PMUSAMPLE_OBSERVED_HAS_CPU)
		return observed->cpu;
	return sample->record.cpu;
}

bool sample_is_rootless(const struct trace_sample *sample)
{
	return sample->ustack.end && sample->ustack.end != PMUSAMPLE_STACK_UNVERIFIED &&
	       sample->ustack.end != TRACE_STACK_NO_PYTHON;
}

int column_list_find(const struct column_list *list, enum column_id id)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (list->ids[i] == id)
			return i;
	return -1;
}

void column_list_add(struct column_list *list, enum column_id id)
{
	if (column_list_find(list, id) < 0)
		list->ids[list->count++] = id;
}

bool column_list_has_frames(const struct column_list *list)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (columns[list->ids[i]].of_frame)
			return true;
	return false;
}

guint cells_hash(const struct cell *cells, unsigned int count)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t hash = 0;

	for (unsigned int i = 0; i < count; i++)
		hash = ((hash + (uintptr_t)cells[i].object) * golden + cells[i].number) * golden;
	return hash >> 32;
}

bool cells_equal(const struct cell *a, const struct cell *b, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (a[i].object != b[i].object || a[i].number != b[i].number)
			return false;
	return true;
}

/* A file's base name; for a package's own file, with its folder. */
static const char *module_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (slash && g_str_has_prefix(slash, "/__"))
		slash = memrchr(path, '/', slash - path);
	return slash ? slash + 1 : path;
}

char *function_label(const struct trace_function *function)
{
	const char *path = function->file->path, *slash = strrchr(path, '/');

	/* Every file has one of these, and most have the same caller. */
	if (function->language && !g_strcmp0(function->name, "<module>"))
		return g_strdup_printf("%s (%s)", function->name, module_name(path));
	if (function->name || function->label)
		return g_strdup(function->name ?: function->label);
	return path[0] == '[' ? g_strdup(path) : g_strdup_printf("[%s]", slash ? slash + 1 : path);
}

const char *thread_label(const char *comm)
{
	return !comm ? TRACE_UNKNOWN : comm[0] ? comm : "[unnamed]";
}
