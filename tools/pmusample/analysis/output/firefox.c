// SPDX-License-Identifier: GPL-2.0-only
/*
 * A track's samples have one kind of weight. So a thread's own track has those of the leading trigger,
 * and each further one gets a track beside it. Waits and tracepoints are markers on the thread's own.
 */
#include <inttypes.h>
#include <string.h>

#include "analysis/output/firefox.h"
#include "analysis/output/firefox_track.h"
#include "analysis/profile/columns.h"
#include "analysis/profile/deltas.h"
#include "analysis/profile/events.h"
#include "analysis/profile/place.h"
#include "resolve/tracepoint.h"
#include "util/fields.h"
#include "util/text.h"
#include "util/util.h"

/* Of the format. The profiler upgrades it, and Perfetto does not read the newest. */
#define FORMAT_VERSION	49
#define GECKO_VERSION	24

/* What one counter gained in a process, or for a CPU's, in the whole machine. */
struct graph {
	unsigned int track, counter;
	struct json_table samples;
};

struct firefox {
	struct trace_reader *reader;
	const struct selection *selection;
	unsigned int leader;
	GPtrArray *tracks, *graphs;
	GHashTable *taken_ids;
	struct deltas *deltas;
	struct table found;
	struct pool pool;
};

enum found_kind { FOUND_TRACK, FOUND_TID, FOUND_PROCESS, FOUND_GRAPH };

/* A marker's data, while it is being written. */
struct data {
	struct fields fields;
	char *text;
	size_t size;
};

struct firefox *firefox_new(struct trace_reader *reader, const struct selection *selection)
{
	return g_memdup2(
		&(struct firefox){ reader, selection, 0, g_ptr_array_new(),
				   g_ptr_array_new_with_free_func(g_free),
				   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
				   deltas_new() },
		sizeof(struct firefox));
}

/* One more than an index, or 0. */
static unsigned int *slot_of(struct firefox *firefox, enum found_kind kind, const void *object,
			     uint64_t number)
{
	const uint64_t key[] = { kind, (uintptr_t)object, number };

	return table_obtain(&firefox->found, &firefox->pool, key, sizeof(key), sizeof(unsigned int));
}

/* Unlike a modifier, as in cycles:u, the name of a tracepoint has other letters. */
static bool is_tracepoint(const struct pmusample_trigger_record *trigger)
{
	const char *colon = strchr(trigger->name, ':');

	return trigger->unit != PMUSAMPLE_UNIT_NANOSECONDS && colon && g_ascii_islower(trigger->name[0]) &&
	       colon[1 + strspn(colon + 1, "ukhp")] && !strchr(trigger->name, '/');
}

static bool makes_markers(const struct pmusample_trigger_record *trigger)
{
	return trigger->kind == PMUSAMPLE_KIND_WAIT || is_tracepoint(trigger);
}

static unsigned int find_leader(const struct firefox *firefox)
{
	const struct trace_config *config = trace_reader_config(firefox->reader);
	uint32_t chosen = firefox->selection->triggers;

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		if (chosen >> id & 1 && !makes_markers(&config->triggers[id]))
			return id;
	return g_bit_nth_lsf(chosen, -1);
}

/* The profiler tells processes and tracks apart by these, and the kernel reuses them. */
static char *unique_id(struct firefox *firefox, char kind, uint32_t number)
{
	for (unsigned int again = 0;; again++) {
		char *id = g_strdup_printf(again ? "%c%u.%u" : "%c%u", kind, number, again);

		if (g_hash_table_add(firefox->taken_ids, id))
			return g_strdup_printf(kind == 't' && again ? "\"%s\"" : "%s", id + 1);
	}
}

/* With no @thread, that of the whole machine. */
static struct track *track_of(struct firefox *firefox, const struct trace_thread *thread,
			      unsigned int trigger_id)
{
	const struct pmusample_trigger_record *trigger =
		&trace_reader_config(firefox->reader)->triggers[trigger_id];
	unsigned int *slot = slot_of(firefox, FOUND_TRACK, thread, trigger_id);
	unsigned int *first = slot_of(firefox, FOUND_PROCESS, thread ? thread->process : NULL, 0);
	struct track *track;

	if (*slot)
		return firefox->tracks->pdata[*slot - 1];
	track = g_memdup2(
		&(struct track){
			*first ? g_strdup(((struct track *)firefox->tracks->pdata[*first - 1])->pid) :
				 unique_id(firefox, 'p', thread ? thread->process->pid : 0),
			unique_id(firefox, 't', thread ? thread->tid : 0), "Machine", "Machine",
			trigger_id == firefox->leader ? NULL : trigger->name,
			!thread || (thread->tid == thread->process->pid &&
				    trigger_id == firefox->leader),
			trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS,
			trigger->frequency && event_name_is_cycles(trigger->name) ?
				NSEC_PER_SEC / trigger->frequency : 0 },
		sizeof(*track));
	g_ptr_array_add(firefox->tracks, track);
	*slot = firefox->tracks->len;
	*first = *first && !track->is_main ? *first : *slot;
	if (thread && trigger_id == firefox->leader)
		*slot_of(firefox, FOUND_TID, NULL, thread->tid) = *slot;
	return track;
}

