// SPDX-License-Identifier: GPL-2.0-only
/*
 * The syntax of an event:
 *
 *	NAME[:MODIFIERS]		NAME may be rNNNN, SYSTEM:TRACEPOINT, or as in vendor.h
 *	NAME/TERMS/[MODIFIERS]
 *	PMU/TERMS/[MODIFIERS]
 */
#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control/event_source.h"
#include "control/vendor.h"
#include "format/triggers.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/units.h"

/* Every letter that perf takes as a modifier. */
#define MODIFIERS		"ukhIGHpPSDWebR"

struct parser {
	struct event *event;
	struct pmus pmus;		/* for each encoding, once one is needed */
	const char *period;
	const char *label;
	char *generic_term;		/* a term that is the name of a generic event */
	bool only_generic;		/* sysfs does not have that name */
	unsigned int encoding_terms;	/* names and terms so far, but for period, freq and name */
	bool user, kernel;		/* the modes that modifiers have named */
};

char *event_list_next(char **list)
{
	char *item = *list, *end;
	bool inside = false;

	if (!item)
		return NULL;
	item += strspn(item, ", \t\r\n");
	for (end = item; *end && (inside || *end != ','); end++)
		inside ^= *end == '/';
	*list = *end ? end + 1 : NULL;
	while (end > item && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return *item ? item : NULL;
}

void event_suggest(const char *name, void *suggestion)
{
	suggest_consider(suggestion, name);
}

struct vendor_listing {
	const struct pmus *pmus;
	event_visitor *visit;
	void *data;
};

/* A generic name or one in sysfs hides a vendor's that is spelt the same. */
static void visit_unless_hidden(const char *name, void *data)
{
	const struct vendor_listing *listing = data;
	char *copy = strdupa(name);
	struct encoding unused = {};
	uint32_t kind;

	for (unsigned int i = 0; !strchr(name, '.') && i < listing->pmus->count; i++)
		if (generic_find(copy, &kind, &unused) ||
		    pmu_apply_event(&listing->pmus->core[i], copy, &unused))
			return;
	listing->visit(name, listing->data);
}

int event_for_each(enum event_class class, event_visitor *visit, void *data)
{
	struct pmus pmus;
	int err;

	if (class == EVENT_TRACEPOINT)
		return tracepoint_for_each(visit, data);
	if (class != EVENT_PMU && class != EVENT_VENDOR) {
		generic_for_each(class, visit, data);
		return 0;
	}
	err = pmu_find_cores(&pmus);
	if (!err && class == EVENT_VENDOR && pmus.count)
		vendor_for_each(visit_unless_hidden, &(struct vendor_listing){ &pmus, visit, data });
	for (unsigned int i = 0; !err && class == EVENT_PMU && i < pmus.count; i++)
		pmu_for_each(&pmus.core[i], "events", visit, data);
	return err;
}

bool event_machine_is_hybrid(void)
{
	struct pmus pmus;

	return !pmu_find_cores(&pmus) && pmus.count > 1;
}

/* A name was not found. If vendor event names are unavailable here, add the reason to the error. */
static int mention_vendor_absence(int err)
{
	const char *absence = vendor_absence();

	return absence ? error_set(-err, "%s; %s", error_text(), absence) : err;
}

static int unknown_event(const char *name)
{
	struct suggestion suggestion = { .word = name };

	for (enum event_class class = 0; class < EVENT_TRACEPOINT; class++)
		event_for_each(class, event_suggest, &suggestion);
	if (suggestion.text[0])
		return error_set(ENOENT, "unknown event%s", suggestion.text);
	return mention_vendor_absence(error_set(ENOENT, "unknown event (see 'pmusample list' for this CPU's)"));
}

static bool parse_raw(char *name, uint64_t *config)
{
	char *end;

	if (tolower((unsigned char)name[0]) != 'r' || !isxdigit((unsigned char)name[1]))
		return false;
	errno = 0;
	*config = strtoull(name + 1, &end, 16);
	if (*end || errno)
		return false;
	for (; *name; name++)
		*name = (char)tolower((unsigned char)*name);
	return true;
}

/* Give the event one encoding for each PMU of the parser's. */
static void encode_for_pmus(struct parser *parser)
{
	struct event *event = parser->event;

	event->encoding_count = parser->pmus.count;
	for (unsigned int i = 0; i < parser->pmus.count; i++) {
		event->encodings[i] = (struct encoding){ .type = parser->pmus.core[i].type };
		memcpy(event->encodings[i].cpus, parser->pmus.core[i].cpus, CPUS_TEXT_SIZE);
	}
}

/* Returns 1 if the PMU knows the name and @encoding has been changed, else 0 or an error. */
typedef int name_source(struct parser *parser, const struct pmu *pmu, char *name,
			struct encoding *encoding);

static int from_sysfs_or_raw(struct parser *parser, const struct pmu *pmu, char *name,
			     struct encoding *encoding)
{
	int found = pmu ? pmu_apply_event(pmu, name, encoding) : 0;
	uint64_t raw;

	if (found || !parse_raw(name, &raw))
		return found;
	encoding->config[0] = raw;
	return 1;
}

static int from_vendor(struct parser *parser, const struct pmu *pmu, char *name,
		       struct encoding *encoding)
{
	struct vendor_event vendor;
	int found = vendor_find(pmu, name, &vendor);

	if (found <= 0)
		return found;
	if (parser->encoding_terms > 1)
		return error_set(EINVAL, "'%s' must be the first of the terms", name);
	if (vendor.flags & PMUSAMPLE_EVENT_EXCLUDE_USER && vendor.flags & PMUSAMPLE_EVENT_EXCLUDE_KERNEL)
		return error_set(EINVAL, "it excludes both user and kernel");
	memcpy(encoding->config, vendor.config, sizeof(encoding->config));
	parser->user |= !!(vendor.flags & PMUSAMPLE_EVENT_EXCLUDE_KERNEL);
	parser->kernel |= !!(vendor.flags & PMUSAMPLE_EVENT_EXCLUDE_USER);
	parser->event->unchecked |= vendor.unchecked;
	return 1;
}

/* Keep only the PMUs for which @source knows the name. Returns how many are left. */
static int select_event(struct parser *parser, name_source *source, char *name)
{
	struct event *event = parser->event;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < parser->pmus.count; i++) {
		struct encoding encoding = event->encodings[i];
		int found = source(parser, &parser->pmus.core[i], name, &encoding);

		if (found < 0)
			return found;
		if (!found)
			continue;
		parser->pmus.core[kept] = parser->pmus.core[i];
		event->encodings[kept++] = encoding;
	}
	if (kept) {
		event->partial |= kept < parser->pmus.count;
		event->encoding_count = parser->pmus.count = kept;
	}
	return (int)kept;
}

