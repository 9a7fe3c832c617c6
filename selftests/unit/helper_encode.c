// SPDX-License-Identifier: GPL-2.0-only
/*
 * helper_encode SYSFS: for each event on standard input, print a line of JSON with its
 * encodings or its error. "?" prints the vendor names instead, and "!" whether libpfm is loaded.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "control/event.h"
#include "util/error.h"
#include "util/text.h"

static void print_name(const char *name, void *unused)
{
	printf("%s ", name);
}

static void print_event(const char *text)
{
	struct event event;

	if (event_parse(text, &event)) {
		text_print_json(stdout, error_text());
		return;
	}
	printf("{\"name\":");
	text_print_json(stdout, event.name);
	printf(",\"flags\":%u,\"partial\":%d,\"unchecked\":%d,\"encodings\":[", event.flags,
	       event.partial, event.unchecked);
	for (unsigned int i = 0; i < event.encoding_count; i++)
		printf("%s[%u,%" PRIu64 ",%" PRIu64 ",\"%s\"]", i ? "," : "", event.encodings[i].type,
		       event.encodings[i].config[0], event.encodings[i].config[1],
		       event.encodings[i].cpus);
	printf("]}");
}

int main(int argc, char **argv)
{
	char line[512];

	event_sysfs = argv[1];
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (!strcmp(line, "?")) {
			putchar('"');
			event_for_each(EVENT_VENDOR, print_name, NULL);
			putchar('"');
		} else if (!strcmp(line, "!")) {
			printf("%s", dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NOLOAD) ? "true" : "false");
		} else {
			print_event(line);
		}
		putchar('\n');
	}
	return 0;
}
