// SPDX-License-Identifier: GPL-2.0-only
/*
 * The note of a format has a line for each field: its offset, size, whether it is signed, and its
 * declaration.
 */
#include <stdlib.h>
#include <string.h>

#include "control/event.h"
#include "resolve/tracepoint.h"
#include "symbols/notes.h"

#define MAX_DECLARATION 160

static uint64_t number_at(const uint8_t *bytes, unsigned int width, bool swap)
{
	bool big = swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint64_t value = 0;

	for (unsigned int i = 0; i < width; i++)
		value = value << 8 | bytes[big ? i : width - 1 - i];
	return value;
}

/* A record begins with it. */
static unsigned int id_of(const struct trace_sample *sample)
{
	return number_at(sample->sections.fields->data, sizeof(uint16_t), sample->swapped);
}

static void find_format(struct symbols *symbols, const void *about, FILE *out)
{
	const struct trace_sample *sample = about;
	FILE *file = symbols->setup.same_boot ?
			     tracepoint_open_format(sample->trigger->name, id_of(sample)) : NULL;
	char line[2 * MAX_DECLARATION], declaration[MAX_DECLARATION], offset[8], size[8], is_signed[2];

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, " field:%159[^;]; offset:%7[0-9]; size:%7[0-9]; signed:%1[01]",
			   declaration, offset, size, is_signed) == 4 &&
		    !strstr(declaration, " common_"))
			fprintf(out, "%s %s %s %s\n", offset, size, is_signed, declaration);
	if (file)
		fclose(file);
}

void tracepoint_describe(struct symbols *symbols, struct trace_sample *sample)
{
	const struct pmusample_fields_section *section = sample->sections.fields;

	sample->format = section && section->section.count >= sizeof(uint16_t) ?
			 note_get(symbols, find_format, sample, "format %u", id_of(sample)) : NULL;
}

static bool has_type(const char *declaration, const char *type)
{
	return !strncmp(declaration, type, strlen(type));
}

/* As "char comm[16]", "__data_loc char[] name" or "const char * path". */
static void read_declaration(struct trace_field *field, char *declaration, bool is_signed)
{
	char *end = declaration + strlen(declaration), *name;
	bool is_varying = strstr(declaration, "_loc ");
	unsigned long count = 1;

	field->is_array = strchr(declaration, '[');
	if (end > declaration && end[-1] == ']' && field->is_array) {
		end = strrchr(declaration, '[');
		count = strtoul(end + 1, NULL, 10);
		*end = '\0';
	}
	name = strrchr(declaration, ' ') ?: declaration;
	snprintf(field->name, sizeof(field->name), "%s", name + strspn(name, " *"));
	field->kind = strchr(declaration, '*') ? FIELD_POINTER : is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
	field->width = is_varying || !count ? 1 : field->size / count;
	if (!field->width || field->width > sizeof(uint64_t)) {
		field->width = 1;
		field->is_array = true;
	}
	field->bits = 8 * field->width;
	if (field->is_array && field->kind != FIELD_POINTER && strstr(declaration, "char") &&
	    !strstr(declaration, "unsigned"))
		field->kind = FIELD_TEXT;
	if (field->is_array || field->width != sizeof(uint64_t) || field->kind == FIELD_POINTER)
		return;
	if (has_type(declaration, "int ") || has_type(declaration, "pid_t "))
		field->kind = FIELD_SIGNED;
	if (has_type(declaration, "int ") || has_type(declaration, "pid_t ") ||
	    has_type(declaration, "unsigned int "))
		field->bits = 32;
}

bool trace_field_next(const struct trace_sample *sample, const char **cursor, struct trace_field *field)
{
	const struct pmusample_fields_section *section = sample->sections.fields;
	size_t length = section ? section->section.count : 0, offset, size;
	char declaration[MAX_DECLARATION], *at;
	bool is_signed;

	if (!*cursor || !strchr(*cursor, '\n'))
		return false;
	offset = (uint16_t)strtoul(*cursor, &at, 10);
	size = (uint16_t)strtoul(at, &at, 10);
	is_signed = strtoul(at, &at, 10);
	at += *at == ' ';
	snprintf(declaration, sizeof(declaration), "%.*s", (int)strcspn(at, "\n"), at);
	*cursor = strchr(*cursor, '\n') + 1;
	*field = (struct trace_field){ .size = size, .swap = sample->swapped };
	read_declaration(field, declaration, is_signed);
	/* A field of varying size holds only where its bytes are, and how many. */
	if (strstr(declaration, "_loc ") && size == sizeof(uint32_t) && offset + size <= length) {
		uint32_t place = number_at(section->data + offset, size, field->swap);

		offset = (place & 0xffff) + (has_type(declaration, "__rel_loc") ? offset + size : 0);
		field->size = place >> 16;
	} else if (!size && offset < length) {
		field->size = length - offset;
	}
	field->data = section && offset + field->size <= length ? section->data + offset : NULL;
	return true;
}

uint64_t trace_field_number(const struct trace_field *field, unsigned int index)
{
	uint64_t value =
		number_at(field->data + (size_t)index * field->width, field->width, field->swap)
		<< (64 - field->bits);

	return field->kind == FIELD_SIGNED ? (uint64_t)((int64_t)value >> (64 - field->bits)) :
					     value >> (64 - field->bits);
}
