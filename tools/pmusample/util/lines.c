// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include "util/lines.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns false if the file has ended or the buffer is full. */
static bool read_more(struct lines *lines)
{
	size_t kept = lines->end - lines->start;
	char *fresh = lines->buffer + kept;
	size_t size;

	memmove(lines->buffer, lines->buffer + lines->start, kept);
	size = fread(fresh, 1, LINES_MAX_LENGTH - kept, lines->file);
	for (char *at = fresh; (at = memchr(at, '\r', fresh + size - at));)
		*at = '\n';
	lines->start = 0;
	lines->end = kept + size;
	return size;
}

static char *find_line_end(struct lines *lines)
{
	char *end;

	do
		end = memchr(lines->buffer + lines->start, '\n', lines->end - lines->start);
	while (!end && read_more(lines));
	return end;
}

static char *trim(char *line, char *end)
{
	*end = '\0';
	if (*line == *BYTE_ORDER_MARK && !strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	while (end > line && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*line))
		line++;
	return line;
}

char *lines_next(struct lines *lines)
{
	for (;;) {
		char *end = find_line_end(lines), *line = lines->buffer + lines->start;
		bool is_rest = lines->cut;

		if (lines->start == lines->end)
			return NULL;
		lines->cut = !end && lines->end == LINES_MAX_LENGTH;
		lines->unended = !end && !lines->cut;
		lines->start = end ? (size_t)(end + 1 - lines->buffer) : lines->end;
		line = trim(line, end ?: lines->buffer + lines->end);
		if (*line && !is_rest)
			return line;
	}
}
