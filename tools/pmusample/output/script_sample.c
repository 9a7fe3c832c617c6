// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "output/script.h"
#include "unwind/language.h"
#include "util/text.h"

static void put_symbol(struct fields *fields, const struct trace_frame *frame)
{
	const struct trace_function *function = frame->function;

	fields_string(fields, "sym", function->name);
	fields_string(fields, "file", function->file->known ? function->file->path : NULL);
	if (function->label)
		fields_hex(fields, "function_start", function->start);
}

void script_frame(struct script *script, const char *key, const struct trace_frame *frame, uint64_t address)
{
	struct fields *fields = &script->fields;

	fields_open(fields, key, '{');
	fields_hex(fields, "addr", address);
	put_symbol(fields, frame);
	fields->unknown = !frame->function->name;
	fields_uint(fields, "offset", frame->offset);
	fields->unknown = false;
	if (frame->function->language)
		fields_string(fields, "lang", frame->function->language->name);
	if (script->lines || frame->function->language) {
		fields_string(fields, "source", frame->source);
		fields_nonzero(fields, "line", frame->line);
	}
	if (script->lines)
		fields_bool(fields, "inlined", frame->inlined_into);
	fields_close(fields, '}');
}

static void print_frame(FILE *out, const struct trace_frame *frame, uint64_t address)
{
	const struct language *language = frame->function->language;

	fprintf(out, "\n\t%16" PRIx64 " ", address);
	text_print(out, frame->function->name ?: frame->function->label ?: TRACE_UNKNOWN);
	if ((frame->function->name || frame->function->label) && !frame->inlined_into && !language)
		fprintf(out, "+0x%" PRIx64, frame->offset);
	fputs_unlocked(" (", out);
	text_print(out, language ? language->name : frame->function->file->path);
	putc_unlocked(')', out);
	if (frame->source) {
		putc_unlocked(' ', out);
		text_print(out, frame->source);
	}
	if (frame->source && frame->line)
		fprintf(out, ":%u", frame->line);
	if (frame->inlined_into)
		fputs_unlocked(" inlined", out);
}

static void put_walk(struct script *script, const struct trace_sample *sample,
		     const struct trace_walk *walk, const char *key, const char *end_key)
{
	struct fields *fields = &script->fields;

	if (!walk->sampled)
		return;
	if (!walk->present) {
		fields_null(fields, key);
		fields_null(fields, end_key);
		return;
	}
	fields_open(fields, key, '[');
	for (unsigned int i = walk->first; i < walk->first + walk->count; i++)
		script_frame(script, NULL, sample->frames[i], sample->addresses[i]);
	fields_close(fields, ']');
	fields_word(fields, end_key, trace_stack_end_name(walk->end), walk->end);
}

static void print_walk(FILE *out, const struct trace_sample *sample, const struct trace_walk *walk,
		       const char *name)
{
	for (unsigned int i = walk->first; i < walk->first + walk->count; i++)
		print_frame(out, sample->frames[i], sample->addresses[i]);
	if (walk->sampled && !walk->present)
		fprintf(out, "\n\t%16s [%s absent]", "", name);
	else if (walk->end)
		fprintf(out, "\n\t%16s [%s cut: %s]", "", name,
			trace_stack_end_name(walk->end) ?: "?");
}

void script_stacks(struct script *script, const struct trace_sample *sample)
{
	static const struct trace_sample none = { .kstack.sampled = true, .ustack.sampled = true };
	FILE *out = script->fields.out;

	if (script->fields.json) {
		sample = sample ?: &none;
		put_walk(script, sample, &sample->kstack, "kstack", "kstack_end");
		/* An interrupt that wakes a thread has no user stack. */
		put_walk(script, sample,
			 sample->record.record.type == PMUSAMPLE_RECORD_WAKING && !sample->record.tid ?
				 &none.ustack : &sample->ustack,
			 "ustack", "ustack_end");
	} else if (sample) {
		for (unsigned int i = 0; i < sample->kstack.first; i++)
			print_frame(out, sample->frames[i], sample->addresses[i]);
		print_walk(out, sample, &sample->kstack, "kstack");
		print_walk(out, sample, &sample->ustack, "ustack");
	}
}

static void put_address(void *context, const char *key, uint64_t address)
{
	struct script *script = context;

	script_frame(script, key, trace_reader_resolve(script->reader, address), address);
}

static const char *cgroup_path(void *context, uint64_t id)
{
	const struct script *script = context;

	return trace_reader_cgroup(script->reader, id);
}

