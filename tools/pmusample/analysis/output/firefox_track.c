// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "analysis/output/firefox_track.h"
#include "analysis/profile/columns.h"
#include "util/text.h"

#define RESOURCE_UNKNOWN 0

enum index_kind { INDEX_STRING, INDEX_RESOURCE, INDEX_FUNCTION, INDEX_FRAME, INDEX_STACK };

unsigned int json_table_add(struct json_table *table, const char *format, ...)
{
	g_autofree char *row = NULL;
	GString **column = table->columns;
	va_list arguments;

	va_start(arguments, format);
	row = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	for (char *rest = row, *value; (value = strsep(&rest, "\n")); column++)
		*column = *column ? g_string_append(g_string_append_c(*column, ','), value) : g_string_new(value);
	return table->length++;
}

void json_table_write(FILE *out, struct json_table *table, const char *names)
{
	g_auto(GStrv) list = g_strsplit(names, " ", 0);

	fprintf(out, "\"length\":%u", table->length);
	for (unsigned int i = 0; i < TABLE_MAX_COLUMNS; i++) {
		g_autoptr(GString) column = g_steal_pointer(&table->columns[i]);

		if (i < g_strv_length(list))
			fprintf(out, ",\"%s\":[%s]", list[i], column ? column->str : "");
	}
}

/* One more than the index of a row, or 0 if that has yet to be added. */
static unsigned int *slot_of(struct track *track, enum index_kind kind, const void *object, uint64_t number)
{
	const uint64_t key[] = { kind, (uintptr_t)object, number };

	return table_obtain(&track->indexes, &track->pool, key, sizeof(key), sizeof(unsigned int));
}

static unsigned int string_index(struct track *track, const char *text)
{
	const char *kept = g_intern_string(text);
	unsigned int *slot = slot_of(track, INDEX_STRING, kept, 0);

	if (!*slot) {
		track->strings = track->strings ?: g_ptr_array_new();
		g_ptr_array_add(track->strings, (gpointer)kept);
		*slot = track->strings->len;
	}
	return *slot - 1;
}

static enum category category_of(const struct trace_function *function)
{
	if (function->language)
		return CATEGORY_PYTHON;
	if (function->file->kernel)
		return CATEGORY_KERNEL;
	if (!strcmp(function->file->path, "[anon]"))
		return CATEGORY_JIT;
	return function->file->known ? CATEGORY_NATIVE : CATEGORY_OTHER;
}

static unsigned int resource_index(struct track *track, const struct trace_file *file)
{
	const char *slash = strrchr(file->path, '/'),
		   *name = g_intern_string(slash ? slash + 1 : file->path);
	unsigned int *slot = slot_of(track, INDEX_RESOURCE, name, 0);

	if (!*slot)
		*slot = 1 + json_table_add(&track->resources, "%u\n%d\nnull\nnull", string_index(track, name),
					   RESOURCE_UNKNOWN);
	return *slot - 1;
}

/* With NULL, the root of the stacks that are cut. */
static unsigned int function_index(struct track *track, const struct trace_frame *frame)
{
	unsigned int *slot = slot_of(track, INDEX_FUNCTION, frame ? frame->function : NULL, 0);

	if (!*slot) {
		g_autofree char *label = frame ? function_label(frame->function) : g_strdup("[cut]");
		g_autofree char *source = frame && frame->source ?
					  g_strdup_printf("%u", string_index(track, frame->source)) : NULL;

		*slot = 1 + json_table_add(&track->functions, "%u\n%s\nfalse\n%d\n%s\nnull\nnull",
					   string_index(track, label),
					   frame && frame->function->language ? "true" : "false",
					   frame ? (int)resource_index(track, frame->function->file) :
						   -1,
					   source ?: "null");
	}
	return *slot - 1;
}

