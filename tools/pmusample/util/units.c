// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/error.h"
#include "util/units.h"

#define SPACES " \t\r\n"

/* A table's last row has no names. */
struct unit {
	const char *names;	/* each between bars */
	uint64_t scale;
};

static const struct unit counts[] = {
	{ "||", 1 }, { "|k|", 1000 }, { "|m|", 1000000 }, { "|g|", 1000000000 }, {}
};

static const struct unit frequencies[] = {
	{ "||hz|", 1 }, { "|k|khz|", 1000 }, { "|m|mhz|", 1000000 }, {}
};

static const struct unit sizes[] = {
	{ "|b|", 1 }, { "|k|kb|kib|", 1 << 10 }, { "|m|mb|mib|", 1 << 20 },
	{ "|g|gb|gib|", 1 << 30 }, {}
};

static const struct unit durations[] = {
	{ "|ns|nsec|", 1 },
	{ "|us|usec|\u00b5s|\u03bcs|", NSEC_PER_USEC },
	{ "|ms|msec|", NSEC_PER_MSEC },
	{ "|s|sec|second|seconds|", NSEC_PER_SEC },
	{ "|m|min|minute|minutes|", 60 * NSEC_PER_SEC },
	{ "|h|hour|hours|", 3600 * NSEC_PER_SEC },
	{}
};

static int trimmed_length(const char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return length;
}

static uint64_t scale_of(const char *name, const struct unit *units, uint64_t bare)
{
	char key[32];

	name += strspn(name, SPACES);
	if (!*name && bare)
		return bare;
	if (strchr(name, '|'))
		return 0;
	snprintf(key, sizeof(key), "|%.*s|", trimmed_length(name), name);
	for (; units->names; units++)
		if (strcasestr(units->names, key))
			return units->scale;
	return 0;
}

/* Whole numbers keep all 64 bits: only a fraction or an exponent takes a double. */
static int parse(const char *text, const struct unit *units, uint64_t bare, const char *kind,
		 uint64_t *value)
{
	const char *digits = text + strspn(text, SPACES);
	bool hex = !strncasecmp(digits, "0x", 2);
	double real = 0, error;
	uint64_t whole, scale;
	bool fraction;
	char *end;

	if (!isdigit((unsigned char)digits[*digits == '.']))
		return error_set(EINVAL, "'%s' is not %s", text, kind);
	errno = 0;
	whole = strtoull(digits, &end, hex ? 16 : 10);
	fraction = !hex && *end && strchr(".eE", *end);
	if (fraction)
		real = strtod(digits, &end);
	scale = scale_of(end, units, bare);
	if (!scale)
		return error_set(EINVAL, "'%s' is not %s", text, kind);
	real *= (double)scale;
	if (errno || real >= 0x1p64 || __builtin_mul_overflow(whole, scale, value))
		return error_set(ERANGE, "'%s' is out of range", text);
	if (!fraction)
		return 0;
	*value = (uint64_t)(real + 0.5);
	error = real - (double)*value;
	if (scale == 1 && (error > 1e-6 || error < -1e-6))
		return error_set(EINVAL, "'%s' is not a whole number", text);
	return 0;
}

int parse_count(const char *text, uint64_t *count)
{
	return parse(text, counts, 0, "a number like 4000, 4k or 1M", count);
}

int parse_frequency(const char *text, uint64_t *hertz)
{
	return parse(text, frequencies, 0, "a frequency like 99, 4k or 1kHz", hertz);
}

int parse_size(const char *text, uint64_t *bytes)
{
	return parse(text, sizes, 0, "a size with a unit, like 512K or 4M", bytes);
}

int parse_duration(const char *text, uint64_t bare, uint64_t *ns)
{
	return parse(text, durations, bare,
		     bare ? "a time like 10ms or 1.5s" : "a time with a unit, like 10ms or 1.5s", ns);
}

char *list_next(char **list)
{
	char *item;

	while ((item = strsep(list, ","))) {
		item += strspn(item, SPACES);
		item[trimmed_length(item)] = '\0';
		if (*item)
			break;
	}
	return item;
}

struct quantity format_count(uint64_t count)
{
	struct quantity result = {};
	char digits[24], *out = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

struct quantity format_times(uint64_t count)
{
	struct quantity result = { "once" };

	if (count != 1)
		snprintf(result.text, sizeof(result.text), "%.24s times", format_count(count).text);
	return result;
}

static struct quantity format_scaled(double value, double step, const char *const names[4])
{
	struct quantity result;
	int unit = 0;

	for (; unit < 3 && value >= step; unit++)
		value /= step;
	snprintf(result.text, sizeof(result.text), value < 100 ? "%.3g %s" : "%.0f %s", value,
		 names[unit]);
	return result;
}

struct quantity format_size(uint64_t bytes)
{
	static const char *const names[] = { "B", "KiB", "MiB", "GiB" };

	return format_scaled((double)bytes, 1024, names);
}

struct quantity format_duration(uint64_t ns)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };

	return format_scaled((double)ns, 1000, names);
}
