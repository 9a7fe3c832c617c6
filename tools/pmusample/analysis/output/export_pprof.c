// SPDX-License-Identifier: GPL-2.0-only
/* pprof's profile: one Protocol Buffers message, compressed with gzip. */
#include <string.h>
#include <zlib.h>

#include "analysis/output/export.h"
#include "analysis/output/protobuf.h"
#include "analysis/output/report.h"
#include "analysis/profile/events.h"
#include "format/triggers.h"
#include "util/text.h"
#include "util/util.h"

/* The numbers of the fields, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum {
	MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_PATH = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SOURCE = 4 };

/*
 * Fields may come in any order, so each string, mapping, function and location
 * goes into @message when it is first needed.
 */
struct pprof {
	const struct profile *profile;
	GString *message;
	GStringChunk *texts;
	GHashTable *strings, *functions;	/* by a pointer into @texts */
	GHashTable *mappings, *locations;	/* by the reader's pointer */
	double ns_per_cycle;			/* 0 unless CPU time is estimated */
};

/* Sets @id, and returns whether it is new. Ids count from 1. */
static bool new_id(GHashTable *ids, gconstpointer key, unsigned int *id)
{
	*id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key));
	if (*id)
		return false;
	*id = g_hash_table_size(ids) + 1;
	g_hash_table_insert(ids, (gpointer)key, GUINT_TO_POINTER(*id));
	return true;
}

static unsigned int string_index(struct pprof *pprof, const char *text)
{
	unsigned int id;

	if (new_id(pprof->strings, g_string_chunk_insert_const(pprof->texts, text), &id)) {
		g_autofree char *escaped = text_escape(text);

		protobuf_bytes(pprof->message, PROFILE_STRING, escaped, strlen(escaped));
	}
	return id - 1;
}

/* Its addresses are offsets in the file, the same for every process. */
static unsigned int mapping_id(struct pprof *pprof, const struct trace_file *file)
{
	unsigned int id;

	if (new_id(pprof->mappings, file, &id)) {
		GString *mapping = g_string_new(NULL);

		protobuf_number(mapping, MAPPING_ID, id);
		protobuf_number(mapping, MAPPING_LIMIT, UINT64_MAX);
		protobuf_number(mapping, MAPPING_PATH, string_index(pprof, file->path));
		protobuf_number(mapping, MAPPING_BUILD_ID, string_index(pprof, file->build_id));
		/* Or pprof would look for names in whatever file has that path now. */
		protobuf_number(mapping, MAPPING_HAS_FUNCTIONS, true);
		protobuf_nest(pprof->message, PROFILE_MAPPING, mapping);
	}
	return id;
}

static unsigned int function_id(struct pprof *pprof, const struct trace_frame *frame)
{
	g_autofree char *label = function_label(frame->function);
	unsigned int name = string_index(pprof, label), id;
	unsigned int source = string_index(pprof, frame->source ?: "");
	g_autofree char *pair = g_strdup_printf("%u %u", name, source);

	if (new_id(pprof->functions, g_string_chunk_insert_const(pprof->texts, pair), &id)) {
		GString *function = g_string_new(NULL);

		protobuf_number(function, FUNCTION_ID, id);
		protobuf_number(function, FUNCTION_NAME, name);
		protobuf_number(function, FUNCTION_SOURCE, source);
		protobuf_nest(pprof->message, PROFILE_FUNCTION, function);
	}
	return id;
}

/* A frame and those that it was inlined into are one location. */
static unsigned int location_id(struct pprof *pprof, const struct trace_frame *frame)
{
	GString *location;
	unsigned int id;

	if (!new_id(pprof->locations, frame, &id))
		return id;
	location = g_string_new(NULL);
	protobuf_number(location, LOCATION_ID, id);
	protobuf_number(location, LOCATION_MAPPING, mapping_id(pprof, frame->function->file));
	protobuf_number(location, LOCATION_ADDRESS, frame->file_offset);
	for (; frame; frame = frame->inlined_into) {
		GString *line = g_string_new(NULL);

		protobuf_number(line, LINE_FUNCTION, function_id(pprof, frame));
		protobuf_number(line, LINE_NUMBER, frame->line);
		protobuf_nest(location, LOCATION_LINE, line);
	}
	protobuf_nest(pprof->message, PROFILE_LOCATION, location);
	return id;
}

static void add_label(struct pprof *pprof, GString *sample, const char *key, const char *value)
{
	GString *label = g_string_new(NULL);

	protobuf_number(label, LABEL_KEY, string_index(pprof, key));
	protobuf_number(label, LABEL_STRING, string_index(pprof, value));
	protobuf_nest(sample, SAMPLE_LABEL, label);
}

