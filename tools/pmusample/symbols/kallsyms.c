// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/bpf.h"
#include "symbols/kallsyms.h"
#include "util/error.h"
#include "util/lines.h"

/* Symbols have no sizes. Outside the kernel's own text, a longer gap is not code. */
#define MAX_MODULE_FUNCTION	(64 << 10)
#define MIN_PAGE_SIZE		4096

/* /proc/kallsyms lists the kernel's own symbols first, sorted, and then modules', unsorted. */
struct kallsyms {
	struct lines lines;	/* its file is NULL once that has been read */
	size_t ignored;		/* lines that are not symbols */
	bool unordered;
	uint64_t first;		/* the lowest of the kernel's text */
	struct range open;	/* the last symbol, which the next one ends; no name if not code */
	struct ranges others;
	struct pool names;
	char buffer[64 << 10];
};

static bool ends_text(const char *name)
{
	return name[0] == '_' &&
	       (!strcmp(name, "_etext") || !strcmp(name, "_einittext") ||
		!strcmp(name, "__inittext_end") || !strcmp(name, "__exittext_end"));
}

static char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

/* "ffffffff81000000 T name\t[module]". The name is kept only for code. */
static bool parse(struct symbols *symbols, char *line, struct range *symbol)
{
	char *end, *type, *name, *module;
	size_t length;

	*symbol = (struct range){ strtoull(line, &end, 16) };
	type = skip_blanks(end);
	name = *type ? skip_blanks(type + 1) : type;
	if (end == line || type == end || name <= type + 1) {
		symbols->kallsyms->ignored++;
		return false;
	}
	/* strcspn() would cost a tenth of a short recording: there are 100,000 lines. */
	for (length = 0; (unsigned char)name[length] > ' ';)
		length++;
	module = name[length] ? strchr(name + length, '[') : NULL;
	if (module)
		symbol->module = symbols_string(symbols, module + 1, strcspn(module + 1, "]"));
	name[length] = 0;
	if (*name == '$')
		return false;
	if (length && strchr("tTwW", *type) && !ends_text(name))
		symbol->name = pool_copy(&symbols->kallsyms->names, name, length);
	return true;
}

static void take_own(struct symbols *symbols, const struct range *symbol)
{
	struct kallsyms *kallsyms = symbols->kallsyms;
	struct range *open = &kallsyms->open;

	/* Among aliases, the kernel lists the best name first. */
	if (symbol->start == open->start && open->name)
		return;
	kallsyms->unordered |= (open->name || symbol->name) && symbol->start < open->start;
	open->end = symbol->start;
	if (open->name && open->end > open->start)
		ranges_add(&symbols->kernel->symbols, open);
	*open = *symbol;
	if (!kallsyms->first && symbol->name)
		kallsyms->first = symbol->start;
}

/* Give a BPF function its true length, or none if it was loaded after the trace had ended. */
static void measure(const struct symbols *symbols, struct ranges *functions, struct range *symbol)
{
	const struct pmusample_header_record *header = symbols->setup.header;
	const struct range *function = ranges_find(functions, symbol->start);
	uint64_t end = symbols->end_time - header->record.time + header->boottime;

	if (function && function->start == symbol->start)
		symbol->end = symbols->live || function->value <= end ? function->end : symbol->start;
}

static void take_others(struct symbols *symbols)
{
	struct ranges *others = &symbols->kallsyms->others, bpf = {};

	if (!symbols->setup.options.kallsyms)
		bpf_list_functions(&bpf);
	ranges_sort(others);
	for (size_t i = 0; i < others->count; i++) {
		const struct range *next = i + 1 < others->count ? &others->items[i + 1] : NULL;
		struct range symbol = others->items[i];

		symbol.end = (symbol.start | (MIN_PAGE_SIZE - 1)) + 1;
		if (next && (next->start < symbol.end ||
			     (next->name && next->module == symbol.module &&
			      next->start - symbol.start <= MAX_MODULE_FUNCTION)))
			symbol.end = next->start;
		measure(symbols, &bpf, &symbol);
		if (symbol.name && symbol.end > symbol.start)
			ranges_add(&symbols->kernel->symbols, &symbol);
	}
	ranges_free(&bpf);
	ranges_free(others);
}