/*
 * As select_event(). With no PMU in sysfs, encode the name as a raw event and let the
 * module decide.
 */
static int select_or_leave_raw(struct parser *parser, name_source *source, char *name)
{
	if (parser->pmus.count)
		return select_event(parser, source, name);
	parser->event->encodings[0] = (struct encoding){ PERF_TYPE_RAW };
	parser->event->encoding_count = 1;
	return source(parser, NULL, name, &parser->event->encodings[0]);
}

/* Whether the text before the first colon is a generic event. */
static bool begins_generic(const char *text)
{
	char head[PMUSAMPLE_EVENT_NAME_SIZE];
	struct encoding encoding;
	uint32_t kind;

	snprintf(head, sizeof(head), "%.*s", (int)strcspn(text, ":"), text);
	return generic_find(head, &kind, &encoding);
}

/* Whether that text is a vendor's event.umask. */
static bool begins_dotted(const char *text)
{
	return text[strcspn(text, ":.")] == '.';
}

/* For a text with a colon. libpfm is asked last, so that a tracepoint does not load it. */
static bool in_libpfm_spelling(const char *text)
{
	return strstr(text, "::") || (!begins_generic(text) && !begins_dotted(text) &&
				      !tracepoint_has_system(text) && vendor_has_event(text));
}