/* A thread is shown under its last name. */
static struct track *track_for(struct firefox *firefox, const struct trace_sample *sample,
			       unsigned int trigger_id)
{
	struct track *track = track_of(firefox, sample->thread, trigger_id);

	track->name = sample->comm;
	track->process_name = sample->process_comm;
	return track;
}

static struct fields *begin_data(struct data *data, const char *type)
{
	data->fields = (struct fields){ must(open_memstream(&data->text, &data->size)), .json = true };
	fields_string(&data->fields, "type", type);
	return &data->fields;
}

/* To be freed. */
static char *end_data(struct data *data)
{
	fclose(data->fields.out);
	return data->text;
}

static void put_text(struct fields *fields, const char *key, const char *text)
{
	if (text)
		fields_string(fields, key, text);
}

static void add_waker(struct firefox *firefox, const struct trace_sample *sample, struct fields *fields)
{
	const struct pmusample_waker_section *waker = sample->sections.waker;
	g_autofree char *name = waker->tid ? g_strdup_printf("%.*s (%u)", PMUSAMPLE_COMM_SIZE,
							     waker->comm, waker->tid) :
					     g_strdup(trace_context_name(waker->section.info));
	g_autofree char *woken = g_strdup_printf("%s (%u)", thread_label(sample->comm), sample->record.tid);
	int64_t time = trace_time(trace_reader_config(firefox->reader), waker->time);
	g_autofree char *place = NULL, *text = NULL;
	struct data data;

	put_text(fields, "waker", name);
	if (!sample->waker || !waker->tid)
		return;
	place = place_text((const struct place []){ place_of(sample->waker) });
	fields_string(fields, "waker_in", place);
	fields_string(begin_data(&data, "Wake-up"), "woken", woken);
	text = end_data(&data);
	track_add_marker(track_for(firefox, sample->waker, firefox->leader), "Wake-up",
			 CATEGORY_WAIT, time, time, text, sample->waker);
}

static void add_wait(struct firefox *firefox, const struct trace_event *event)
{
	const struct trace_sample *sample = event->sample;
	const struct pmusample_waker_section *waker = sample->sections.waker;
	int64_t period = (int64_t)MIN(sample->record.period, INT64_MAX / 4), start = event->time - period;
	g_autofree char *place = place_text((const struct place []){ place_of(sample) }), *text = NULL;
	struct data data;
	struct fields *fields = begin_data(&data, "Wait");

	if (sample->sections.observed)
		start = trace_time(trace_reader_config(firefox->reader), sample->sections.observed->time);
	fields_string(fields, "in", place);
	put_text(fields, "object", sample->call.object);
	if (waker)
		fields_uint(fields, "runnable", waker->runnable);
	if (waker && waker->section.valid & PMUSAMPLE_WAKER_HAS_TIME)
		add_waker(firefox, sample, fields);
	text = end_data(&data);
	track_add_marker(track_for(firefox, sample, firefox->leader), "Wait", CATEGORY_WAIT, start,
			 (int64_t)((uint64_t)start + period), text, sample);
}

static void add_tracepoint(struct firefox *firefox, const struct trace_event *event)
{
	const struct trace_sample *sample = event->sample;
	g_autoptr(GString) values = g_string_new(NULL);
	const char *cursor = sample->format;
	g_autofree char *text = NULL;
	struct trace_field field;
	struct data data;

	while (trace_field_next(sample, &cursor, &field)) {
		if (!field.data)
			continue;
		g_string_append_printf(values, "%s%s=", values->len ? " " : "", field.name);
		field_append(values, &field);
	}
	fields_string(begin_data(&data, "Tracepoint"), "fields", values->str);
	text = end_data(&data);
	track_add_marker(track_for(firefox, sample, firefox->leader), sample->trigger->name,
			 CATEGORY_KERNEL, event->time, event->time, text, sample);
}

