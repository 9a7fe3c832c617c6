// SPDX-License-Identifier: GPL-2.0-only
/* The set of images, and the strings that their symbols share. */
#include <stdlib.h>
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
	memcpy(image->shown->build_id, format_build_id(build_id).text, sizeof(image->shown->build_id));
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
	image->shown = &image->file;
	image->identity = *identity;
	symbols->images = array_extend(symbols->images, symbols->image_count, sizeof(void *));
	symbols->images[symbols->image_count++] = image;
	return image;
}

void image_free(struct image *image)
{
	ranges_free(&image->stored_symbols);
	free(image->stored_overloads.sorted);
	ranges_free(&image->stored_bounds);
	timed_free(&image->stored_code);
	free(image->names.data);
	ranges_free(&image->symbols);
	ranges_free(&image->bounds);
	timed_free(&image->code);
}

/* With no padding, for use as a table's key. Each table sets only some of it. */
struct image_key {
	struct trailer_identity identity;
	struct build_id build_id;
	const char *path;
};

static struct image **slot(struct symbols *symbols, struct table *table, struct image_key key)
{
	return table_obtain(table, &symbols->pool, &key, sizeof(key), sizeof(void *));
}

static bool may_have(const struct image *image, const struct build_id *build_id)
{
	return image && (!image->build_id.size || !build_id->size ||
			 !memcmp(&image->build_id, build_id, sizeof(*build_id)));
}

/*
 * Find or make a file's image. A build id does not cover the symbols, so files that merely
 * share one are images of their own. Four slots can lead to an image:
 *
 * exact:	the same identity and path
 * same:	with a build id, the same but for the device; otherwise @exact
 * same_file:	the same but for the page, as for the libraries in one archive
 * alike:	the same build id and path; without a build id, @same_file
 *
 * A released recorder stores only one of several files that are alike, so that one stands in
 * for any that its trailer lacks.
 */
static struct image *obtain(struct symbols *symbols, const struct trailer_identity *identity,
			    const struct build_id *build_id, const char *path, bool stored)
{
	struct image_key key = { *identity, .path = symbols_string(symbols, path, MAX_NAME) };
	struct image **exact = slot(symbols, &symbols->by_identity, key), **same = exact;
	struct image **same_file, **alike;

	key.identity.page = 0;
	alike = same_file = slot(symbols, &symbols->alike, key);
	if (build_id->size) {
		/* Containers of one image see its files on different devices. */
		key.identity.device = 0;
		key.build_id = *build_id;
		same = slot(symbols, &symbols->by_build_id, key);
		alike = slot(symbols, &symbols->alike, (struct image_key){ {}, *build_id, key.path });
		/* A map can lack the build id that another map of the same file has. */
		if (!*same && may_have(*exact, build_id))
			*same = *exact;
	}
	if (!*same && !stored && *alike && (*alike)->stored)
		*same = *alike;
	if (!*same) {
		*same = new_image(symbols, identity, key.path);
		if (*alike || may_have(*same_file, build_id))
			(*same)->shown = (*alike ?: *same_file)->shown;
	}
	if (build_id->size && !(*same)->build_id.size)
		image_set_build_id(*same, build_id);
	*alike = *alike ?: *same;
	*same_file = *same_file ?: *same;
	*exact = *same;
	return *same;
}

struct image *symbols_image(struct symbols *symbols, const struct trailer_identity *identity,
			    const struct build_id *build_id, const char *path)
{
	return obtain(symbols, identity, build_id, path, false);
}

struct image *symbols_stored_image(struct symbols *symbols, const struct trailer_identity *identity,
				   const struct build_id *build_id, const char *path)
{
	return obtain(symbols, identity, build_id, path, true);
}
