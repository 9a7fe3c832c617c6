// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "util/fields.h"
#include "util/text.h"

static void put_text(struct fields *fields, const char *text)
{
	if (fields->json)
		text_print_json(fields->out, text);
	else
		text_print(fields->out, text);
}

static void put_key(struct fields *fields, const char *key)
{
	if (fields->separate)
		putc_unlocked(fields->json ? ',' : ' ', fields->out);
	fields->separate = true;
	if (key) {
		put_text(fields, key);
		putc_unlocked(fields->json ? ':' : '=', fields->out);
	}
}

/* Returns whether a value is to follow. */
static bool begin_value(struct fields *fields, const char *key, bool known)
{
	put_key(fields, key);
	if (known && !fields->unknown)
		return true;
	fputs_unlocked(fields->json ? "null" : "?", fields->out);
	return false;
}

void fields_open(struct fields *fields, const char *key, char bracket)
{
	if (fields->json || fields->depth > 1) {
		put_key(fields, key);
		putc_unlocked(bracket, fields->out);
	} else if (fields->depth) {
		fprintf(fields->out, "\n\t%s: ", key);
	}
	fields->separate = false;
	fields->depth++;
}

void fields_close(struct fields *fields, char bracket)
{
	fields->depth--;
	if (fields->json || fields->depth > 1)
		putc_unlocked(bracket, fields->out);
	if (!fields->depth)
		putc_unlocked('\n', fields->out);
	fields->separate = fields->depth;
	fields->unknown = false;
}

void fields_null(struct fields *fields, const char *key)
{
	begin_value(fields, key, false);
}

void fields_absent(struct fields *fields, const char *key)
{
	if (fields->json)
		fields_null(fields, key);
	else
		fprintf(fields->out, "\n\t%s: ?", key);
}

void fields_string(struct fields *fields, const char *key, const char *value)
{
	if (begin_value(fields, key, value))
		put_text(fields, value);
}

void fields_bool(struct fields *fields, const char *key, bool value)
{
	if (begin_value(fields, key, true))
		fputs_unlocked(value ? "true" : "false", fields->out);
}

void fields_uint(struct fields *fields, const char *key, uint64_t value)
{
	if (begin_value(fields, key, true))
		fprintf(fields->out, "%" PRIu64, value);
}

void fields_nonzero(struct fields *fields, const char *key, uint64_t value)
{
	if (begin_value(fields, key, value))
		fprintf(fields->out, "%" PRIu64, value);
}

void fields_int(struct fields *fields, const char *key, int64_t value)
{
	if (begin_value(fields, key, true))
		fprintf(fields->out, "%" PRId64, value);
}

void fields_hex(struct fields *fields, const char *key, uint64_t value)
{
	if (begin_value(fields, key, true))
		fprintf(fields->out, fields->json ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64, value);
}

void fields_word(struct fields *fields, const char *key, const char *name, unsigned int number)
{
	char digits[16];

	if (!name)
		snprintf(digits, sizeof(digits), "%u", number);
	fields_string(fields, key, name ?: digits);
}

void fields_flags(struct fields *fields, const char *key, unsigned int bits,
		  const char *const *names)
{
	put_key(fields, key);
	putc_unlocked('[', fields->out);
	fields->separate = false;
	for (; *names; names++, bits >>= 1)
		if (bits & 1)
			fields_string(fields, NULL, *names);
	putc_unlocked(']', fields->out);
	fields->separate = true;
}
