// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <string.h>

#include "symbols/job.h"

#define DELETED " (deleted)"

void identify_map(const struct pmusample_map_record *map, struct trailer_identity *identity,
		  struct build_id *build_id)
{
	*identity = (struct trailer_identity){ map->device, map->inode, map->file_size, map->mtime };
	*build_id = (struct build_id){ map->build_id_size };
	memcpy(build_id->bytes, map->build_id, build_id->size);
	if (!build_id->size && !(map->record.flags & PMUSAMPLE_MAP_PLAIN_ELF))
		identity->page = map->offset / TRAILER_PAGE_SIZE;
}

bool is_jit_dump(const char *path)
{
	const char *name = strrchr(path, '/');

	return name && name[1] == 'j' && !fnmatch("/jit-[0-9]*.dump", name, 0);
}

size_t undeleted_length(const char *path)
{
	size_t length = strnlen(path, MAX_NAME), suffix = strlen(DELETED);

	return length > suffix && !strcmp(path + length - suffix, DELETED) ? length - suffix : length;
}

void job_set_path(struct job *job, const char *path)
{
	*(char *)mempcpy(job->path, path, undeleted_length(path)) = 0;
}

void fact_put(FILE *out, struct fact fact, const void *bytes, size_t size, const char *text)
{
	static const char zeros[8];
	size_t length = text ? strnlen(text, MAX_NAME) : 0;

	fact.size = (size + length + 8) & ~7;
	fwrite_unlocked(&fact, sizeof(fact), 1, out);
	if (size)
		fwrite_unlocked(bytes, 1, size, out);
	if (length)
		fwrite_unlocked(text, 1, length, out);
	fwrite_unlocked(zeros, 1, fact.size - size - length, out);
}

void fact_put_error(FILE *out, int err)
{
	if (err)
		fact_put(out, (struct fact){ FACT_ERROR, .number = -err }, NULL, 0, error_text());
}

void fact_put_line(FILE *out, struct fact fact, const char *name, const char *source)
{
	if (!name || strnlen(name, MAX_NAME) == MAX_NAME)
		name = name ? strndupa(name, MAX_NAME) : "";
	fact_put(out, fact, name, strlen(name) + 1, source);
}

const struct fact *fact_next(const struct answer *answer, const struct fact *last)
{
	size_t at = last ? fact_text(last) + last->size - answer->data : 0;
	const struct fact *fact;

	if (answer->size - at < sizeof(*fact))
		return NULL;
	fact = (const void *)(answer->data + at);
	if (!fact->size || fact->size % 8 || fact->size > answer->size - at - sizeof(*fact) ||
	    fact_text(fact)[fact->size - 1])
		return NULL;
	return fact;
}

const char *fact_source(const struct fact *fact)
{
	size_t length = strlen(fact_text(fact));

	return fact_text(fact) + length + (length + 1 < fact->size);
}

bool fact_build_id(const struct fact *fact, struct build_id *id)
{
	if (fact->size < sizeof(*id))
		return false;
	memcpy(id, fact_text(fact), sizeof(*id));
	return id->size && id->size <= sizeof(id->bytes);
}

struct build_id_text format_build_id(const struct build_id *id)
{
	struct build_id_text result = {};

	for (size_t i = 0; i < id->size; i++)
		sprintf(result.text + 2 * i, "%02x", id->bytes[i]);
	return result;
}
