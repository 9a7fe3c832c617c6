/* SPDX-License-Identifier: GPL-2.0-only */
/* Compression. In a thin build both constructors fail, with error_text(). */
#ifndef FORMAT_ZSTD_H
#define FORMAT_ZSTD_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

struct zstd;

/* As input, the bytes not yet consumed. As output, the room not yet filled. */
struct zstd_span {
	char *data;
	size_t size;
};

#ifndef THIN

struct zstd *zstd_compressor(int level);
struct zstd *zstd_decompressor(void);
void zstd_free(struct zstd *zstd);

/*
 * Both advance @in and @out, and return a negative errno on failure. zstd_compress()
 * returns 1 if it must be called again to flush all of @in. With @end it also ends the
 * frame.
 */
int zstd_compress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out, bool end);
int zstd_decompress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out);

#else /* THIN */

static inline struct zstd *zstd_compressor(int level)
{
	error_format("this thin build cannot compress (use -o - | zstd)");
	return NULL;
}

static inline struct zstd *zstd_decompressor(void)
{
	error_format("it is compressed, which this thin build cannot undo (use zstd -dc)");
	return NULL;
}

static inline void zstd_free(struct zstd *zstd)
{
}

static inline int zstd_compress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out,
				bool end)
{
	return -ENOTSUP;
}

static inline int zstd_decompress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out)
{
	return -ENOTSUP;
}

#endif /* THIN */

#endif
