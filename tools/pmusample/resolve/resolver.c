// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "resolve/resolver.h"
#include "symbols/interpreted.h"
#include "symbols/kallsyms.h"
#include "symbols/load.h"

/* An UNMAP that spans more extents than this is applied without looking at them all. */
#define MAX_INSPECTED 8

/* The owner of an extent that has been unmapped. Generated code has none. */
static char unmapped;

void resolver_init(struct resolver *resolver, const struct trace_options *options)
{
	*resolver = (struct resolver){ .symbols.setup.options = *options, .kernel_version = 1ULL << 62 };
	resolver->cache = must(calloc(1 << RESOLVER_CACHE_BITS, sizeof(*resolver->cache)));
}

void resolver_free(struct resolver *resolver)
{
	symbols_free(&resolver->symbols);
	model_free(&resolver->now.model);
	model_free(&resolver->ahead.model);
	timed_free(&resolver->kernel_events);
	free(resolver->cache);
}

static const char *map_path(const struct pmusample_map_record *map)
{
	return (const char *)map + map->path_offset;
}

static const char *keep(struct resolver *resolver, const void *record, uint32_t offset)
{
	return symbols_string(&resolver->symbols, record + offset, MAX_NAME);
}

static void add_kernel_event(struct resolver *resolver, struct timeline *timeline,
			     struct timed_symbol event)
{
	event.order = timeline->kernel_events++;
	event.losses = timeline->losses;
	if (event.order == resolver->kernel_events.count)
		timed_add(&resolver->kernel_events, &event);
}

/* Returns whether the kernel's code may have changed. */
static bool follow(struct resolver *resolver, struct timeline *timeline,
		   const struct pmusample_record *record)
{
	const struct pmusample_symbol_record *symbol = (const void *)record;
	const struct pmusample_map_record *map = (const void *)record;

	switch (record->type) {
	case PMUSAMPLE_RECORD_THREAD ... PMUSAMPLE_RECORD_EXIT:
		model_apply(&timeline->model, (const void *)record);
		return false;
	case PMUSAMPLE_RECORD_LIFECYCLE_LOST:
		model_forget(&timeline->model, record->time);
		timeline->losses++;
		return true;
	case PMUSAMPLE_RECORD_MAP:
		if (record->flags & PMUSAMPLE_MAP_MODULE)
			add_kernel_event(resolver, timeline, (struct timed_symbol){
				map->start, map->start + map->size,
				.module = keep(resolver, map, map->path_offset) });
		return record->flags & PMUSAMPLE_MAP_MODULE;
	case PMUSAMPLE_RECORD_SYMBOL:
		add_kernel_event(resolver, timeline, (struct timed_symbol){
			symbol->start, symbol->start + symbol->size,
			.name = keep(resolver, symbol, symbol->name_offset),
			.module = keep(resolver, symbol, symbol->module_offset),
			.gone = record->flags & PMUSAMPLE_SYMBOL_GONE });
		return true;
	}
	return false;
}

void resolver_look_ahead(struct resolver *resolver, const struct pmusample_record *record)
{
	const struct pmusample_map_record *map = (const void *)record;

	if (record->type == PMUSAMPLE_RECORD_SYMBOL || record->type == PMUSAMPLE_RECORD_LIFECYCLE_LOST)
		image_note_kernel_change(&resolver->symbols);
	if (!follow(resolver, &resolver->ahead, record) && record->type == PMUSAMPLE_RECORD_MAP &&
	    !*map_path(map) && !(record->flags & PMUSAMPLE_MAP_FILE))
		model_map(&resolver->ahead.model, map->pid, record->time,
			  &(struct extent){})->jit.generates_code = true;
}

/* Files that only stand in for anonymous memory. */
static bool is_anonymous(const struct pmusample_map_record *map)
{
	static const char *const prefixes[] = { "/dev/zero", "/anon_hugepage", "/SYSV" };
	const char *path = map_path(map);

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return !(map->record.flags & PMUSAMPLE_MAP_FILE) ||
	       (!map->build_id_size && !(map->record.flags & PMUSAMPLE_MAP_PLAIN_ELF) &&
		!strncmp(path, "/memfd:", strlen("/memfd:")));
}

static const char *advice_for(const char *path)
{
	static const char node[] = "run node with --perf-basic-prof";
	static const char *const runtimes[][2] = {
		{ "node", node },
		{ "nodejs", node },
		{ "libnode", node },
		{ "libjvm", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
			    "or run 'jcmd PID Compiler.perfmap' while recording" },
		{ "libcoreclr", "run dotnet with DOTNET_PerfMapEnabled=1" },
		{ "beam", "run erl with +JPperf true" },
	};
	const char *name = strrchr(path, '/');
	size_t length = name ? strcspn(++name, ". ") : 0;

	for (size_t i = 0; length && i < ARRAY_SIZE(runtimes); i++)
		if (!strncmp(name, runtimes[i][0], length) && !runtimes[i][0][length])
			return runtimes[i][1];
	return NULL;
}

static void note_jit(struct resolver *resolver, struct jit_signs *jit,
		     const struct pmusample_map_record *map, const struct extent *extent)
{
	jit->generates_code |= !extent->owner;
	jit->advice = jit->advice ?: advice_for(map_path(map));
	if (is_jit_dump(map_path(map))) {
		jit->dump_path = keep(resolver, map, map->path_offset);
		jit->dump_inode = map->inode;
	}
}

