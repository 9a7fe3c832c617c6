// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "resolve/resolver.h"
#include "symbols/kallsyms.h"

void resolver_init(struct resolver *resolver, const struct trace_options *options)
{
	*resolver = (struct resolver){ .symbols.options = *options, .kernel_version = 1ULL << 62 };
	resolver->cache = must(calloc(1 << RESOLVER_CACHE_BITS, sizeof(*resolver->cache)));
}

void resolver_free(struct resolver *resolver)
{
	symbols_free(&resolver->symbols);
	model_free(&resolver->now.model);
	model_free(&resolver->ahead.model);
	free(resolver->cache);
}

static const char *map_path(const struct pmusample_map_record *map)
{
	return (const char *)map + map->path_offset;
}

static void add_module(struct resolver *resolver, struct timeline *timeline,
		       const struct pmusample_map_record *map)
{
	const struct extent extent = {
		map->start, map->start + map->size, ++timeline->module_count,
		(void *)symbols_string(&resolver->symbols, map_path(map), MAX_NAME) };

	if (map->size)
		timeline->modules = space_cover(timeline->modules, &extent, 0, &timeline->model.pool);
}

/* Returns whether the kernel's code may have changed. */
static bool follow(struct resolver *resolver, struct timeline *timeline,
		   const struct pmusample_record *record)
{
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
			add_module(resolver, timeline, (const void *)record);
		return record->flags & PMUSAMPLE_MAP_MODULE;
	}
	return false;
}

void resolver_look_ahead(struct resolver *resolver, const struct pmusample_record *record)
{
	follow(resolver, &resolver->ahead, record);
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
	       (!map->build_id_size && !strncmp(path, "/memfd:", strlen("/memfd:")));
}

static void add_map(struct resolver *resolver, const struct pmusample_map_record *map)
{
	struct trailer_identity identity = { map->device, map->inode, map->file_size, map->mtime };
	struct extent extent = { map->start, map->start + map->size };
	struct build_id build_id = {};

	if (!(map->record.flags & PMUSAMPLE_MAP_FILE) && !strcmp(map_path(map), "[vdso]")) {
		identity = (struct trailer_identity){
			.kind = map->start >> 32 ? TRAILER_VDSO : TRAILER_VDSO32 };
		extent.owner = symbols_image(&resolver->symbols, &identity, &build_id, "[vdso]");
		extent.bias = -map->start;
	} else if (!is_anonymous(map)) {
		build_id.size = map->build_id_size;
		memcpy(build_id.bytes, map->build_id, build_id.size);
		extent.owner = symbols_image(&resolver->symbols, &identity, &build_id, map_path(map));
		extent.bias = map->offset - map->start;
	}
	model_map(&resolver->now.model, map->pid, map->record.time, &extent);
}

void resolver_advance(struct resolver *resolver, const struct pmusample_record *record)
{
	if (follow(resolver, &resolver->now, record)) {
		resolver->kernel_version++;
		if (resolver->symbols.live)
			kallsyms_refresh(&resolver->symbols);
	} else if (record->type == PMUSAMPLE_RECORD_MAP) {
		add_map(resolver, (const void *)record);
	}
}

static struct location *search_kernel(struct resolver *resolver, uint64_t address, bool returns)
{
	const struct extent *loaded = space_find(resolver->now.modules, address - returns);
	const struct extent *last = space_find(resolver->ahead.modules, address - returns);
	struct symbols *symbols = &resolver->symbols;
	struct location *unknown = symbols_unknown(symbols, true, loaded ? loaded->owner : NULL);
	const struct trace_file *file;
	struct location *location;

	if (!(address >> 63) || (last && last->bias > resolver->now.module_count))
		return unknown;
	location = symbols_location(symbols, symbols->kernel, address, returns,
				    loaded ? loaded->bias : 0);
	file = location->function->file;
	if (loaded && file != unknown->function->file)
		return unknown;

	/* Lifecycle records are lost later on, and one of them may be this module's load. */
	if (file != &symbols->kernel->file && resolver->now.losses < resolver->ahead.losses)
		return unknown;
	return location;
}

static struct image *jit_image(struct resolver *resolver, const struct process *process)
{
	const struct process *ahead = model_find_same(&resolver->ahead.model, process);
	const struct trailer_identity identity = { .inode = process->public.pid,
						   .mtime = (int64_t)process->start_time,
						   .kind = TRAILER_JIT };
	struct image *image = symbols_image(&resolver->symbols, &identity, &(struct build_id){},
					    "[anon]");

	image->jit.ns_pid = process->public.ns_pid;
	image->jit.end_time = ahead ? ahead->end_time : MODEL_UNKNOWN;
	return image;
}

struct location *resolver_search(struct resolver *resolver, uint64_t address, bool kernel,
				 bool returns)
{
	const struct process_state *process = resolver->process;
	const struct extent *extent;

	if (kernel)
		return search_kernel(resolver, address, returns);
	extent = process ? space_find(process->space, address - returns) : NULL;
	if (!extent)
		return symbols_unknown(&resolver->symbols, false, NULL);
	return symbols_location(&resolver->symbols,
				extent->owner ?: jit_image(resolver, process->process),
				address + extent->bias, returns, 0);
}
