// SPDX-License-Identifier: GPL-2.0-only
/* The parts of a sample that tell what happened: its system call, its tracepoint's fields and its waker. */
#include <string.h>

#include "output/script.h"
#include "resolve/tracepoint.h"

static void put_call(struct fields *fields, const struct trace_sample *sample)
{
	const struct pmusample_syscall_section *call = sample->sections.syscall;

	if (!(call->section.valid & PMUSAMPLE_SYSCALL_HAS_NUMBER)) {
		if (fields->json)
			fields_null(fields, "syscall");
		return;
	}
	fields_open(fields, "syscall", '{');
	fields_string(fields, "name", sample->call.name);
	fields_uint(fields, "number", call->number);
	if (call->section.valid & PMUSAMPLE_SYSCALL_HAS_ARGS) {
		fields_open(fields, "args", '[');
		for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
			fields_hex(fields, NULL, call->args[i]);
		fields_close(fields, ']');
	} else {
		fields_null(fields, "args");
	}
	if (fields->json || sample->call.object)
		fields_string(fields, "object", sample->call.object);
	if (fields->json || call->owner)
		fields_nonzero(fields, "owner", call->owner);
	fields_close(fields, '}');
}

static void put_number(struct fields *fields, const char *key, const struct trace_field *field,
		       unsigned int index)
{
	if (field->kind == FIELD_POINTER)
		fields_hex(fields, key, trace_field_number(field, index));
	else if (field->kind == FIELD_SIGNED)
		fields_int(fields, key, (int64_t)trace_field_number(field, index));
	else
		fields_uint(fields, key, trace_field_number(field, index));
}

static void put_field(struct fields *fields, const char *key, const struct trace_field *field)
{
	if (!field->data) {
		fields_null(fields, key);
	} else if (field->kind == FIELD_TEXT) {
		fields_string(fields, key, strndupa((const char *)field->data, field->size));
	} else if (field->is_array) {
		fields_open(fields, key, '[');
		for (unsigned int i = 0; i < field->size / field->width; i++)
			put_number(fields, NULL, field, i);
		fields_close(fields, ']');
	} else {
		put_number(fields, key, field, 0);
	}
}

static void put_fields(struct fields *fields, const struct trace_sample *sample)
{
	const char *cursor = sample->format;
	struct trace_field field;

	if (!cursor) {
		fields_absent(fields, "fields");
		return;
	}
	fields_open(fields, "fields", '{');
	while (trace_field_next(sample, &cursor, &field))
		put_field(fields, field.name, &field);
	fields_close(fields, '}');
}

static void put_waker(struct script *script, const struct trace_sample *sample)
{
	const struct pmusample_waker_section *waker = sample->sections.waker;
	struct fields *fields = &script->fields;

	if (fields->json)
		fields_uint(fields, "runnable", waker->runnable);
	if (!(waker->section.valid & PMUSAMPLE_WAKER_HAS_TIME)) {
		fields_absent(fields, "waker");
		return;
	}
	fields_open(fields, "waker", '{');
	fields->unknown = !(waker->section.valid & PMUSAMPLE_WAKER_HAS_TASK);
	fields_uint(fields, "pid", waker->pid);
	fields_uint(fields, "tid", waker->tid);
	fields_string(fields, "comm", strndupa(waker->comm, sizeof(waker->comm)));
	fields->unknown = false;
	script_time(script, "time", waker->time);
	fields_word(fields, "context", trace_context_name(waker->section.info), waker->section.info);
	if (fields->json || waker->section.valid & PMUSAMPLE_WAKER_IS_SIGNAL)
		fields_bool(fields, "signal", waker->section.valid & PMUSAMPLE_WAKER_IS_SIGNAL);
	if (fields->json)
		fields_uint(fields, "runnable", waker->runnable);
	script_stacks(script, sample->waker);
	fields_close(fields, '}');
}

void script_call(struct script *script, const struct trace_sample *sample)
{
	if (sample->sections.syscall)
		put_call(&script->fields, sample);
	if (sample->sections.fields)
		put_fields(&script->fields, sample);
	if (sample->sections.waker)
		put_waker(script, sample);
}
