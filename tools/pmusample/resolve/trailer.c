// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "resolve/trailer.h"
#include "symbols/cgroup.h"

struct part {
	const void *data;
	size_t size;
};

static struct part string(const char *text)
{
	return (struct part){ text ?: "", text ? strnlen(text, MAX_NAME) : 0 };
}

/* A NUL follows each of @parts. */
static void put(struct symbols *symbols, unsigned int type, struct pmusample_record *record,
		size_t size, const struct part *parts, size_t count)
{
	size_t length = size;

	if (!symbols->trailer)
		return;
	for (size_t i = 0; i < count; i++)
		length += parts[i].size + 1;
	*record = (struct pmusample_record){ (length + 7) & ~7, type };
	fwrite(record, 1, size, symbols->trailer);
	for (size_t i = 0; i < count; i++) {
		fwrite(parts[i].data, 1, parts[i].size, symbols->trailer);
		putc(0, symbols->trailer);
	}
	for (; length < record->length; length++)
		putc(0, symbols->trailer);
}

void store_file(struct symbols *symbols, struct image *image, const char *problem)
{
	struct trailer_file file = { {}, image->identity, image->build_id.size };
	const struct part strings[] = { string(image->file.known ? image->file.path : ""),
					string(problem) };

	memcpy(file.build_id, image->build_id.bytes, sizeof(file.build_id));
	image->number = symbols->saved_files++;
	put(symbols, TRAILER_FILE, &file.record, sizeof(file), strings, ARRAY_SIZE(strings));
}

void store_symbol(struct symbols *symbols, const struct image *image, const struct range *symbol)
{
	struct trailer_symbol entry = { {}, symbol->start, symbol->end, image->number };
	const struct part strings[] = { string(symbol->name), string(symbol->module) };

	put(symbols, TRAILER_SYMBOL, &entry.record, sizeof(entry), strings, ARRAY_SIZE(strings));
}

void store_line(struct symbols *symbols, const struct image *image, uint64_t position,
		const struct source_line *line)
{
	struct trailer_line entry = { {}, position, image->number, line->line };
	const struct part strings[] = { string(line->name), string(line->source) };

	put(symbols, TRAILER_LINE, &entry.record, sizeof(entry), strings, ARRAY_SIZE(strings));
}

void store_rule(struct symbols *symbols, const struct image *image, uint64_t position,
		const struct unwind_rule *rule)
{
	struct trailer_site site = { {}, position, image->number };
	size_t count = symbols->saved_rules.count;
	uint32_t *number = table_obtain(&symbols->saved_rules, &symbols->pool, &rule, sizeof(void *),
					sizeof(*number));

	if (symbols->saved_rules.count > count) {
		struct trailer_rule start;

		*number = count;
		put(symbols, TRAILER_RULE, &start.record, sizeof(start),
		    &(struct part){ rule, unwind_rule_size(rule) }, 1);
	}
	site.rule = *number;
	put(symbols, TRAILER_SITE, &site.record, sizeof(site), NULL, 0);
}

void store_cgroup(struct symbols *symbols, uint64_t id, const char *path)
{
	struct trailer_cgroup cgroup = { .id = id };
	const struct part text = string(path);

	put(symbols, TRAILER_CGROUP, &cgroup.record, sizeof(cgroup), &text, 1);
}

void store_end(struct symbols *symbols)
{
	struct pmusample_record end;

	put(symbols, TRAILER_END, &end, sizeof(end), NULL, 0);
}

static void number(struct stored *stored, void *item)
{
	stored->items = array_extend(stored->items, stored->count, sizeof(item));
	stored->items[stored->count++] = item;
}

static void *numbered(const struct stored *stored, uint32_t index)
{
	return index < stored->count ? stored->items[index] : NULL;
}

static const char *second_string(const char *first)
{
	return first + strlen(first) + 1;
}

static const char *keep(struct symbols *symbols, const char *text)
{
	return *text ? symbols_string(symbols, text, MAX_NAME) : NULL;
}

static bool load_file(struct symbols *symbols, const struct trailer_file *file)
{
	struct build_id build_id = { file->build_id_size };
	const char *path = (const char *)(file + 1);
	struct image *image = symbols->kernel;

	if (build_id.size > sizeof(build_id.bytes) || file->identity.kind >= TRAILER_KINDS)
		return false;
	memcpy(build_id.bytes, file->build_id, build_id.size);
	if (file->identity.kind != TRAILER_KERNEL)
		image = symbols_image(symbols, &file->identity, &build_id, path);
	image->stored = true;
	image->stored_problem = keep(symbols, second_string(path));
	number(&symbols->trailer_files, image);
	return true;
}

static bool load_symbol(struct symbols *symbols, const struct trailer_symbol *symbol)
{
	struct image *image = numbered(&symbols->trailer_files, symbol->file);
	const char *name = (const char *)(symbol + 1);

	if (image)
		ranges_add(&image->stored_symbols, &(struct range){
			symbol->start, symbol->end, keep(symbols, name),
			keep(symbols, second_string(name)) });
	return image;
}

static bool load_line(struct symbols *symbols, const struct trailer_line *line)
{
	const struct image *image = numbered(&symbols->trailer_files, line->file);
	const char *name = (const char *)(line + 1);

	if (image)
		symbols_add_line(symbols, image, line->position,
				 &(struct source_line){ name, second_string(name), line->line });
	return image;
}

static bool load_site(struct symbols *symbols, const struct trailer_site *site)
{
	const struct image *image = numbered(&symbols->trailer_files, site->file);
	const struct unwind_rule *rule = numbered(&symbols->trailer_rules, site->rule);

	if (image && rule)
		symbols_add_rule(symbols, image, site->position, rule);
	return image && rule;
}

bool store_load(struct symbols *symbols, const struct pmusample_record *record)
{
	const struct trailer_cgroup *cgroup = (const void *)record;
	const struct unwind_rule *rule = (const void *)(record + 1);

	switch (record->type) {
	case TRAILER_FILE:
		return load_file(symbols, (const void *)record);
	case TRAILER_SYMBOL:
		return load_symbol(symbols, (const void *)record);
	case TRAILER_LINE:
		return load_line(symbols, (const void *)record);
	case TRAILER_SITE:
		return load_site(symbols, (const void *)record);
	case TRAILER_RULE:
		number(&symbols->trailer_rules,
		       pool_copy(&symbols->pool, rule, unwind_rule_size(rule)));
		break;
	case TRAILER_CGROUP:
		cgroup_add(symbols, cgroup->id, (const char *)(cgroup + 1));
		break;
	}
	return true;
}
