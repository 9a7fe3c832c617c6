// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "format/zstd.h"
#include "util/error.h"

struct zstd *zstd_compressor(int level)
{
	error_format("this thin build cannot compress (use -o - | zstd)");
	return NULL;
}

struct zstd *zstd_decompressor(void)
{
	error_format("it is compressed, which this thin build cannot undo (use zstd -dc)");
	return NULL;
}

void zstd_free(struct zstd *zstd)
{
}

int zstd_compress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out, bool end)
{
	return -ENOTSUP;
}

int zstd_decompress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out)
{
	return -ENOTSUP;
}