static int resolve_tracepoint(struct event *event, char *name)
{
	bool may_be_vendors = !tracepoint_has_system(name);
	int err = tracepoint_find(name, &event->encodings[0]);

	return err && may_be_vendors ? mention_vendor_absence(err) : err;
}

/*
 * A generic event has one encoding on a hybrid CPU too. perf_init_event() offers it to
 * the raw type's PMU and then to each PMU in turn, and a core PMU answers ENOENT for a
 * CPU of another kind. The form with a PMU's type in the upper half of the config would
 * add nothing for a counter on one CPU, and arm64 refuses it before Linux 6.6.
 */
static int resolve_name(struct parser *parser, char *name)
{
	struct event *event = parser->event;
	bool colon = strchr(name, ':');
	int found;

	event->encoding_count = 1;
	if (colon && !in_libpfm_spelling(name))
		return resolve_tracepoint(event, name);
	if (generic_find(name, &event->kind, &event->encodings[0])) {
		event->encoding_count = event->kind == PMUSAMPLE_KIND_COUNTER;
		return 0;
	}
	found = pmu_find_cores(&parser->pmus);
	if (found)
		return found;
	encode_for_pmus(parser);
	parser->encoding_terms = 1;
	found = select_or_leave_raw(parser, from_sysfs_or_raw, name) ?:
		select_or_leave_raw(parser, from_vendor, name);
	return found < 0 ? found : found ? 0 : unknown_event(name);
}

/*
 * Resolve the PMU or event before the first slash. "cpu" means every core PMU, whatever
 * sysfs calls it.
 */
static int resolve_head(struct parser *parser, char *name)
{
	struct pmus *pmus = &parser->pmus;
	bool all = !strcasecmp(name, "cpu");
	int err = pmu_find_cores(pmus);

	if (err)
		return err;
	for (unsigned int i = 0; !all && i < pmus->count; i++) {
		if (strcasecmp(name, pmus->core[i].name))
			continue;
		pmus->core[0] = pmus->core[i];
		pmus->count = 1;
		all = true;
	}
	if (all && !pmus->count)
		return error_set(ENOENT, "this machine has no PMU (try -e cpu-clock)");
	if (all) {
		encode_for_pmus(parser);
		return 0;
	}
	if (pmu_exists(name))
		return error_set(EOPNOTSUPP, "%s is not a core PMU, and only those are supported",
				 name);
	pmus->count = 0;
	return resolve_name(parser, name);
}

static bool is_generic_pmu_event(char *name)
{
	struct encoding generic;
	uint32_t kind;

	return generic_find(name, &kind, &generic) && generic.type != PERF_TYPE_SOFTWARE;
}

/*
 * cpu_atom/cycles/ becomes the generic event on that PMU's CPUs, even if sysfs has a code
 * for the name. The module recognises cycles, and so applies its minimum period, only in
 * the generic form. With further terms the code from sysfs is kept, since terms can only
 * modify a code.
 */
static int finish_generic_term(struct parser *parser)
{
	struct event *event = parser->event;
	uint32_t kind;

	if (!parser->generic_term)
		return 0;
	if (parser->encoding_terms > 1 && parser->only_generic)
		return error_set(EINVAL, "'%s' has no code in sysfs that other terms could change",
				 parser->generic_term);
	for (unsigned int i = 0; parser->encoding_terms == 1 && i < event->encoding_count; i++) {
		memset(event->encodings[i].config, 0, sizeof(event->encodings[i].config));
		generic_find(parser->generic_term, &kind, &event->encodings[i]);
	}
	return 0;
}

