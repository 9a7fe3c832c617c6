// SPDX-License-Identifier: GPL-2.0-only
/* What CPython's frames mean: their lines, and which of them a reader does not care for. */
#include <string.h>

#include "unwind/python/python.h"
#include "util/util.h"

#define INSTRUCTION_SIZE	2

/*
 * An entry of a line table begins with a byte that has its top bit set, its form, and its
 * instructions less one.
 */
#define ENTRY_START		0x80
enum form { SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS, LONG_FORM, NO_LINE };

/* Six bits a byte, the lowest first, with the sign in the lowest bit of all. */
static uint32_t read_change(const uint8_t *at, const uint8_t *end)
{
	uint32_t value = 0;

	for (unsigned int shift = 0; at < end && shift < 32; shift += 6) {
		value |= (*at & 0x3fU) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

static uint32_t line_at(const struct pmusample_code_record *code, uint32_t position)
{
	const uint8_t *at = (const uint8_t *)code + code->lines_offset, *end = at + code->lines_size;
	uint32_t line = code->first_line;
	uint64_t covered = 0;

	if (position == PMUSAMPLE_NO_POSITION)
		return line;
	for (; at < end; at++) {
		unsigned int form = *at >> 3 & 0xf;

		if (!(*at & ENTRY_START))
			continue;
		if (form >= SAME_LINE && form <= TWO_LINES_ON)
			line += form - SAME_LINE;
		else if (form == NO_COLUMNS || form == LONG_FORM)
			line += read_change(at + 1, end);
		covered += (uint64_t)((*at & 7) + 1) * INSTRUCTION_SIZE;
		if (position < covered)
			return form == NO_LINE ? 0 : line;
	}
	return 0;
}

/* Since 3.13, a frame under __init__ checks what it returns. */
static bool is_hidden(const char *name, const char *source)
{
	return !strcmp(name, "__init__") && !strcmp(source, "__init__");
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool is_plumbing(const char *path, const char *name)
{
	return !name || strstr(base_name(path), "python") || !strncmp(name + (*name == '_'), "Py", 2);
}

static bool only_waits(const char *source)
{
	static const char *const files[] = {
		"threading.py", "queue.py", "selectors.py", "socket.py", "ssl.py", "subprocess.py",
		"futures/thread.py", "futures/_base.py", "multiprocessing/connection.py",
		"multiprocessing/queues.py", "multiprocessing/synchronize.py", "multiprocessing/popen_fork.py",
	};
	size_t length = strlen(source);

	for (size_t i = 0; strstr(source, "/python3") && i < ARRAY_SIZE(files); i++) {
		size_t start = length - strlen(files[i]);

		if (length > strlen(files[i]) && source[start - 1] == '/' &&
		    !strcmp(source + start, files[i]))
			return !strstr(source, "-packages/");
	}
	return false;
}

const struct language python_language = {
	"python", "_PyEval_EvalFrameDefault", "[waiting for the GIL]",
	python_describe, line_at, is_hidden, is_plumbing, only_waits,
};
