// SPDX-License-Identifier: GPL-2.0-only
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/pool.h"
#include "util/text.h"

#define LAST_CHARACTER	0x10ffff
#define TEXT_INVALID	UINT32_MAX

/*
 * Step over one UTF-8 character and return it, or over one byte for TEXT_INVALID.
 * Not mbrtowc(): the result must not depend on the locale, nor on having one.
 */
static uint32_t text_next(const char **text)
{
	static iconv_t decoder;
	wchar_t character;
	char *in = (char *)*text, *out = (char *)&character;
	size_t in_left = strnlen(in, 4), out_left = sizeof(character);

	decoder = decoder ?: iconv_open("WCHAR_T", "UTF-8");
	iconv(decoder, &in, &in_left, &out, &out_left);
	if (out_left || character > LAST_CHARACTER) {
		++*text;
		return TEXT_INVALID;
	}
	*text = in;
	return character;
}

/* Whether it is invalid, or would move the cursor, break the line or reorder the text. */
static bool text_is_control(uint32_t character)
{
	return character < ' ' || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069) || character == TEXT_INVALID;
}

/* Write out the ASCII at *@text that needs no escape in either form. */
static void print_plain(FILE *out, const char **text)
{
	const char *start = *text, *end = start;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	fwrite_unlocked(start, 1, end - start, out);
	*text = end;
}

void text_print(FILE *out, const char *text)
{
	for (print_plain(out, &text); *text; print_plain(out, &text)) {
		const char *start = text;

		if (!text_is_control(text_next(&text))) {
			fwrite_unlocked(start, 1, text - start, out);
			continue;
		}
		while (start < text)
			fprintf(out, "\\x%02x", (unsigned char)*start++);
	}
}

char *text_escape(const char *text)
{
	char *escaped;
	size_t size;
	FILE *out = must(open_memstream(&escaped, &size));

	text_print(out, text);
	fclose(out);
	return must(escaped);
}

void text_print_json(FILE *out, const char *text)
{
	if (!text) {
		fputs_unlocked("null", out);
		return;
	}
	putc_unlocked('"', out);
	for (print_plain(out, &text); *text; print_plain(out, &text)) {
		const char *start = text;
		uint32_t character = text_next(&text);

		if (character == TEXT_INVALID)
			fputs_unlocked(TEXT_REPLACEMENT, out);
		else if (character == '"' || character == '\\')
			fprintf(out, "\\%c", character);
		else if (text_is_control(character))
			fprintf(out, "\\u%04x", character);
		else
			fwrite_unlocked(start, 1, text - start, out);
	}
	putc_unlocked('"', out);
}
