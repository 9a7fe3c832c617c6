// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "resolve/trailer.h"
#include "symbols/cgroup.h"
#include "symbols/notes.h"

static void append(struct numbered *list, void *item)
{
	list->items = array_extend(list->items, list->count, sizeof(item));
	list->items[list->count++] = item;
}

static void *item_at(const struct numbered *list, uint32_t index)
{
	return index < list->count ? list->items[index] : NULL;
}

static const char *second_string(const char *first)
{
	return first + strlen(first) + 1;
}

static const char *keep(struct symbols *symbols, const char *text)
{
	return *text ? symbols_string(symbols, text, MAX_NAME) : NULL;
}

static bool load_file(struct trailer_loader *loader, const struct trailer_file *file)
{
	struct build_id build_id = { file->build_id_size };
	struct symbols *symbols = loader->symbols;
	const char *path = (const char *)(file + 1);
	struct image *image = symbols->kernel;

	if (build_id.size > sizeof(build_id.bytes) || file->identity.kind >= TRAILER_KINDS)
		return false;
	memcpy(build_id.bytes, file->build_id, build_id.size);
	if (file->identity.kind != TRAILER_KERNEL)
		image = symbols_stored_image(symbols, &file->identity, &build_id, path);
	image->stored = true;
	image->flags = file->record.flags;
	image->stored_problem = keep(symbols, second_string(path));
	append(&loader->files, image);
	return true;
}

static bool load_symbol(struct trailer_loader *loader, const struct trailer_symbol *symbol)
{
	struct image *image = item_at(&loader->files, symbol->file);
	const char *name = (const char *)(symbol + 1);

	if (image)
		ranges_add(&image->stored_symbols, &(struct range){
			symbol->start, symbol->end, keep(loader->symbols, name),
			keep(loader->symbols, second_string(name)), symbol->record.flags });
	return image;
}

static bool load_function(struct trailer_loader *loader, const struct trailer_function *function)
{
	struct image *image = item_at(&loader->files, function->file);

	if (image)
		ranges_add(&image->stored_bounds, &(struct range){ function->start, function->end,
								   .value = function->address });
	return image;
}

static bool load_code(struct trailer_loader *loader, const struct trailer_code *code)
{
	struct image *image = item_at(&loader->files, code->file);

	if (image)
		timed_add(&image->stored_code, &(struct timed_symbol){
			code->start, code->end, { code->after, code->by, code->from, code->until },
			symbols_string(loader->symbols, (const char *)(code + 1), MAX_NAME),
			.order = code->order });
	return image;
}

static bool load_line(struct trailer_loader *loader, const struct trailer_line *line)
{
	const struct image *image = item_at(&loader->files, line->file);
	const char *name = (const char *)(line + 1);

	if (image)
		symbols_add_line(loader->symbols, image, line->position,
				 &(struct source_line){ name, second_string(name), line->line });
	return image;
}

static bool load_unwind(struct trailer_loader *loader, const struct trailer_unwind *unwind)
{
	const struct image *image = item_at(&loader->files, unwind->file);
	const struct unwind_rule *rule = item_at(&loader->rules, unwind->rule);

	if (image && rule)
		symbols_add_rule(loader->symbols, image, unwind->position, rule);
	return image && rule;
}

bool trailer_load(struct trailer_loader *loader, const struct pmusample_record *record)
{
	const struct trailer_cgroup *cgroup = (const void *)record;
	const struct unwind_rule *rule = (const void *)(record + 1);

	switch (record->type) {
	case TRAILER_FILE:
		return load_file(loader, (const void *)record);
	case TRAILER_SYMBOL:
		return load_symbol(loader, (const void *)record);
	case TRAILER_FUNCTION:
		return load_function(loader, (const void *)record);
	case TRAILER_CODE:
		return load_code(loader, (const void *)record);
	case TRAILER_LINE:
		return load_line(loader, (const void *)record);
	case TRAILER_UNWIND:
		return load_unwind(loader, (const void *)record);
	case TRAILER_RULE:
		append(&loader->rules,
		       pool_copy(&loader->symbols->pool, rule, unwind_rule_size(rule)));
		break;
	case TRAILER_NOTE:
		note_add(loader->symbols, (const char *)(record + 1),
			 second_string((const char *)(record + 1)));
		break;
	case TRAILER_CGROUP:
		cgroup_add(loader->symbols, cgroup->id, (const char *)(cgroup + 1));
		break;
	}
	return true;
}

void trailer_loader_free(struct trailer_loader *loader)
{
	free(loader->files.items);
	free(loader->rules.items);
}