static void add_map(struct resolver *resolver, const struct pmusample_map_record *map)
{
	struct extent extent = { map->start, map->start + map->size };
	struct trailer_identity identity;
	struct build_id build_id = {};

	if (!(map->record.flags & PMUSAMPLE_MAP_FILE) && !strcmp(map_path(map), "[vdso]")) {
		identity = (struct trailer_identity){
			.kind = map->start >> 32 ? TRAILER_VDSO : TRAILER_VDSO32 };
		extent.owner = symbols_image(&resolver->symbols, &identity, &build_id, "[vdso]");
		extent.bias = map->offset - map->start;
	} else if (!is_anonymous(map)) {
		identify_map(map, &identity, &build_id);
		extent.owner = symbols_image(&resolver->symbols, &identity, &build_id, map_path(map));
		extent.bias = map->offset - map->start;
	}
	note_jit(resolver, &model_map(&resolver->now.model, map->pid, map->record.time, &extent)->jit, map,
		 &extent);
}

/*
 * An unmap of anonymous memory is ignored: a JIT flips its pages all the time, and times its names
 * itself.
 */
static void remove_maps(struct resolver *resolver, const struct pmusample_unmap_record *unmap)
{
	const struct extent hole = { unmap->start, unmap->start + unmap->size, .owner = &unmapped };
	struct model *model = &resolver->now.model;
	const struct process_state *process = model_find_process(model, unmap->pid, NEVER - 1);
	uint64_t address = hole.start;

	for (int i = 0; process && hole.start < hole.end; i++) {
		const struct extent *extent = space_find_from(process->space, address);

		if (!extent || extent->start >= hole.end)
			return;
		if ((extent->owner && extent->owner != &unmapped) || i == MAX_INSPECTED) {
			model_map(model, unmap->pid, unmap->record.time, &hole);
			return;
		}
		address = extent->end;
	}
}

void resolver_advance(struct resolver *resolver, const struct pmusample_record *record)
{
	if (follow(resolver, &resolver->now, record)) {
		resolver->kernel_version++;
		if (resolver->symbols.live && record->type != PMUSAMPLE_RECORD_SYMBOL)
			kallsyms_refresh(&resolver->symbols);
	} else if (record->type == PMUSAMPLE_RECORD_MAP) {
		add_map(resolver, (const void *)record);
	} else if (record->type == PMUSAMPLE_RECORD_UNMAP) {
		remove_maps(resolver, (const void *)record);
	} else if (record->type == PMUSAMPLE_RECORD_CODE) {
		interpreted_add_code(&resolver->symbols, (const void *)record);
	}
}

/* /proc/kallsyms has only what is there now. @loaded is the last module loaded at @address, or NULL. */
static struct location *search_kallsyms(struct resolver *resolver, const struct timed_symbol *loaded,
					uint64_t address, bool returns)
{
	struct symbols *symbols = &resolver->symbols;
	struct location *unknown = symbols_unknown(symbols, true, loaded ? loaded->module : NULL);
	struct location *location = symbols_location(symbols, symbols->kernel, address, returns,
						     loaded ? loaded->order + 1 : 0);
	const struct trace_file *file = location->function->file;

	if (loaded && file != unknown->function->file)
		return unknown;
	/* Lifecycle records are lost later on, and one of them may be this module's load. */
	if (file != &symbols->kernel->file && resolver->now.losses < resolver->ahead.losses)
		return unknown;
	return location;
}

static struct location *search_kernel(struct resolver *resolver, uint64_t address, bool returns)
{
	const struct timed_symbol *last = NULL, *next = NULL;
	struct symbols *symbols = &resolver->symbols;

	for_each_timed(event, &resolver->kernel_events, address - returns) {
		if (event->order >= resolver->now.kernel_events)
			next = !next || event->order < next->order ? event : next;
		else
			last = !last || event->order > last->order ? event : last;
	}
	if (next && next->gone && next->losses == resolver->now.losses)
		return symbols_kernel_location(symbols, next, address, returns);
	if (last && last->name && !last->gone && last->losses == resolver->now.losses)
		return symbols_kernel_location(symbols, last, address, returns);
	if (!(address >> 63) || next || (last && last->name))
		return symbols_unknown(symbols, true, last && !last->gone ? last->module : NULL);
	return search_kallsyms(resolver, last, address, returns);
}

static struct image *jit_image(struct resolver *resolver, const struct process *process)
{
	const struct process *last = model_find_same(&resolver->ahead.model, process) ?: process;
	const struct trailer_identity identity = { .inode = process->public.pid,
						   .mtime = (int64_t)process->start_time,
						   .kind = TRAILER_JIT };
	struct image *image = symbols_image(&resolver->symbols, &identity, &(struct build_id){},
					    "[anon]");

	image->jit.facts = (struct job_jit){ process->public.ns_pid, last->exec_time ?: NEVER,
					     last == process ? NEVER : last->end_time,
					     process->jit.dump_inode, image->jit.facts.size };
	image->jit.dump_path = process->jit.dump_path;
	image->jit.advice = process->jit.advice;
	return image;
}

struct location *resolver_search(struct resolver *resolver, uint64_t address, bool kernel,
				 bool returns, uint64_t *until)
{
	const struct process_state *process = resolver->process;
	struct symbols *symbols = &resolver->symbols;
	const struct extent *extent;
	struct location *location;

	if (kernel)
		return search_kernel(resolver, address, returns);
	extent = process ? space_find(process->space, address - returns) : NULL;
	if (extent && extent->owner && extent->owner != &unmapped)
		return symbols_location(symbols, extent->owner, address + extent->bias, returns, 0);
	if (!process || !process->process->jit.generates_code)
		return symbols_unknown(symbols, false, NULL);

	/*
	 * mremap() can make a JIT's map longer with no record, so trust its list even outside known
	 * maps.
	 */
	location = symbols_jit_location(symbols, jit_image(resolver, process->process), address, returns,
					resolver->now.model.now, until);
	return (extent && !extent->owner) || location->function->name ?
	       location : symbols_unknown(symbols, false, NULL);
}