static struct section_printer printer_for(struct script *script, const struct trace_sample *sample)
{
	return (struct section_printer){ &script->fields, trace_reader_config(script->reader),
					 &sample->record, sample->comm, script, put_address,
					 cgroup_path };
}

static void put_sections(struct script *script, const struct trace_sample *sample)
{
	const struct section_printer printer = printer_for(script, sample);

	for_each_sampler(row) {
		const void *section = sampler_section(row, &sample->sections);

		if (section && !row->sampler->in_head)
			section_print(&printer, row->sampler, row->key, section);
	}
}

static void put_moment(struct script *script, const struct trace_sample *sample)
{
	static const char *const flags[] = { "nmi", "froze", NULL };
	const struct pmusample_observed_section *observed = sample->sections.observed;
	unsigned int bits = (sample->record.record.flags & ~PMUSAMPLE_SAMPLE_INTERPRETED) /
			    PMUSAMPLE_SAMPLE_NMI;
	struct fields *fields = &script->fields;

	fields_word(fields, "state", trace_state_name(sample->record.state), sample->record.state);
	if (bits || fields->json)
		fields_flags(fields, "flags", bits, flags);
	if (sample->repeat_of)
		script_time(script, "repeat_of", sample->repeat_of);
	if (observed) {
		const struct section_printer printer = printer_for(script, sample);

		section_print_fields(&printer, observed_sampler.fields, observed,
				     observed->section.valid);
	}
}

static void put_json(struct script *script, const struct trace_sample *sample, int64_t time)
{
	const struct pmusample_sample_record *record = &sample->record;
	struct fields *fields = &script->fields;

	fields_string(fields, "type", "sample");
	fields_int(fields, "time", time);
	fields_uint(fields, "cpu", record->cpu);
	fields_string(fields, "trigger", sample->trigger->name);
	fields_uint(fields, "trigger_id", record->trigger);
	fields_uint(fields, "action", record->action);
	fields_hex(fields, "tag", sample->action->tag);
	fields_uint(fields, "period", record->period);
	fields_uint(fields, "pid", record->pid);
	fields_uint(fields, "tid", record->tid);
	fields_string(fields, "comm", sample->comm);
	fields_nonzero(fields, "ns_pid", sample->thread->process->ns_pid);
	fields_nonzero(fields, "ns_tid", sample->thread->ns_tid);
	fields_uint(fields, "process_serial", sample->thread->process->id);
	fields_uint(fields, "thread_serial", sample->thread->id);
	fields_string(fields, "mode", record->mode == PMUSAMPLE_MODE_KERNEL ? "kernel" : "user");
	fields->unknown = record->record.flags & PMUSAMPLE_SAMPLE_NO_IP;
	fields_hex(fields, "ip", record->ip);
	put_symbol(fields, trace_reader_resolve(script->reader, record->ip));
	fields->unknown = false;
	put_moment(script, sample);
	script_stacks(script, sample);
}

static void put_text(struct script *script, const struct trace_sample *sample, int64_t time)
{
	const struct pmusample_sample_record *record = &sample->record;
	const struct trace_thread *thread = sample->thread;
	struct fields *fields = &script->fields;
	FILE *out = fields->out;

	text_print(out, sample->comm ?: TRACE_UNKNOWN);
	fprintf(out, " %u/%u [%03u] ", record->pid, record->tid, record->cpu);
	script_seconds(out, time);
	fprintf(out, ": %llu ", record->period);
	text_print(out, sample->trigger->name);
	fputs_unlocked(": ", out);
	put_moment(script, sample);
	if (thread->ns_tid && thread->ns_tid != record->tid) {
		fields_nonzero(fields, "ns_pid", thread->process->ns_pid);
		fields_uint(fields, "ns_tid", thread->ns_tid);
	}
	if (sample->action->tag)
		fields_hex(fields, "tag", sample->action->tag);
	if (sample->sections.waker)
		fields_uint(fields, "runnable", sample->sections.waker->runnable);
	script_stacks(script, sample);
}

void script_sample(struct script *script, const struct trace_event *event)
{
	struct fields *fields = &script->fields;

	fields_open(fields, NULL, '{');
	if (fields->json)
		put_json(script, event->sample, event->time);
	else
		put_text(script, event->sample, event->time);
	put_sections(script, event->sample);
	script_call(script, event->sample);
	fields_close(fields, '}');
	if (!fields->json)
		putc_unlocked('\n', fields->out);
}