/* @prefix and the result are one more than an index. */
static unsigned int push_frame(struct track *track, unsigned int prefix, const struct trace_frame *frame)
{
	const struct trace_function *function = frame ? frame->function : NULL;
	unsigned int line = frame ? frame->line : 0, *index = slot_of(track, INDEX_FRAME, function, line);
	unsigned int *slot = slot_of(track, INDEX_STACK, index, prefix);
	char text[16] = "null";

	if (*slot)
		return *slot;
	if (line)
		snprintf(text, sizeof(text), "%u", line);
	if (!*index)
		*index = 1 + json_table_add(&track->frames, "%u\n%u\n0\n%s\nnull\n-1\n0\nnull\n0\nnull", function_index(track, frame),
					    function ? category_of(function) : CATEGORY_OTHER, text);
	snprintf(text, sizeof(text), prefix ? "%u" : "null", prefix - 1);
	*slot = 1 + json_table_add(&track->stacks, "%s\n%u\n%u\n0", text, *index - 1,
				   function ? category_of(function) : CATEGORY_OTHER);
	return *slot;
}

static unsigned int stack_index(struct track *track, const struct trace_sample *sample)
{
	unsigned int stack = sample_is_rootless(sample) ? push_frame(track, 0, NULL) : 0;

	for (unsigned int i = sample->frame_count; i--;)
		stack = push_frame(track, stack, sample->frames[i]);
	return stack - 1;
}

void track_add_sample(struct track *track, const struct trace_sample *sample, int64_t time)
{
	double weight = (double)sample->record.period,
	       cpu_time = track->is_time ? weight : (double)track->tick;

	json_table_add(&track->samples, "%u\n%.6f\n%.15g\n%.0f", stack_index(track, sample),
		       milliseconds(time), track->is_time ? weight / 1e6 : weight,
		       sample->record.state == PMUSAMPLE_THREAD_RUNNING ? cpu_time / 1e3 : 0);
}

void track_add_marker(struct track *track, const char *name, enum category category, int64_t start,
		      int64_t end, const char *data, const struct trace_sample *cause)
{
	g_autofree char *stack = cause ? g_strdup_printf(",\"cause\":{\"time\":%.6f,\"stack\":%u}",
							 milliseconds(end),
							 stack_index(track, cause)) :
					 NULL;
	g_autofree char *finish = start == end ? NULL : g_strdup_printf("%.6f", milliseconds(end));

	json_table_add(&track->markers, "%u\n%u\n%.6f\n%s\n%d\n{%s%s}", string_index(track, name), category,
		       milliseconds(start), finish ?: "null", start != end, data, stack ?: "");
}

static void write_table(FILE *out, const char *key, struct json_table *table, const char *names)
{
	fprintf(out, "},\n\"%s\":{", key);
	json_table_write(out, table, names);
}

void track_finish(struct track *track, FILE *out)
{
	g_autofree char *name = track->event ? g_strdup_printf("%s (%s)", thread_label(track->name),
							       track->event) :
					       g_strdup(thread_label(track->name));

	fputs("{\"name\":", out);
	text_print_json(out, name);
	fputs(",\"processName\":", out);
	text_print_json(out, thread_label(track->process_name));
	fprintf(out,
		",\"pid\":\"%s\",\"tid\":%s,\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
		"\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\n"
		"\"stringArray\":[",
		track->pid, track->tid, track->is_main ? "true" : "false");
	for (unsigned int i = 0; track->strings && i < track->strings->len; i++) {
		fputs(i ? "," : "", out);
		text_print_json(out, track->strings->pdata[i]);
	}
	fprintf(out, "],\n\"samples\":{\"weightType\":\"%s\",", track->is_time ? "tracing-ms" : "samples");
	json_table_write(out, &track->samples,
			 track->is_time || track->tick ? "stack time weight threadCPUDelta" :
							 "stack time weight");
	write_table(out, "markers", &track->markers, "name category startTime endTime phase data");
	write_table(out, "stackTable", &track->stacks, "prefix frame category subcategory");
	write_table(out, "frameTable", &track->frames,
		    "func category subcategory line column address inlineDepth nativeSymbol innerWindowID implementation");
	write_table(out, "funcTable", &track->functions,
		    "name isJS relevantForJS resource fileName lineNumber columnNumber");
	write_table(out, "resourceTable", &track->resources, "name type lib host");
	write_table(out, "nativeSymbols", &(struct json_table){}, "libIndex address name functionSize");
	fputs("}}", out);
	g_clear_pointer(&track->strings, g_ptr_array_unref);
	table_free(&track->indexes);
	pool_free(&track->pool);
	g_free(track->pid);
	g_free(track->tid);
	g_free(track);
}