static void add_sample(struct pprof *pprof, const struct profile_entry *entry)
{
	const struct profile *profile = pprof->profile;
	const struct trace_stack *stack = entry->stack;
	GString *sample = g_string_new(NULL), *packed = g_string_new(NULL);

	for (unsigned int i = 0; i < stack->count; i++)
		if (!i || !stack->frames[i - 1]->inlined_into)
			protobuf_varint(packed, location_id(pprof, stack->frames[i]));
	protobuf_nest(sample, SAMPLE_LOCATIONS, packed);
	protobuf_number(sample, SAMPLE_VALUES, entry->samples);
	if (pprof->ns_per_cycle)
		protobuf_number(sample, SAMPLE_VALUES,
				(uint64_t)((double)entry->weight * pprof->ns_per_cycle + 0.5));
	protobuf_number(sample, SAMPLE_VALUES, entry->weight);
	for (unsigned int i = 0; i < profile->columns.count; i++) {
		const struct column *column = &columns[profile->columns.ids[i]];
		g_autofree char *text = column->text(entry->cells[i], profile->reader);

		add_label(pprof, sample, column->name, thread_label(text));
	}
	if (profile_shows_activity(profile_trigger(profile, entry->trigger),
				   &profile->totals[entry->trigger], entry->activity))
		add_label(pprof, sample, "state", activity_names[entry->activity]);
	protobuf_nest(pprof->message, PROFILE_SAMPLE, sample);
}

static void add_value_type(struct pprof *pprof, unsigned int field, const char *type,
			   const char *unit)
{
	GString *value = g_string_new(NULL);

	protobuf_number(value, VALUE_TYPE, string_index(pprof, type));
	protobuf_number(value, VALUE_UNIT, string_index(pprof, unit));
	protobuf_nest(pprof->message, field, value);
}

/* Profile servers choose a profile's kind by these names, which their own agents use. */
static const char *time_type(const struct pmusample_trigger_record *trigger)
{
	return trigger_kind(trigger->kind)->pprof_type ?: "cpu";
}

static void add_types(struct pprof *pprof, const struct pmusample_trigger_record *trigger)
{
	const struct profile_totals *totals = &pprof->profile->totals[trigger->id];
	bool is_time = trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS;
	bool is_timed = is_time || (trigger->frequency && event_name_is_cycles(trigger->name));
	uint64_t period = trigger->period;

	/* A wait's period is only its threshold: every nanosecond of a longer wait is counted. */
	if (trigger_kind(trigger->kind)->threshold)
		period = 1;
	else if (trigger->frequency)
		period = is_timed ? NSEC_PER_SEC / trigger->frequency :
				    totals->weight / MAX(totals->samples, 1);
	/*
	 * Divide the total time among samples by their cycles, so that shares match those
	 * of report.
	 */
	if (is_timed && !is_time)
		pprof->ns_per_cycle = (double)MAX(period * totals->samples, 1) /
				      (double)MAX(totals->weight, 1);

	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (is_timed) {
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, time_type(trigger), "nanoseconds");
		add_value_type(pprof, PROFILE_PERIOD_TYPE, time_type(trigger), "nanoseconds");
	} else {
		add_value_type(pprof, PROFILE_PERIOD_TYPE, trigger->name, "count");
	}
	if (!is_time)
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, trigger->name, "count");
	protobuf_number(pprof->message, PROFILE_PERIOD, MAX(period, 1));
}

static void add_head(struct pprof *pprof, const struct pmusample_trigger_record *trigger)
{
	struct trace_reader *reader = pprof->profile->reader;
	const struct pmusample_header_record *header = &trace_reader_config(reader)->header;
	const struct trace_books *books = trace_reader_books(reader);
	g_autoptr(GString) head = g_string_new(NULL);
	g_auto(GStrv) lines = NULL;

	add_types(pprof, trigger);
	protobuf_number(pprof->message, PROFILE_TIME,
			header->realtime + books->begin - header->record.time);
	protobuf_number(pprof->message, PROFILE_DURATION, trace_books_duration(books));
	report_head(head, pprof->profile, "Trace:");
	if (pprof->ns_per_cycle)
		g_string_append(
			head,
			"CPU time:  estimated from the number of samples and their frequency\n");
	lines = g_strsplit(g_strchomp(head->str), "\n", 0);
	for (char **line = lines; *line; line++)
		protobuf_number(pprof->message, PROFILE_COMMENT, string_index(pprof, *line));
}

static void write_gzip(FILE *out, const GString *message)
{
	z_stream stream = { .next_in = (Bytef *)message->str, .avail_in = message->len };
	const int gzip_window = MAX_WBITS + 16;
	Bytef block[1 << 14];

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8,
			 Z_DEFAULT_STRATEGY))
		g_error("out of memory");
	for (int result = Z_OK; result == Z_OK;) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		result = deflate(&stream, Z_FINISH);
		fwrite(block, 1, sizeof(block) - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

void export_pprof(struct export *export)
{
	const struct profile *profile = export->profile;
	g_autoptr(GString) message = g_string_new(NULL);
	g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
	g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
	struct pprof pprof = { profile, message, texts, strings, functions, mappings, locations };

	/* The first string must be the empty one. */
	string_index(&pprof, "");
	add_head(&pprof, profile_trigger(profile, export->trigger));
	for (unsigned int i = 0; i < profile->entries->len; i++)
		add_sample(&pprof, profile->entries->pdata[i]);
	write_gzip(export->out, message);
}
