/* SPDX-License-Identifier: GPL-2.0-only */
/* Compression. In a thin build both constructors fail, with error_text(). */
#ifndef FORMAT_ZSTD_H
#define FORMAT_ZSTD_H

#include <stdbool.h>
#include <stddef.h>

struct zstd;

/* Bytes still to be taken, or room still to be filled. */
struct zstd_span {
	char *data;
	size_t size;
};

struct zstd *zstd_compressor(int level);
struct zstd *zstd_decompressor(void);
void zstd_free(struct zstd *zstd);

/*
 * Both advance @in and @out, and return a negative errno on failure. Compressing
 * returns 1 until all of @in can be read from the output, which with @end is a
 * whole frame.
 */
int zstd_compress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out, bool end);
int zstd_decompress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out);

#endif