/* Returns false at the end of the file, or on a hidden address. */
static bool read_line(struct symbols *symbols)
{
	struct kallsyms *kallsyms = symbols->kallsyms;
	struct range symbol;
	char *line;

	if (!kallsyms->lines.file)
		return false;
	line = lines_next(&kallsyms->lines);
	if (line) {
		if (!parse(symbols, line, &symbol))
			return true;
		if (!symbol.start && symbol.name) {
			kallsyms->open = symbol;
			return false;
		}
		symbol.value = UINT32_MAX - kallsyms->others.count + ((uint64_t)!!symbol.name << 32);
		if (symbol.module)
			ranges_add(&kallsyms->others, &symbol);
		else
			take_own(symbols, &symbol);
		return true;
	}
	fclose(kallsyms->lines.file);
	kallsyms->lines.file = NULL;
	take_others(symbols);
	return false;
}

static int check(struct symbols *symbols, const char *path)
{
	const struct kallsyms *kallsyms = symbols->kallsyms;
	bool has_functions = kallsyms->first || symbols->kernel->symbols.count;

	if (!has_functions && kallsyms->open.name)
		return error_set(EACCES,
				 "%s hides their addresses (it takes CAP_SYSLOG, and kernel.kptr_restrict below 2)",
				 path);
	if (!has_functions)
		return error_set(EINVAL, "%s lists no functions%s", path,
				 kallsyms->ignored ? " as 'ADDRESS TYPE NAME' in UTF-8 text" : "");
	if (kallsyms->unordered)
		return error_set(EINVAL, "%s is not in order of address (sort it)", path);
	if (kallsyms->ignored)
		warn_format(symbols->setup.options.warn,
			    "%.500s: ignored %zu line%s not 'ADDRESS TYPE NAME'", path,
			    kallsyms->ignored, kallsyms->ignored == 1 ? " that is" : "s that are");
	return 0;
}

int kallsyms_open(struct symbols *symbols)
{
	const char *path = symbols->setup.options.kallsyms ?: "/proc/kallsyms";
	struct kallsyms *kallsyms;
	FILE *file;
	int err;

	if (!symbols->setup.options.kallsyms && !symbols->setup.same_boot)
		return error_set(ESTALE, "the trace is from another boot (use --kallsyms)");
	file = fopen(path, "re");
	if (!file)
		return error_set(errno, "%s: %m", path);
	kallsyms = must(calloc(1, sizeof(*kallsyms)));
	kallsyms->lines.file = file;
	/* /proc asks for reads of 1 KiB. */
	setvbuf(file, kallsyms->buffer, _IOFBF, sizeof(kallsyms->buffer));
	symbols->kallsyms = kallsyms;
	/* A copy may have been edited, so all of it is checked. The kernel's is read on demand. */
	while ((symbols->setup.options.kallsyms || !kallsyms->first) && read_line(symbols))
		;
	err = check(symbols, path);
	if (err) {
		ranges_free(&symbols->kernel->symbols);
		kallsyms_close(symbols);
	}
	return err;
}

void kallsyms_read_past(struct symbols *symbols, uint64_t address)
{
	const struct kallsyms *kallsyms = symbols->kallsyms;

	if (!kallsyms)
		return;
	while ((address < kallsyms->first || address >= kallsyms->open.start) && read_line(symbols))
		;
	/* If it is not in the kernel's own text after all, read the modules' symbols too. */
	if (!ranges_find(&symbols->kernel->symbols, address))
		while (read_line(symbols))
			;
}

void kallsyms_refresh(struct symbols *symbols)
{
	if (!symbols->kallsyms || symbols->kallsyms->lines.file || symbols->setup.options.kallsyms)
		return;
	kallsyms_close(symbols);
	ranges_free(&symbols->kernel->symbols);
	symbols->kernel->loaded = false;
}

void kallsyms_close(struct symbols *symbols)
{
	struct kallsyms *kallsyms = symbols->kallsyms;

	if (!kallsyms)
		return;
	if (kallsyms->lines.file)
		fclose(kallsyms->lines.file);
	ranges_free(&kallsyms->others);
	pool_free(&kallsyms->names);
	free(kallsyms);
	symbols->kallsyms = NULL;
}
