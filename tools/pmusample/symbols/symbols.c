// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "symbols/elf.h"
#include "symbols/jit.h"
#include "symbols/kallsyms.h"
#include "symbols/symbols.h"
#include "util/error.h"
#include "util/file.h"

#define MAX_FILE_WARNINGS	8
#define INLINED			UINT64_MAX	/* in place of a function's start */

struct line_list {
	struct source_line *levels;	/* the outermost first */
	unsigned int count;
};

static bool is_this_boot(const uint8_t boot_id[16])
{
	char ours[40], theirs[40], *end = theirs;

	if (file_read_line(ours, sizeof(ours), "/proc/sys/kernel/random/boot_id"))
		return false;
	for (int i = 0; i < 16; i++)
		end += sprintf(end, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", boot_id[i]);
	return !strncmp(ours, theirs, end - theirs);
}

void symbols_begin(struct symbols *symbols, const struct pmusample_header_record *header)
{
	symbols->header = header;
	symbols->same_boot = is_this_boot(header->boot_id);
	symbols->kernel = symbols_image(symbols, &(struct trailer_identity){ .kind = TRAILER_KERNEL },
					&(struct build_id){}, TRACE_KERNEL);
}

void symbols_free(struct symbols *symbols)
{
	struct table *const tables[] = {
		&symbols->by_identity, &symbols->by_build_id, &symbols->modules,
		&symbols->functions, &symbols->locations, &symbols->unknown, &symbols->strings,
		&symbols->lines, &symbols->rules, &symbols->stored_rules,
		&symbols->cgroups, &symbols->asked_cgroups,
	};

	for (size_t i = 0; i < symbols->image_count; i++) {
		ranges_free(&symbols->images[i]->stored_symbols);
		ranges_free(&symbols->images[i]->symbols);
		elf_file_close(symbols->images[i]->elf);
	}
	kallsyms_close(symbols);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		table_free(tables[i]);
	ranges_free(&symbols->mappings);
	free(symbols->images);
	trailer_writer_free(&symbols->trailer);
	pool_free(&symbols->pool);
}

static void warn_no_names(struct symbols *symbols, const struct image *image, const char *problem)
{
	warn_fn *warn = symbols->options.warn;

	if (image == symbols->kernel)
		warn_format(warn, "kernel functions have no names: %s", problem);
	else if (symbols->trailer.out && !ELF_SUPPORTED && image->identity.kind != TRAILER_JIT)
		return;
	else if (symbols->warnings++ < MAX_FILE_WARNINGS)
		warn_format(warn, "no names from %.500s: %s", image->file.path, problem);
	else if (symbols->warnings == MAX_FILE_WARNINGS + 1)
		warn_format(warn, "further files give no names either");
}

static void load(struct symbols *symbols, struct image *image)
{
	int err;

	if (image->loaded)
		return;
	image->loaded = true;
	if (image == symbols->kernel)
		err = kallsyms_open(symbols);
	else if (image->identity.kind == TRAILER_JIT)
		err = jit_load(symbols, image);
	else
		err = elf_file_load(symbols, image);
	image->number = trailer_put_file(&symbols->trailer, &image->identity, image->build_id.bytes,
					 image->build_id.size,
					 image->file.known ? image->file.path : NULL,
					 err ? error_text() : NULL);
	if (image->stored_problem && !image->symbols.count && (err || image != symbols->kernel))
		warn_no_names(symbols, image, image->stored_problem);
	else if (err && !image->stored)
		warn_no_names(symbols, image, error_text());
}

/* Kernel modules and JIT maps change over time, so this machine's may be wrong for the trace. */
static bool trailer_is_final(const struct symbols *symbols, const struct image *image)
{
	if (!image->stored || image->stored_problem)
		return false;
	if (image == symbols->kernel)
		return !symbols->options.kallsyms;
	return image->identity.kind == TRAILER_JIT && !symbols->options.symfs;
}

static const struct range *find_symbol(struct symbols *symbols, struct image *image,
				       uint64_t position)
{
	const struct range *symbol = ranges_find(&image->stored_symbols, position);

	if (symbol || trailer_is_final(symbols, image))
		return symbol;
	load(symbols, image);
	if (image == symbols->kernel)
		kallsyms_read_past(symbols, position);
	symbol = ranges_find(&image->symbols, position);
	if (!symbol && symbols->live && image->identity.kind == TRAILER_JIT &&
	    !jit_load(symbols, image))
		symbol = ranges_find(&image->symbols, position);
	return symbol;
}

static const struct trace_file *module_file(struct symbols *symbols, const char *module)
{
	struct trace_file *file = table_obtain(&symbols->modules, &symbols->pool, module,
					       strlen(module), sizeof(*file));
	char path[128];

	if (!file->path) {
		snprintf(path, sizeof(path), "[%.120s]", module);
		symbols_init_file(symbols, file, symbols_string(symbols, path, sizeof(path)), true);
	}
	return file;
}

static const char *readable_name(struct symbols *symbols, const char *name)
{
	char demangled[MAX_NAME];

	if (elf_demangle(name, demangled, sizeof(demangled)))
		name = demangled;
	return symbols_string(symbols, name, MAX_NAME);
}

/* Sets *@fresh, if given, to whether the function is new. */
static const struct trace_function *get_function(struct symbols *symbols,
						 const struct trace_file *file, const char *name,
						 uint64_t start, bool *fresh)
{
	const char *raw = name ? symbols_string(symbols, name, MAX_NAME) : NULL;
	const uint64_t key[] = { file->id, start, (uintptr_t)raw };
	struct trace_function *function = table_obtain(&symbols->functions, &symbols->pool, key,
						       sizeof(key), sizeof(*function));

	if (fresh)
		*fresh = !function->file;
	if (!function->file)
		*function = (struct trace_function){ symbols->function_count++,
						     raw ? readable_name(symbols, raw) : NULL, file };
	return function;
}

void symbols_add_line(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct source_line *line)
{
	const uint64_t key[] = { image->file.id, position };
	struct line_list *list = table_obtain(&symbols->lines, &symbols->pool, key, sizeof(key),
					      sizeof(*list));
	size_t size = list->count * sizeof(*line);
	struct source_line *levels = list->levels;

	if (list->count == MAX_INLINED)
		return;
	if (!(list->count & (list->count - 1))) {
		list->levels = pool_alloc(&symbols->pool, size ? 2 * size : sizeof(*line));
		if (size)
			memcpy(list->levels, levels, size);
	}
	list->levels[list->count++] = (struct source_line){
		line->name && *line->name ? symbols_string(symbols, line->name, MAX_NAME) : NULL,
		line->source && *line->source ? symbols_string(symbols, line->source, MAX_NAME) : NULL,
		line->line };
}

static const struct line_list *find_lines(struct symbols *symbols, struct image *image,
					  uint64_t position)
{
	const uint64_t key[] = { image->file.id, position };
	const struct line_list *list = table_get(&symbols->lines, key, sizeof(key));
	struct source_line levels[MAX_INLINED];

	if (list || image->identity.kind != TRAILER_ELF)
		return list;
	load(symbols, image);
	for (unsigned int i = image->elf ? elf_file_lines(image->elf, position, levels) : 0; i--;) {
		symbols_add_line(symbols, image, position, &levels[i]);
		trailer_put_line(&symbols->trailer, image->number, position, levels[i].name,
				 levels[i].source, levels[i].line);
	}
	return table_get(&symbols->lines, key, sizeof(key));
}

static void add_lines(struct symbols *symbols, struct location *location)
{
	const struct line_list *list = find_lines(symbols, location->image,
						  location->key.position - location->key.returns);
	struct trace_frame *frame = &location->frame;

	for (unsigned int i = 0; list && i < list->count; i++) {
		if (i) {
			frame->inlined_into = pool_copy(&symbols->pool, frame, sizeof(*frame));
			frame->id = symbols->frame_count++;
			frame->function = get_function(symbols, location->function->file,
						       list->levels[i].name, INLINED, NULL);
		}
		frame->source = list->levels[i].source;
		frame->line = list->levels[i].line;
	}
}

static void name_location(struct symbols *symbols, struct location *location)
{
	struct image *image = location->image;
	uint64_t position = location->key.position;
	const struct range *symbol = find_symbol(symbols, image, position - location->key.returns);
	bool fresh;

	location->frame = (struct trace_frame){ symbols->frame_count++, .file_offset = position };
	if (symbol) {
		location->function = get_function(symbols, symbol->module ?
					      module_file(symbols, symbol->module) : &image->file,
					      symbol->name, symbol->start, &fresh);
		location->frame.offset = position - symbol->start;
		if (fresh)
			trailer_put_symbol(&symbols->trailer, image->number, symbol->start,
					   symbol->end, symbol->name, symbol->module);
	} else {
		location->function = get_function(symbols, &image->file, NULL, 0, NULL);
	}
	location->frame.function = location->function;
	if (symbols->options.lines)
		add_lines(symbols, location);
}

struct location *symbols_location(struct symbols *symbols, struct image *image, uint64_t position,
				  bool returns, uint64_t era)
{
	const struct location_key key = { position, era, image->file.id, returns };
	struct location *location = table_get(&symbols->locations, &key, sizeof(key));

	if (location)
		return location;
	location = pool_new(&symbols->pool, struct location);
	location->key = key;
	location->image = image;
	table_add(&symbols->locations, &location->key, sizeof(key), location);
	name_location(symbols, location);
	return location;
}

struct location *symbols_unknown(struct symbols *symbols, bool kernel, const char *module)
{
	const struct trace_file *file = module ? module_file(symbols, module) :
					kernel ? &symbols->kernel->file : NULL;
	struct location *location = table_obtain(&symbols->unknown, &symbols->pool, &file,
						 sizeof(void *), sizeof(*location));

	if (location->function)
		return location;
	if (!file) {
		struct trace_file *nowhere = pool_new(&symbols->pool, struct trace_file);

		symbols_init_file(symbols, nowhere, "", false);
		file = nowhere;
	}
	location->function = get_function(symbols, file, NULL, 0, NULL);
	location->frame = (struct trace_frame){ symbols->frame_count++, location->function };
	return location;
}

void symbols_add_rule(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct unwind_rule *rule)
{
	const uint64_t key[] = { image->file.id, position };
	const struct unwind_rule **slot = table_obtain(&symbols->stored_rules, &symbols->pool, key,
						       sizeof(key), sizeof(void *));

	*slot = rule;
}

static const struct unwind_rule *find_rule(struct symbols *symbols, struct image *image,
					   uint64_t position)
{
	const uint64_t key[] = { image->file.id, position };
	const struct unwind_rule **stored = table_get(&symbols->stored_rules, key, sizeof(key));
	const struct unwind_rule *rule;
	union {
		struct unwind_rule rule;
		char room[sizeof(*rule) + UNWIND_MAX_OPS * sizeof(rule->ops[0])];
	} made;

	if (stored)
		return *stored;
	if (image == symbols->kernel || image->identity.kind == TRAILER_JIT)
		return NULL;
	load(symbols, image);
	if (!image->elf || !elf_file_rule(image->elf, position, &made.rule))
		return NULL;
	rule = table_intern(&symbols->rules, &symbols->pool, &made, unwind_rule_size(&made.rule));
	trailer_put_unwind(&symbols->trailer, image->number, position, rule);
	return rule;
}

const struct unwind_rule *symbols_rule(struct symbols *symbols, struct location *location)
{
	if (!location->rule_sought && location->image)
		location->rule = find_rule(symbols, location->image,
					   location->key.position - location->key.returns);
	location->rule_sought = true;
	return location->rule;
}
