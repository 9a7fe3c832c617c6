// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/kallsyms.h"
#include "symbols/load.h"
#include "util/file.h"

/* In place of a function's start. A JIT compiles a function many times, at different addresses. */
#define INLINED		UINT64_MAX
#define GENERATED	(UINT64_MAX - 1)
#define NO_FUNCTION	(UINT64_MAX - 2)
/* Keeps the eras of a timed symbol apart from those of kernel modules. */
#define TIMED_ERA(symbol)	(1ULL << 63 | (symbol)->order)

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
	symbols->setup.header = header;
	symbols->worker.setup = &symbols->setup;
	symbols->setup.same_boot = is_this_boot(header->boot_id);
	symbols->kernel = symbols_image(symbols, &(struct trailer_identity){ .kind = TRAILER_KERNEL },
					&(struct build_id){}, TRACE_KERNEL);
}

void symbols_free(struct symbols *symbols)
{
	struct table *const tables[] = {
		&symbols->by_identity, &symbols->by_build_id, &symbols->alike, &symbols->modules,
		&symbols->functions, &symbols->locations, &symbols->unknown, &symbols->strings,
		&symbols->lines, &symbols->rules, &symbols->stored_rules, &symbols->in_trailer,
		&symbols->cgroups, &symbols->asked_cgroups, &symbols->hung_devices, &symbols->codes,
		&symbols->code_ids, &symbols->sources, &symbols->source_frames, &symbols->notes,
		&symbols->holders,
	};

	worker_stop(&symbols->worker);
	for (size_t i = 0; i < symbols->image_count; i++)
		image_free(symbols->images[i]);
	kallsyms_close(symbols);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		table_free(tables[i]);
	free(symbols->images);
	trailer_writer_free(&symbols->trailer);
	pool_free(&symbols->pool);
}

/* A file that is still mapped at the end of this trace has an image here. */
void symbols_prune_spool(struct symbols *symbols, uint64_t end)
{
	if (!symbols->setup.options.spool)
		return;
	for (size_t i = 0; i < symbols->image_count; i++)
		spool_touch(symbols->setup.options.spool, &symbols->images[i]->identity,
			    &symbols->images[i]->build_id);
	spool_prune(symbols->setup.options.spool, end);
}

/* Kernel modules and JIT maps change over time, so this machine's may be wrong for the trace. */
static bool trailer_is_final(const struct symbols *symbols, const struct image *image)
{
	if (!image->stored || image->stored_problem)
		return false;
	if (image == symbols->kernel)
		return !symbols->setup.options.kallsyms;
	return image->identity.kind == TRAILER_JIT && !symbols->setup.options.symfs;
}

/* Whether this is the first time that the trailer is asked to store this part of an image. */
static bool is_news(struct symbols *symbols, const struct image *image, enum trailer_type type,
		    uint64_t start)
{
	const uint64_t key[] = { image->file.id, type, start };
	size_t before = symbols->in_trailer.count;

	if (symbols->trailer.out)
		table_obtain(&symbols->in_trailer, &symbols->pool, key, sizeof(key), 1);
	return symbols->in_trailer.count > before;
}

static const struct range *find_symbol(struct symbols *symbols, struct image *image,
				       uint64_t position)
{
	const struct range *symbol = ranges_find(&image->stored_symbols, position);

	if (symbol || trailer_is_final(symbols, image))
		return symbol;
	image_load(symbols, image);
	if (image == symbols->kernel)
		image_reach_kernel(symbols, position);
	return ranges_find(&image->symbols, position);
}

/* The function with no name that holds @position, or NULL. */
static const struct range *find_bounds(struct symbols *symbols, struct image *image, uint64_t position)
{
	const struct range *function = ranges_find(&image->stored_bounds, position);

	if (function || !image->readable)
		return function;
	image_load_bounds(symbols, image);
	return ranges_find(&image->bounds, position);
}

