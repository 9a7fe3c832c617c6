// SPDX-License-Identifier: GPL-2.0-only
/* Tracepoints, as tracefs lists them. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/event_source.h"
#include "util/error.h"
#include "util/file.h"
#include "util/suggest.h"

static int find_tracefs(char path[PATH_MAX])
{
	static const char *const places[] = { "tracing", "debug/tracing" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(path, PATH_MAX, "%s/kernel/%s/events", event_sysfs, places[i]);
		if (!faccessat(AT_FDCWD, path, X_OK, AT_EACCESS)) {
			*strrchr(path, '/') = '\0';
			return 0;
		}
		if (errno != ENOENT)
			return error_set(errno, "cannot read %s: %m", path);
	}
	return error_set(ENOENT,
			 "tracefs is not mounted (mount -t tracefs tracefs /sys/kernel/tracing)");
}

int tracepoint_for_each(event_visitor *visit, void *data)
{
	char tracefs[PATH_MAX], path[PATH_MAX + 32], name[2 * NAME_MAX];
	int err = find_tracefs(tracefs);
	FILE *file;

	if (err)
		return err;
	snprintf(path, sizeof(path), "%s/available_events", tracefs);
	file = fopen(path, "re");
	if (!file)
		return error_set(errno, "cannot read %s: %m", path);
	while (fgets(name, sizeof(name), file)) {
		name[strcspn(name, "\n")] = '\0';
		visit(name, data);
	}
	fclose(file);
	return 0;
}

bool tracepoint_has_system(const char *name)
{
	char tracefs[PATH_MAX], path[2 * PATH_MAX];

	if (find_tracefs(tracefs))
		return false;
	snprintf(path, sizeof(path), "%s/events/%.*s", tracefs, (int)strcspn(name, ":"), name);
	return !faccessat(AT_FDCWD, path, F_OK, AT_EACCESS);
}

static int read_id(const char *tracefs, const char *name, struct encoding *encoding)
{
	int system = (int)strcspn(name, ":");
	char id[16];
	int err = file_read_line(id, sizeof(id), "%s/events/%.*s/%s/id", tracefs, system, name,
				 name + system + 1);

	encoding->type = PERF_TYPE_TRACEPOINT;
	encoding->config[0] = strtoul(id, NULL, 10);
	return err;
}

bool event_is_tracepoint(const struct event *event)
{
	return event->encoding_count && event->encodings[0].type == PERF_TYPE_TRACEPOINT;
}

struct format_search {
	char tracefs[PATH_MAX];
	unsigned int id;
	FILE *file;
};

static void try_format(const char *name, void *data)
{
	struct format_search *search = data;
	int system = (int)strcspn(name, ":");
	struct encoding encoding;
	char path[2 * PATH_MAX];

	if (search->file || !name[system] || read_id(search->tracefs, name, &encoding) ||
	    encoding.config[0] != search->id)
		return;
	snprintf(path, sizeof(path), "%s/events/%.*s/%s/format", search->tracefs, system, name,
		 name + system + 1);
	search->file = fopen(path, "re");
}

FILE *tracepoint_open_format(const char *name, unsigned int id)
{
	struct format_search search = { .id = id };

	if (find_tracefs(search.tracefs))
		return NULL;
	/* The name is only a label, from a trace that may be anybody's. */
	if (!strchr(name, '.'))
		try_format(strndupa(name, strcspn(name, "/")), &search);
	if (!search.file)
		tracepoint_for_each(try_format, &search);
	return search.file;
}

static void put_case_right(const char *known, void *name)
{
	if (!strcasecmp(name, known))
		memcpy(name, known, strlen(known) + 1);
}

int tracepoint_find(char *name, struct encoding *encoding)
{
	struct suggestion suggestion = { .word = name };
	char tracefs[PATH_MAX];
	int err;

	if (strpbrk(name, "*?"))
		return error_set(EINVAL, "name each tracepoint; 'pmusample list' takes patterns");
	err = find_tracefs(tracefs);
	if (err)
		return err;
	if (!read_id(tracefs, name, encoding))
		return 0;
	tracepoint_for_each(put_case_right, name);
	err = read_id(tracefs, name, encoding);
	if (err != -ENOENT && err != -ENOTDIR)
		return err;
	tracepoint_for_each(event_suggest, &suggestion);
	return error_set(ENOENT, "unknown tracepoint%s",
			 suggestion.text[0] ? suggestion.text : " (see 'pmusample list tracepoint')");
}