static int unknown_term(const struct parser *parser, const char *name, bool may_be_event)
{
	struct suggestion suggestion = { .word = name };
	int err;

	suggest_consider(&suggestion, "period");
	suggest_consider(&suggestion, "freq");
	suggest_consider(&suggestion, "name");
	for (unsigned int i = 0; i < parser->pmus.count; i++) {
		pmu_for_each(&parser->pmus.core[i], "format", event_suggest, &suggestion);
		pmu_for_each(&parser->pmus.core[i], "events", event_suggest, &suggestion);
	}
	may_be_event &= parser->pmus.count > 0;
	if (may_be_event)
		vendor_for_each(event_suggest, &suggestion);
	err = error_set(EINVAL, "unknown term '%s'%s", name, suggestion.text);
	return may_be_event && !suggestion.text[0] ? mention_vendor_absence(err) : err;
}

static int apply_field(struct parser *parser, char *name, const char *value)
{
	int found = 0;

	for (unsigned int i = 0; i < parser->pmus.count; i++) {
		found = pmu_apply_field(&parser->pmus.core[i], name, value,
					&parser->event->encodings[i]);
		if (found <= 0)
			break;
	}
	return found;
}

static int apply_pmu_term(struct parser *parser, char *name, const char *value)
{
	int found = value ? 0 : select_event(parser, from_sysfs_or_raw, name);

	parser->encoding_terms++;
	if (found >= 0 && !value && parser->pmus.count && is_generic_pmu_event(name)) {
		parser->generic_term = name;
		parser->only_generic |= !found;
		return 0;
	}
	found = found ?: apply_field(parser, name, value);
	if (!found && !value)
		found = select_event(parser, from_vendor, name);
	return found < 0 ? found : found ? 0 : unknown_term(parser, name, !value);
}

static int apply_term(struct parser *parser, char *term)
{
	char *value = term, *name = strsep(&value, "=");

	name = list_next(&name);
	if (!name)
		return error_set(EINVAL, "a term has no name");
	if (value && !strcasecmp(name, "period")) {
		parser->period = value;
	} else if (value && !strcasecmp(name, "name")) {
		parser->label = list_next(&value);
	} else if (value && !strcasecmp(name, "freq")) {
		if (parse_frequency(value, &parser->event->frequency))
			return -EINVAL;
		if (!parser->event->frequency)
			return error_set(ERANGE, "the frequency cannot be 0");
	} else {
		return apply_pmu_term(parser, name, value);
	}
	return 0;
}

static int apply_modifiers(struct parser *parser, char *modifiers)
{
	for (char *letter = modifiers; *letter; letter++) {
		if (*letter == 'U' || *letter == 'K')
			*letter = (char)tolower(*letter);
		if (*letter == 'p' || *letter == 'P')
			return error_set(EOPNOTSUPP,
					 "the precise modifier is not supported: precise samples arrive late, without the state of their moment");
		if (*letter != 'u' && *letter != 'k')
			return error_set(EOPNOTSUPP,
					 "the modifier '%c' is not supported (only u and k are)",
					 *letter);
		parser->user |= *letter == 'u';
		parser->kernel |= *letter == 'k';
	}
	return 0;
}

static int parse_with_terms(struct parser *parser, char *text)
{
	char *name = strsep(&text, "/"), *terms = strsep(&text, "/"), *term;
	int err;

	if (!text)
		return error_set(EINVAL, "the terms lack their closing '/'");
	err = apply_modifiers(parser, text + (*text == ':')) ?: resolve_head(parser, name);
	while (!err && (term = list_next(&terms)))
		err = apply_term(parser, term);
	return err ?: finish_generic_term(parser);
}

static bool consists_of(const char *text, const char *letters)
{
	return !text[strspn(text, letters)];
}

/* The last colon starts modifiers, unless it is a tracepoint's only one, or libpfm's. */
static char *find_modifiers(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || consists_of(colon + 1, "ukUK"))
		return colon;
	/* In libpfm's spelling, e and h are not perf's modifiers, and S may be a unit mask. */
	if (in_libpfm_spelling(text) && !consists_of(colon + 1, "ukpP"))
		return NULL;
	if (colon != strchr(text, ':') || consists_of(colon + 1, MODIFIERS "UK") ||
	    begins_generic(text) || begins_dotted(text))
		return colon;
	return NULL;
}

