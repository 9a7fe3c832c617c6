// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/source.h"
#include "util/error.h"
#include "util/io.h"
#include "util/pool.h"

#define BUFFER_SIZE	(128 << 10)
#define MAGIC_SIZE	4

int source_open(struct source *source, int fd)
{
	struct stat status;

	*source = (struct source){ .fd = fd, .copy = -1, .kind = SOURCE_LIVE };
	if (fstat(fd, &status))
		return error_set(errno, "%m");
	if (S_ISDIR(status.st_mode))
		return error_set(EISDIR, "it is a directory");
	source->blocking = !(fcntl(fd, F_GETFL) & O_NONBLOCK);
	if (S_ISREG(status.st_mode)) {
		source->kind = SOURCE_FILE;
		source->start = lseek(fd, 0, SEEK_CUR);
		source->position = source->start;
		source->size = status.st_size;
	} else if (!S_ISCHR(status.st_mode)) {
		source->kind = SOURCE_PIPE;
		source->copy = open_scratch_file();
		if (source->copy < 0)
			return source->copy;
	}
	source->buffer = must(malloc(BUFFER_SIZE));
	source->pending.data = source->buffer;
	return 0;
}

void source_close(struct source *source)
{
	if (source->copy >= 0)
		close(source->copy);
	zstd_free(source->zstd);
	free(source->buffer);
}

static ssize_t read_file(struct source *source, int fd, void *data, size_t size)
{
	ssize_t got = pread(fd, data, size, (off_t)source->position);

	if (got < 0)
		return error_set(errno, "%m");
	source->position += got;
	return got;
}

static ssize_t read_and_copy(struct source *source, void *data, size_t size)
{
	ssize_t got;
	int err;

	do {
		poll(&(struct pollfd){ source->fd, POLLIN }, 1, -1);
		got = read(source->fd, data, size);
	} while (got < 0 && (errno == EAGAIN || errno == EINTR));
	if (got < 0)
		return error_set(errno, "%m");
	err = write_all(source->copy, data, got, NULL);
	if (err)
		return error_set(-err, "cannot keep a temporary copy: %s (set TMPDIR)",
				 strerror(-err));
	source->size += got;
	return got;
}

static ssize_t read_raw(struct source *source, void *data, size_t size)
{
	ssize_t got;

	if (source->kind == SOURCE_FILE)
		return read_file(source, source->fd, data, size);
	if (source->kind == SOURCE_PIPE && !source->rewound)
		return read_and_copy(source, data, size);
	if (source->position < source->size)
		return read_file(source, source->copy, data, size);
	if (source->blocking && !poll(&(struct pollfd){ source->fd, POLLIN }, 1, 0))
		return -EAGAIN;
	got = read(source->fd, data, size);
	if (got < 0 && errno == EBUSY)
		return error_set(EBUSY, "the session has another reader");
	return got < 0 ? error_set(errno, "%m") : got;
}

/* The magic of a zstd frame, or of the skippable frame with which pzstd begins. */
static bool is_zstd(const char *start)
{
	return !memcmp(start, "\x28\xb5\x2f\xfd", MAGIC_SIZE) ||
	       ((*start & 0xf0) == 0x50 && !memcmp(start + 1, "\x2a\x4d\x18", MAGIC_SIZE - 1));
}

static int sniff(struct source *source)
{
	struct zstd_span *pending = &source->pending;

	while (pending->size < MAGIC_SIZE) {
		ssize_t got = read_raw(source, pending->data + pending->size,
				       BUFFER_SIZE - pending->size);

		if (got <= 0)
			return (int)got;
		pending->size += got;
	}
	if (is_zstd(pending->data)) {
		source->zstd = zstd_decompressor();
		if (!source->zstd)
			return -ENOTSUP;
	}
	source->sniffed = true;
	return 0;
}

static ssize_t read_compressed(struct source *source, void *data, size_t size)
{
	struct zstd_span out = { data, size };

	for (;;) {
		ssize_t got = zstd_decompress(source->zstd, &source->pending, &out);

		if (got < 0)
			return got;
		if (out.size < size)
			return (ssize_t)(size - out.size);
		if (source->pending.size)
			continue;
		got = read_raw(source, source->buffer, BUFFER_SIZE);
		if (got <= 0)
			return got;
		source->pending = (struct zstd_span){ source->buffer, got };
	}
}

ssize_t source_read(struct source *source, void *data, size_t size)
{
	struct zstd_span *pending = &source->pending;
	int err = source->sniffed ? 0 : sniff(source);

	if (err)
		return err;
	if (source->zstd)
		return read_compressed(source, data, size);
	if (!pending->size)
		return source->sniffed ? read_raw(source, data, size) : 0;
	if (size > pending->size)
		size = pending->size;
	memcpy(data, pending->data, size);
	pending->data += size;
	pending->size -= size;
	return (ssize_t)size;
}

void source_rewind(struct source *source)
{
	zstd_free(source->zstd);
	source->zstd = NULL;
	source->sniffed = false;
	source->pending = (struct zstd_span){ source->buffer };
	source->position = source->start;
	source->rewound = true;
}