static bool is_overloaded(struct symbols *symbols, struct image *image, const struct range *symbol)
{
	const struct fact *fact;
	struct answer answer;
	bool overloaded;

	if (image->identity.kind != TRAILER_ELF || strncmp(symbol->name, "_Z", 2) != 0)
		return false;
	/* The first format's trailers have no flag, but may have both overloads. */
	if (ranges_find(&image->stored_symbols, symbol->start))
		return symbol->value & TRAILER_SYMBOL_OVERLOADED ||
		       overloads_include(&image->stored_overloads, &image->stored_symbols, symbol->start);
	answer = image_ask(symbols, image, JOB_OVERLOADED, symbol->start);
	fact = fact_next(&answer, NULL);
	overloaded = fact && fact->kind == FACT_YES;
	free(answer.data);
	return overloaded;
}

static struct trace_file *module_file(struct symbols *symbols, const char *module)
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

/* A recorder needs no readable names, and so does not give a file's to the demangler. */
static const char *readable_name(struct symbols *symbols, const char *name, bool with_parameters)
{
	char demangled[MAX_NAME];

	if (!symbols->trailer.out && demangle(name, with_parameters, demangled, sizeof(demangled)))
		name = demangled;
	return symbols_string(symbols, name, MAX_NAME);
}

static struct trace_function *get_function(struct symbols *symbols, const struct trace_file *file,
					   const char *name, uint64_t start)
{
	const char *raw = name ? symbols_string(symbols, name, MAX_NAME) : NULL;
	const uint64_t key[] = { file->id, start, (uintptr_t)raw };
	struct trace_function *function = table_obtain(&symbols->functions, &symbols->pool, key,
						       sizeof(key), sizeof(*function));

	if (!function->file)
		*function = (struct trace_function){ symbols->function_count++,
						     raw ? readable_name(symbols, raw, false) : NULL, file,
						     .start = start };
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

static const struct line_list *lines_at(const struct symbols *symbols, const struct image *image,
					uint64_t position)
{
	const uint64_t key[] = { image->file.id, position };

	return table_get(&symbols->lines, key, sizeof(key));
}

static void take_line(struct symbols *symbols, const struct image *image, uint64_t position,
		      const struct fact *fact)
{
	const struct source_line line = { fact_text(fact), fact_source(fact), fact->number };

	symbols_add_line(symbols, image, position, &line);
	trailer_put_line(&symbols->trailer, image->number, position, line.name, line.source, line.line);
}

static const struct line_list *find_lines(struct symbols *symbols, struct image *image,
					  uint64_t position)
{
	struct answer answer;

	if (lines_at(symbols, image, position) || image->identity.kind != TRAILER_ELF)
		return lines_at(symbols, image, position);
	answer = image_ask(symbols, image, JOB_LINES, position);
	for_each_fact(fact, &answer)
		if (fact->kind == FACT_LINE)
			take_line(symbols, image, position, fact);
	free(answer.data);
	return lines_at(symbols, image, position);
}

static const struct line_list *find_code_lines(struct symbols *symbols, struct image *image,
					       const struct timed_symbol *symbol, uint64_t address)
{
	uint64_t position = TRAILER_CODE_POSITION(symbol->order, address - symbol->start);
	const struct fact *best = NULL;

	for (const struct fact *fact = symbol->lines; fact && fact->kind == FACT_CODE_LINE;
	     fact = fact_next(&image->names, fact))
		if (fact->start <= address && (!best || fact->start >= best->start))
			best = fact;
	if (best && !lines_at(symbols, image, position))
		take_line(symbols, image, position, best);
	return lines_at(symbols, image, position);
}

static void add_lines(struct symbols *symbols, struct location *location, const struct line_list *list)
{
	struct trace_frame *frame = &location->frame;

	for (unsigned int i = 0; list && i < list->count; i++) {
		if (i) {
			frame->inlined_into = pool_copy(&symbols->pool, frame, sizeof(*frame));
			frame->id = symbols->frame_count++;
			frame->function = get_function(symbols, location->function->file,
						       list->levels[i].name, INLINED);
		}
		frame->source = list->levels[i].source;
		frame->line = list->levels[i].line;
	}
}

static const char *why_unnamed(struct symbols *symbols, const struct image *image)
{
	char text[256];

	if (image->problem)
		return image->problem;
	if (image->identity.kind == TRAILER_JIT && image->stored_problem)
		return image->stored_problem;
	if (image == symbols->kernel)
		return "the kernel did not list that code, or it had been unloaded";
	if (image->identity.kind != TRAILER_JIT)
		return image->flags & TRAILER_FILE_STRIPPED ? "it is stripped" :
							      "none of its symbols covers that code";
	if (image->flags & TRAILER_FILE_LISTS_CODE || image->stored_symbols.count)
		return "the JIT did not list that code, or had just replaced it";
	snprintf(text, sizeof(text), "the JIT wrote no /tmp/perf-PID.map%s%s",
		 image->jit.advice ? "; " : "", image->jit.advice ?: "");
	return symbols_string(symbols, text, sizeof(text));
}

static void set_function(struct location *location, const struct trace_function *function,
			 uint64_t start)
{
	location->function = function;
	location->frame.function = function;
	if (function->name || function->label)
		location->frame.offset = location->key.position - start;
}

static void name_by_symbol(struct symbols *symbols, struct location *location,
			   const struct range *symbol)
{
	struct image *image = location->image;
	uint32_t count = symbols->function_count;
	struct trace_function *function = get_function(
		symbols, symbol->module ? module_file(symbols, symbol->module) : image->shown,
		symbol->name, symbol->start);
	bool news = is_news(symbols, image, TRAILER_SYMBOL, symbol->start);
	bool overloaded = (news || symbols->function_count > count) && symbol->name &&
			  is_overloaded(symbols, image, symbol);

	if (overloaded)
		function->name = readable_name(symbols, symbol->name, true);
	if (news)
		trailer_put_symbol(&symbols->trailer, image->number, symbol->start, symbol->end,
				   symbol->name, symbol->module,
				   overloaded ? TRAILER_SYMBOL_OVERLOADED : 0);
	set_function(location, function, symbol->start);
}

static void label(struct symbols *symbols, struct trace_function *function, uint64_t address)
{
	const char *path = function->file->path, *name = strrchr(path, '/');
	char text[NAME_MAX + 32];

	name = name ? name + 1 : path;
	snprintf(text, sizeof(text), "%.*s+0x%llx", (int)MIN(undeleted_length(name), NAME_MAX), name,
		 (__u64)address);
	function->label = symbols_string(symbols, text, sizeof(text));
	function->start = address;
}

static void leave_unnamed(struct symbols *symbols, struct location *location)
{
	struct image *image = location->image;
	const struct range *bounds = find_bounds(symbols, image,
						 location->key.position - location->key.returns);
	uint64_t start = bounds ? bounds->start : NO_FUNCTION;
	struct trace_function *function = get_function(symbols, image->shown, NULL, start);

	if (bounds && !function->label)
		label(symbols, function, bounds->value);
	if (bounds && is_news(symbols, image, TRAILER_FUNCTION, start))
		trailer_put_function(&symbols->trailer, (struct trailer_function){
			{}, start, bounds->end, bounds->value, image->number });
	image->shown->why_unnamed = why_unnamed(symbols, image);
	image->shown->stripped = !image->problem && image->flags & TRAILER_FILE_STRIPPED;
	set_function(location, function, start);
}

/* If it is new, its function is NULL, and must be set. */
static struct location *obtain_location(struct symbols *symbols, struct image *image,
					uint64_t position, bool returns, uint64_t era)
{
	const struct location_key key = { position, era, image->file.id, returns };
	struct location *location = table_get(&symbols->locations, &key, sizeof(key));

	if (location)
		return location;
	location = pool_new(&symbols->pool, struct location);
	location->key = key;
	location->image = image;
	location->frame = (struct trace_frame){ symbols->frame_count++, .file_offset = position };
	table_add(&symbols->locations, &location->key, sizeof(key), location);
	return location;
}

struct location *symbols_location(struct symbols *symbols, struct image *image, uint64_t position,
				  bool returns, uint64_t era)
{
	struct location *location = obtain_location(symbols, image, position, returns, era);
	const struct range *symbol;

	if (location->function)
		return location;
	symbol = find_symbol(symbols, image, position - returns);
	if (symbol)
		name_by_symbol(symbols, location, symbol);
	else
		leave_unnamed(symbols, location);
	if (symbols->setup.options.lines)
		add_lines(symbols, location, find_lines(symbols, image, position - returns));
	return location;
}

/* The trailer gets all that a JIT has listed for the address, so that a reader decides the same. */
static struct timed *find_code(struct symbols *symbols, struct image *image, uint64_t address,
			       uint64_t time)
{
	if (timed_next(&image->stored_code, address, NULL) || trailer_is_final(symbols, image))
		return &image->stored_code;
	image_load(symbols, image);
	image_reload_code(symbols, image, time);
	for_each_timed(symbol, &image->code, address) {
		const struct code_times *times = &symbol->times;

		if (!symbol->stored)
			trailer_put_code(&symbols->trailer, (struct trailer_code){
				{}, symbol->start, symbol->end, times->after, times->by, times->from,
				times->until, image->number, symbol->order }, symbol->name);
		symbol->stored = true;
	}
	return &image->code;
}

struct location *symbols_jit_location(struct symbols *symbols, struct image *image, uint64_t address,
				      bool returns, uint64_t time, uint64_t *until)
{
	uint64_t position = address - returns;
	const struct timed_symbol *symbol = timed_find(find_code(symbols, image, position, time), position,
						       time, until);
	struct location *location;

	if (symbols->live)
		*until = MIN(*until, image->jit.read_at);
	if (!symbol)
		return symbols_location(symbols, image, address, returns, 0);
	location = obtain_location(symbols, image, address, returns, TIMED_ERA(symbol));
	if (location->function)
		return location;
	set_function(location, get_function(symbols, image->shown, symbol->name, GENERATED),
		     symbol->start);
	if (symbols->setup.options.lines)
		add_lines(symbols, location, find_code_lines(symbols, image, symbol, position));
	return location;
}

struct location *symbols_kernel_location(struct symbols *symbols, const struct timed_symbol *symbol,
					 uint64_t address, bool returns)
{
	struct location *location = obtain_location(symbols, symbols->kernel, address, returns,
						    TIMED_ERA(symbol));

	if (!location->function)
		set_function(location, get_function(symbols, module_file(symbols, symbol->module),
						    symbol->name, symbol->start), symbol->start);
	return location;
}

struct location *symbols_unknown(struct symbols *symbols, bool kernel, const char *module)
{
	struct trace_file *file = module ? module_file(symbols, module) :
				  kernel ? &symbols->kernel->file : NULL;
	struct location *location = table_obtain(&symbols->unknown, &symbols->pool, &file,
						 sizeof(void *), sizeof(*location));

	if (location->function)
		return location;
	if (!file) {
		file = pool_new(&symbols->pool, struct trace_file);
		symbols_init_file(symbols, file, "", false);
	}
	if (!file->why_unnamed)
		file->why_unnamed = kernel ? why_unnamed(symbols, symbols->kernel) :
					     "the trace has no map for those addresses";
	location->function = get_function(symbols, file, NULL, NO_FUNCTION);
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
	const struct unwind_rule *rule = NULL;
	struct answer answer;

	if (stored)
		return *stored;
	if (image == symbols->kernel || image->identity.kind == TRAILER_JIT)
		return NULL;
	answer = image_ask(symbols, image, JOB_RULE, position);
	for_each_fact(fact, &answer) {
		const struct unwind_rule *made = (const void *)fact_text(fact);

		if (fact->kind == FACT_RULE && made->count <= UNWIND_MAX_OPS &&
		    unwind_rule_size(made) <= fact->size)
			rule = table_intern(&symbols->rules, &symbols->pool, made, unwind_rule_size(made));
	}
	free(answer.data);
	if (rule)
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