static int parse_plain(struct parser *parser, char *text)
{
	char *colon = find_modifiers(text);
	int err = 0;

	if (colon) {
		*colon = '\0';
		err = apply_modifiers(parser, colon + 1);
	}
	err = err ?: resolve_name(parser, text);
	if (colon && colon[1])
		*colon = ':';
	parser->label = text;
	return err;
}

static bool is_clock(const struct event *event)
{
	const struct encoding *encoding = &event->encodings[0];

	if (event->kind != PMUSAMPLE_KIND_COUNTER)
		return trigger_kind(event->kind)->clock;
	return encoding->type == PERF_TYPE_SOFTWARE &&
	       (encoding->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
		encoding->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

static int parse(struct parser *parser, const char *text, char *copy)
{
	struct event *event = parser->event;
	int err;

	if (strpbrk(copy, "{}"))
		return error_set(EOPNOTSUPP, "events cannot be grouped; leave out the braces");
	err = strchr(copy, '/') ? parse_with_terms(parser, copy) : parse_plain(parser, copy);
	if (err)
		return err;
	if (parser->user != parser->kernel)
		event->flags = parser->user ? PMUSAMPLE_EVENT_EXCLUDE_KERNEL :
					      PMUSAMPLE_EVENT_EXCLUDE_USER;
	if (strlen(parser->label ?: text) >= sizeof(event->name))
		return error_set(ENAMETOOLONG, "the name is longer than %zu bytes (add a name= term)",
				 sizeof(event->name) - 1);
	snprintf(event->name, sizeof(event->name), "%s", parser->label ?: text);
	event->unit = is_clock(event) ? PMUSAMPLE_UNIT_NANOSECONDS : PMUSAMPLE_UNIT_EVENTS;
	if (parser->period && event->frequency)
		return error_set(EINVAL, "give a period or a frequency, not both");
	return parser->period ? event_parse_period(event, parser->period, &event->period) : 0;
}

int event_parse(const char *text, struct event *event)
{
	struct parser parser = { .event = event };
	char *copy = strdup(text);
	int err;

	if (!copy)
		return error_set(ENOMEM, "%m");
	*event = (struct event){};
	err = parse(&parser, text, copy);
	free(copy);
	return err ? error_set(-err, "%.200s: %s", text, error_text()) : 0;
}

int event_parse_period(const struct event *event, const char *text, uint64_t *period)
{
	bool clock = event->unit == PMUSAMPLE_UNIT_NANOSECONDS;
	int err = parse_count(text, period);

	if (!err && clock && strchr(text, 'm'))
		return error_set(EINVAL, "the period '%s' is ambiguous (write ms, min or M)", text);
	if (err && clock)
		err = parse_duration(text, 1, period);
	else if (err && !parse_duration(text, 0, period))
		return error_set(EINVAL, "its period is a number of events, and '%s' is a time (try -F)",
				 text);
	else if (err)
		err = parse_count(text, period);
	return err ?: *period ? 0 : error_set(ERANGE, "the period cannot be 0");
}

bool event_is_hardware(const struct event *event)
{
	return event->encoding_count && event->encodings[0].type != PERF_TYPE_SOFTWARE &&
	       event->encodings[0].type != PERF_TYPE_TRACEPOINT;
}

void event_default_rate(struct event *event)
{
	const struct trigger_kind *kind = trigger_kind(event->kind);

	if (event->period || event->frequency)
		return;
	/* Software events and tracepoints are rare enough to sample every one. */
	if (event->kind == PMUSAMPLE_KIND_COUNTER && !is_clock(event) && !event_is_hardware(event)) {
		event->period = 1;
		return;
	}
	event->frequency = kind->frequency;
	event->period = kind->period;
}
