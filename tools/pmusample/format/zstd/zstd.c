// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

#include "format/zstd.h"
#include "util/error.h"
#include "util/pool.h"

struct zstd {
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
};

struct zstd *zstd_compressor(int level)
{
	struct zstd *zstd = must(calloc(1, sizeof(*zstd)));

	zstd->compressor = must(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(zstd->compressor, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(zstd->compressor, ZSTD_c_checksumFlag, 1);
	return zstd;
}

struct zstd *zstd_decompressor(void)
{
	struct zstd *zstd = must(calloc(1, sizeof(*zstd)));

	zstd->decompressor = must(ZSTD_createDCtx());
	return zstd;
}

void zstd_free(struct zstd *zstd)
{
	if (!zstd)
		return;
	ZSTD_freeCCtx(zstd->compressor);
	ZSTD_freeDCtx(zstd->decompressor);
	free(zstd);
}

static void advance(struct zstd_span *span, size_t size)
{
	span->data += size;
	span->size -= size;
}

int zstd_compress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out, bool end)
{
	ZSTD_inBuffer from = { in->data, in->size };
	ZSTD_outBuffer to = { out->data, out->size };
	size_t result = ZSTD_compressStream2(zstd->compressor, &to, &from,
					     end ? ZSTD_e_end : ZSTD_e_flush);

	if (ZSTD_isError(result))
		return error_set(EIO, "zstd: %s", ZSTD_getErrorName(result));
	advance(in, from.pos);
	advance(out, to.pos);
	return result || in->size;
}

int zstd_decompress(struct zstd *zstd, struct zstd_span *in, struct zstd_span *out)
{
	ZSTD_inBuffer from = { in->data, in->size };
	ZSTD_outBuffer to = { out->data, out->size };
	size_t result = ZSTD_decompressStream(zstd->decompressor, &to, &from);

	if (ZSTD_isError(result))
		return error_set(EBADMSG, "zstd: %s", ZSTD_getErrorName(result));
	advance(in, from.pos);
	advance(out, to.pos);
	return 0;
}
