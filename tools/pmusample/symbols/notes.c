// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/notes.h"

#define MAX_KEY 128

/* An unknown one is empty. */
static const char **slot_of(struct symbols *symbols, const char *key)
{
	return table_obtain(&symbols->notes, &symbols->pool, key, strlen(key), sizeof(char *));
}

void note_add(struct symbols *symbols, const char *key, const char *text)
{
	*slot_of(symbols, key) = symbols_string(symbols, text, TRAILER_MAX_STRING);
}

const char *note_get(struct symbols *symbols, note_finder *find, const void *about, const char *key, ...)
{
	char name[MAX_KEY], *text;
	const char **slot;
	va_list arguments;
	size_t size;
	FILE *out;

	va_start(arguments, key);
	vsnprintf(name, sizeof(name), key, arguments);
	va_end(arguments);
	slot = slot_of(symbols, name);
	if (*slot)
		return **slot ? *slot : NULL;
	out = must(open_memstream(&text, &size));
	find(symbols, about, out);
	fclose(out);
	/* Keep whole lines only. */
	if (size > TRAILER_MAX_STRING)
		*((char *)memrchr(text, '\n', TRAILER_MAX_STRING) ?: text) = '\0';
	*slot = symbols_string(symbols, text, TRAILER_MAX_STRING);
	if (*text)
		trailer_put_note(&symbols->trailer, name, text);
	free(text);
	return **slot ? *slot : NULL;
}
