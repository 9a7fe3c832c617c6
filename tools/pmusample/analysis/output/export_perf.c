// SPDX-License-Identifier: GPL-2.0-only
/*
 * Viewers take this text apart with regular expressions, and it has no quoting.
 * So whatever they could take for syntax is replaced.
 */
#include <inttypes.h>
#include <string.h>

#include "analysis/output/export.h"
#include "util/text.h"
#include "util/util.h"

/* A frame's line, as it was at the address where the frame was last seen. */
struct frame_line {
	uint64_t address;
	GString *text;
	size_t address_length;
};

struct perf_text {
	FILE *out;
	GArray *lines;		/* of struct frame_line, by the frame's id */
	GHashTable *comms;	/* by the reader's pointer */
	char *events[PMUSAMPLE_MAX_TRIGGERS + 1];
};

/* In JavaScript's patterns, Unicode's spaces and the byte order mark are spaces too. */
static char *without_odd_spaces(const char *name)
{
	g_autofree char *escaped = text_escape(name);
	GString *text = g_string_new(NULL);

	for (const char *at = escaped; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool space = g_unichar_isspace(character) || character == 0xfeff;

		g_string_append_unichar(text, space ? ' ' : character);
	}
	return g_strdelimit(g_string_free(text, FALSE), ";", ':');
}

static char *one_word(const char *name)
{
	return g_strdelimit(without_odd_spaces(name[0] ? name : TRACE_UNKNOWN), " ()", '_');
}

/* A space may stay only between two words, of which the second is not a number. */
static char *safe_comm(const char *comm)
{
	g_autofree char *name = without_odd_spaces(thread_label(comm));

	for (char *at = name; (at = strchr(at, ' ')); at++)
		if (at == name || !g_ascii_isalpha(at[1]))
			*at = '_';
	return g_strconcat(name[0] == '#' ? "_" : "", name,
			   g_utf8_strlen(name, -1) < 2 ? "_" : "", NULL);
}

static void describe(struct frame_line *line, const struct trace_frame *frame)
{
	const struct trace_function *function = frame->function;
	g_autofree char *file = one_word(function->file->path);

	line->text = g_string_new(NULL);
	if (function->name || function->label) {
		g_autofree char *name = without_odd_spaces(function->name ?: function->label);

		/* stackcollapse drops a frame whose name starts with a parenthesis. */
		g_string_printf(line->text, " %s%s+0x%" PRIx64, strchr("( ", name[0]) ? "_" : "",
				name, frame->offset);
	} else {
		g_string_assign(line->text, " " TRACE_UNKNOWN);
	}
	g_string_append_printf(line->text, " (%s)\n", file);
}

static const GString *line_for(struct perf_text *text, const struct trace_frame *frame,
			       uint64_t address)
{
	struct frame_line *line;
	char digits[24];

	if (frame->id >= text->lines->len)
		g_array_set_size(text->lines, frame->id + 1);
	line = &g_array_index(text->lines, struct frame_line, frame->id);
	if (!line->text)
		describe(line, frame);
	else if (line->address == address)
		return line->text;
	g_string_erase(line->text, 0, line->address_length);
	line->address_length = snprintf(digits, sizeof(digits), "\t%16" PRIx64, address);
	line->address = address;
	return g_string_prepend(line->text, digits);
}

void perf_text_add(struct perf_text *text, const struct trace_sample *sample)
{
	const struct pmusample_sample_record *record = &sample->record;
	char *comm = g_hash_table_lookup(text->comms, sample->comm);
	char **event = &text->events[record->trigger];

	if (!comm) {
		comm = safe_comm(sample->comm);
		g_hash_table_insert(text->comms, (gpointer)sample->comm, comm);
	}
	if (!*event)
		*event = one_word(sample->trigger->name);
	fprintf(text->out, "%s %u/%u [%03u] %llu.%06llu: %llu %s:\n", comm, record->pid, record->tid,
		sample_cpu(sample), record->record.time / NSEC_PER_SEC,
		record->record.time % NSEC_PER_SEC / NSEC_PER_USEC,
		(unsigned long long)record->period, *event);
	for (unsigned int i = 0; i < sample->frame_count; i++) {
		const GString *line = line_for(text, sample->frames[i], sample->addresses[i]);

		fwrite_unlocked(line->str, 1, line->len, text->out);
	}
	putc_unlocked('\n', text->out);
}

static void clear_line(gpointer data)
{
	struct frame_line *line = data;

	if (line->text)
		g_string_free(line->text, TRUE);
}

struct perf_text *perf_text_new(FILE *out)
{
	struct perf_text *text = g_new0(struct perf_text, 1);

	text->out = out;
	text->lines = g_array_new(FALSE, TRUE, sizeof(struct frame_line));
	g_array_set_clear_func(text->lines, clear_line);
	text->comms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return text;
}

void perf_text_free(struct perf_text *text)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(text->events); i++)
		g_free(text->events[i]);
	g_hash_table_unref(text->comms);
	g_array_unref(text->lines);
	g_free(text);
}
