// SPDX-License-Identifier: GPL-2.0-only
/* The core PMUs, as sysfs describes them. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control/event_source.h"
#include "util/error.h"
#include "util/file.h"
#include "util/units.h"

#define DEVICES "%s/bus/event_source/devices"

const char *event_sysfs = "/sys";

/* Skip ".", ".." and an event's attribute files, such as NAME.scale. */
static int has_no_dot(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

static void for_each_file(const char *path, event_visitor *visit, void *data)
{
	struct dirent **entries;
	int count = scandir(path, &entries, has_no_dot, alphasort);

	for (int i = 0; i < count; i++) {
		visit(entries[i]->d_name, data);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

void pmu_for_each(const struct pmu *pmu, const char *folder, event_visitor *visit, void *data)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DEVICES "/%s/%s", event_sysfs, pmu->name, folder);
	for_each_file(path, visit, data);
}

/* A core PMU is called "cpu" or lists its "cpus"; others have a "cpumask" at most. */
static void add_if_core(const char *name, void *data)
{
	struct pmus *pmus = data;
	struct pmu pmu = {};
	char type[16];

	if (file_read_line(pmu.cpus, sizeof(pmu.cpus), DEVICES "/%s/cpus", event_sysfs, name) &&
	    strcmp(name, "cpu"))
		return;
	if (file_read_line(type, sizeof(type), DEVICES "/%s/type", event_sysfs, name))
		return;
	/* All cores of this kind are offline. */
	if (!pmu.cpus[0] && strcmp(name, "cpu"))
		return;
	snprintf(pmu.name, sizeof(pmu.name), "%s", name);
	pmu.type = strtoul(type, NULL, 10);
	if (pmus->count < ARRAY_SIZE(pmus->core))
		pmus->core[pmus->count] = pmu;
	pmus->count++;
}

int pmu_find_cores(struct pmus *pmus)
{
	char path[PATH_MAX];

	pmus->count = 0;
	snprintf(path, sizeof(path), DEVICES, event_sysfs);
	for_each_file(path, add_if_core, pmus);
	if (pmus->count > ARRAY_SIZE(pmus->core))
		return error_set(E2BIG, "this machine has more than %d kinds of core",
				 PMUSAMPLE_MAX_ENCODINGS);
	if (pmus->count == 1)
		pmus->core[0].cpus[0] = '\0';
	return 0;
}

bool pmu_exists(const char *name)
{
	char type[16];

	return !file_read_line(type, sizeof(type), DEVICES "/%s/type", event_sysfs, name);
}

struct search {
	char *name;
	bool found;
};

static void match(const char *known, void *data)
{
	struct search *search = data;

	if (search->found || strcasecmp(search->name, known))
		return;
	memcpy(search->name, known, strlen(known) + 1);
	search->found = true;
}

/* Returns 1 with the file's line, 0 if there is no such file, or an error. */
static int read_named(const struct pmu *pmu, const char *folder, char *name, char *line,
		      size_t size)
{
	struct search search = { name };

	pmu_for_each(pmu, folder, match, &search);
	if (!search.found)
		return 0;
	return file_read_line(line, size, DEVICES "/%s/%s/%s", event_sysfs, pmu->name, folder,
			      name) ?: 1;
}

static int config_index(const char *word)
{
	static const char *const words[] = { "config", "config1", "config2" };

	for (int i = 0; i < (int)ARRAY_SIZE(words); i++)
		if (!strcasecmp(word, words[i]))
			return i;
	return -1;
}

/* Spread a value, low bits first, over a format like "config:0-7,32-35". */
static int deposit(const char *name, char *format, uint64_t value, struct encoding *encoding)
{
	int index = config_index(strsep(&format, ":"));
	unsigned int width = 0;
	char *range;

	if (index < 0)
		return error_set(EOPNOTSUPP, "the term '%s' is not supported", name);
	while ((range = list_next(&format))) {
		unsigned long bit = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : bit;

		for (; bit <= last && bit < 64; bit++, value >>= 1, width++) {
			encoding->config[index] &= ~(1ULL << bit);
			encoding->config[index] |= (value & 1) << bit;
		}
	}
	return value ? error_set(ERANGE, "the term '%s' has only %u bits", name, width) : 1;
}

int pmu_apply_field(const struct pmu *pmu, char *name, const char *value,
		    struct encoding *encoding)
{
	uint64_t number = 1;
	char format[256];
	int found = 1;

	if (config_index(name) >= 0)
		snprintf(format, sizeof(format), "%s:0-63", name);
	else
		found = read_named(pmu, "format", name, format, sizeof(format));
	if (found <= 0)
		return found;
	if (value && parse_count(value, &number))
		return error_set(EINVAL, "%s: %s", name, error_text());
	return deposit(name, format, number, encoding);
}

int pmu_apply_event(const struct pmu *pmu, char *name, struct encoding *encoding)
{
	char line[512], *terms = line, *value;
	int found = read_named(pmu, "events", name, line, sizeof(line));

	while (found > 0 && (value = list_next(&terms))) {
		char *field = strsep(&value, "=");

		found = pmu_apply_field(pmu, field, value, encoding);
		if (!found)
			return error_set(EINVAL, "sysfs gives it the unknown term '%s'", field);
	}
	return found;
}