static void add_gains(struct firefox *firefox, const struct trace_event *event, bool chosen)
{
	const struct trace_sample *sample = event->sample;
	uint64_t gains[PMUSAMPLE_MAX_COUNTERS];
	unsigned int valid = deltas_take(firefox->deltas, sample, gains), track;

	/* Each trigger's samples have the same totals, so one trigger's are enough. */
	if (!chosen || !valid || sample->record.trigger != firefox->leader)
		return;
	if (!sample->sections.thread_counters)
		track_of(firefox, NULL, firefox->leader);
	track = *slot_of(firefox, FOUND_PROCESS,
			 sample->sections.thread_counters ? sample->thread->process : NULL, 0) -
		1;
	for (unsigned int i = 0; valid >> i; i++) {
		unsigned int *slot = slot_of(
			firefox, FOUND_GRAPH,
			sample->sections.thread_counters ? sample->thread->process : NULL, i);

		if (!(valid >> i & 1))
			continue;
		if (!*slot) {
			g_ptr_array_add(firefox->graphs, g_memdup2(&(struct graph){ track, i },
								   sizeof(struct graph)));
			*slot = firefox->graphs->len;
		}
		json_table_add(&((struct graph *)firefox->graphs->pdata[*slot - 1])->samples,
			       "%.6f\n%" PRIu64, milliseconds(event->time), gains[i]);
	}
}

static void add_sample(struct firefox *firefox, const struct trace_event *event)
{
	const struct trace_sample *sample = event->sample;

	if (sample->trigger->id == firefox->leader || !makes_markers(sample->trigger))
		track_add_sample(track_for(firefox, sample, sample->trigger->id), sample, event->time);
	if (sample->trigger->kind == PMUSAMPLE_KIND_WAIT)
		add_wait(firefox, event);
	else if (is_tracepoint(sample->trigger))
		add_tracepoint(firefox, event);
}

static void add_mark(struct firefox *firefox, const struct trace_event *event)
{
	const struct pmusample_mark_record *mark = (const void *)event->record;
	unsigned int track = *slot_of(firefox, FOUND_TID, NULL, mark->tid);
	g_autofree char *text = g_strdup_printf("\"type\":\"Mark\",\"value\":\"%" PRIu64 "\"",
						(uint64_t)mark->value);

	track_add_marker(track ? firefox->tracks->pdata[track - 1] :
				 track_of(firefox, NULL, firefox->leader),
			 "Mark", CATEGORY_OTHER, event->time, event->time, text, NULL);
}

static void add_gap(struct firefox *firefox, const struct trace_event *event)
{
	const struct pmusample_throttle_record *throttle = (const void *)event->record;
	const struct pmusample_lost_record *lost = (const void *)event->record;
	bool is_loss = event->type == PMUSAMPLE_RECORD_LOST;
	unsigned int id = is_loss ? lost->trigger : throttle->trigger;
	uint64_t length = !is_loss ? throttle->duration : lost->since ? lost->record.time - lost->since : 0;
	g_autofree char *text = NULL;
	struct data data;

	deltas_break(firefox->deltas, id);
	if (id > PMUSAMPLE_MAX_TRIGGERS || !(firefox->selection->triggers >> id & 1) ||
	    event->time < firefox->selection->start ||
	    (int64_t)(event->time - length) >= firefox->selection->end)
		return;
	fields_string(begin_data(&data, "Gap"), "event",
		      trace_reader_config(firefox->reader)->triggers[id].name);
	fields_uint(&data.fields, "cpu", is_loss ? lost->cpu : throttle->cpu);
	if (is_loss) {
		fields_uint(&data.fields, "samples", lost->count);
		put_text(&data.fields, "reason", trace_lost_name(lost->reason));
	}
	text = end_data(&data);
	track_add_marker(track_of(firefox, NULL, firefox->leader),
			 is_loss ? "Lost samples" : "Throttled", CATEGORY_OTHER,
			 (int64_t)(event->time - length), event->time, text, NULL);
}

void firefox_add(struct firefox *firefox, const struct trace_event *event, bool chosen)
{
	if (event->type <= PMUSAMPLE_RECORD_COUNTER || !firefox->selection->triggers)
		return;
	firefox->leader = firefox->leader ?: find_leader(firefox);
	if (chosen)
		add_sample(firefox, event);
	if (event->sample)
		add_gains(firefox, event, chosen);
	else if (event->type == PMUSAMPLE_RECORD_LOST || event->type == PMUSAMPLE_RECORD_THROTTLE)
		add_gap(firefox, event);
	else if (event->type == PMUSAMPLE_RECORD_SUMMARY)
		deltas_break_all(firefox->deltas);
	else if (event->type == PMUSAMPLE_RECORD_MARK && event->time >= firefox->selection->start &&
		 event->time < firefox->selection->end)
		add_mark(firefox, event);
}

#define CATEGORY(name, colour) "{\"name\":\"" name "\",\"color\":\"" colour "\",\"subcategories\":[\"Other\"]}"
#define FIELD(key, label, format) \
	"{\"key\":\"" key "\",\"label\":\"" label "\",\"format\":\"" format "\",\"searchable\":true}"
