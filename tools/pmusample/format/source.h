/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a trace, uncompressed, from a file, a pipe or the device. */
#ifndef FORMAT_SOURCE_H
#define FORMAT_SOURCE_H

#include <stdint.h>
#include <sys/types.h>

#include "format/zstd.h"

enum source_kind {
	SOURCE_FILE,
	SOURCE_PIPE,	/* until it is rewound, what is read is copied to a file */
	SOURCE_LIVE,
};

struct source {
	int fd;
	enum source_kind kind;
	bool blocking;
	int copy;		/* of a pipe, or -1 */
	bool rewound;
	uint64_t start, position, size;	/* in the file or the copy */
	bool sniffed;
	struct zstd *zstd;
	char *buffer;
	struct zstd_span pending;	/* in @buffer */
};

/* Errors have an error_text() that does not name the input. */
int source_open(struct source *source, int fd);
void source_close(struct source *source);

/* As read(2), with a negative errno. -EAGAIN if the device or a rewound pipe has no data yet. */
ssize_t source_read(struct source *source, void *data, size_t size);

/* Go back to the start. A pipe can do that once, and SOURCE_LIVE never. */
void source_rewind(struct source *source);

#endif
