// SPDX-License-Identifier: GPL-2.0-only
/* The set of images, and the strings that their symbols share. */
#include <string.h>

#include "symbols/symbols.h"

const char *symbols_string(struct symbols *symbols, const char *string, size_t length)
{
	return table_intern(&symbols->strings, &symbols->pool, string,
			    strnlen(string, length < MAX_NAME ? length : MAX_NAME));
}

void image_set_build_id(struct image *image, const struct build_id *build_id)
{
	image->build_id = *build_id;
	for (size_t i = 0; i < build_id->size; i++)
		sprintf(image->file.build_id + 2 * i, "%02x", build_id->bytes[i]);
}

void symbols_init_file(struct symbols *symbols, struct trace_file *file, const char *path,
		       bool kernel)
{
	*file = (struct trace_file){ symbols->file_count++, *path ? path : TRACE_UNKNOWN, *path,
				     kernel };
}

static struct image *new_image(struct symbols *symbols, const struct trailer_identity *identity,
			       const char *path)
{
	struct image *image = pool_new(&symbols->pool, struct image);

	symbols_init_file(symbols, &image->file, path, identity->kind == TRAILER_KERNEL);
	image->identity = *identity;
	symbols->images = array_extend(symbols->images, symbols->image_count, sizeof(void *));
	symbols->images[symbols->image_count++] = image;
	return image;
}

/* A map can lack the build id that another map of the same file has. */
struct image *symbols_image(struct symbols *symbols, const struct trailer_identity *identity,
			    const struct build_id *build_id, const char *path)
{
	const char *name = symbols_string(symbols, path, MAX_NAME);
	const struct { struct trailer_identity identity; uint64_t path; } stat_key = {
		*identity, (uintptr_t)name };
	struct { struct build_id build_id; uint64_t path; } id_key = {
		{ build_id->size }, (uintptr_t)name };
	struct image **by_stat = table_obtain(&symbols->by_identity, &symbols->pool, &stat_key,
					      sizeof(stat_key), sizeof(void *));
	struct image **by_id;

	if (!build_id->size) {
		if (!*by_stat)
			*by_stat = new_image(symbols, identity, name);
		return *by_stat;
	}
	memcpy(id_key.build_id.bytes, build_id->bytes, build_id->size);
	by_id = table_obtain(&symbols->by_build_id, &symbols->pool, &id_key, sizeof(id_key),
			     sizeof(void *));
	if (!*by_id) {
		bool same = *by_stat && (!(*by_stat)->build_id.size ||
			!memcmp(&(*by_stat)->build_id, &id_key.build_id, sizeof(*build_id)));

		*by_id = same ? *by_stat : new_image(symbols, identity, name);
		image_set_build_id(*by_id, &id_key.build_id);
	}
	*by_stat = *by_id;
	return *by_id;
}