#define SCHEMA(name, overview, label, fields) \
	"{\"name\":\"" name "\",\"display\":[\"marker-chart\",\"marker-table\"" overview "],\"chartLabel\":\"" label \
	"\",\"tableLabel\":\"" label "\",\"data\":[" fields "]}"
#define IN_OVERVIEW ",\"timeline-overview\""

/* The categories are in the order of enum category. */
static const char fixed_meta[] =
	"\"categories\":["
	CATEGORY("Other", "grey") "," CATEGORY("Kernel", "orange") "," CATEGORY("Native", "blue") ","
	CATEGORY("JIT", "green") "," CATEGORY("Python", "yellow") "," CATEGORY("Wait", "purple")
	"],\n\"markerSchema\":["
	SCHEMA("Wait", IN_OVERVIEW, "{marker.data.in}",
	       FIELD("in", "In", "string") "," FIELD("object", "On", "string") ","
	       FIELD("waker", "Woken by", "string") "," FIELD("waker_in", "Which was in", "string") ","
	       FIELD("runnable", "Then runnable for", "nanoseconds")) ","
	SCHEMA("Wake-up", "", "{marker.data.woken}", FIELD("woken", "Of", "string")) ","
	SCHEMA("Tracepoint", "", "{marker.data.fields}", FIELD("fields", "Fields", "string")) ","
	SCHEMA("Mark", IN_OVERVIEW, "{marker.data.value}", FIELD("value", "Value", "string")) ","
	SCHEMA("Gap", IN_OVERVIEW, "{marker.data.event}",
	       FIELD("event", "Event", "string") "," FIELD("cpu", "CPU", "integer") ","
	       FIELD("samples", "Samples", "integer") "," FIELD("reason", "Reason", "string"))
	"],\n\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"µs\"},"
	"\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\"usesOnlyOneStackType\":true,"
	"\"sourceCodeIsNotOnSearchfox\":true,\"importedFrom\":\"pmusample\"";

static void write_meta(const struct firefox *firefox, FILE *out, const char *title)
{
	const struct trace_config *config = trace_reader_config(firefox->reader);
	const struct pmusample_trigger_record *leader = &config->triggers[firefox->leader];
	g_autofree char *system = g_strconcat("Linux ", config->header.release, NULL);
	double interval = leader->frequency ? 1e3 / (double)leader->frequency :
			  leader->unit == PMUSAMPLE_UNIT_NANOSECONDS ?
					      milliseconds((int64_t)leader->period) : 1;

	fprintf(out,
		"{\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d,\"interval\":%g,\"startTime\":%.3f,\n%s,"
		"\"product\":",
		GECKO_VERSION, FORMAT_VERSION, interval,
		milliseconds((int64_t)config->header.realtime), fixed_meta);
	text_print_json(out, title ?: leader->name);
	fputs(",\"oscpu\":", out);
	text_print_json(out, system);
	fputs("},\n\"libs\":[],\"pages\":[]", out);
}

static void write_graph(const struct firefox *firefox, FILE *out, struct graph *graph)
{
	const char *name = trace_reader_config(firefox->reader)->counters[graph->counter].name;

	fputs("{\"name\":", out);
	text_print_json(out, name);
	fprintf(out,
		",\"category\":\"Counter\",\"description\":\"What it gained since the sample before\",\"pid\":\"%s\","
		"\"mainThreadIndex\":%u,\"samples\":{",
		((struct track *)firefox->tracks->pdata[graph->track])->pid, graph->track);
	json_table_write(out, &graph->samples, "time count");
	fputs("}}", out);
}

void firefox_finish(struct firefox *firefox, FILE *out, const char *title)
{
	/* The profiler refuses a file with no thread. */
	if (!firefox->tracks->len)
		track_of(firefox, NULL, firefox->leader);
	write_meta(firefox, out, title);
	fputs(",\n\"counters\":[", out);
	for (unsigned int i = 0; i < firefox->graphs->len; i++) {
		fputs(i ? ",\n" : "", out);
		write_graph(firefox, out, firefox->graphs->pdata[i]);
	}
	fputs("],\n\"threads\":[", out);
	for (unsigned int i = 0; i < firefox->tracks->len; i++) {
		fputs(i ? ",\n" : "", out);
		track_finish(firefox->tracks->pdata[i], out);
	}
	fputs("]}\n", out);
	g_ptr_array_unref(firefox->tracks);
	g_ptr_array_unref(firefox->graphs);
	g_hash_table_unref(firefox->taken_ids);
	deltas_free(firefox->deltas);
	table_free(&firefox->found);
	pool_free(&firefox->pool);
	g_free(firefox);
}
