// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/decoder.h"
#include "record/writer.h"
#include "resolve/reader.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/io.h"

#define COMPRESSED_SIZE	(128 << 10)
#define SLOW_PULL	(10 * NSEC_PER_MSEC)

struct trace_writer {
	struct trace_writer_options options;
	char *name;
	int fd;
	int readable;		/* the file itself, or a copy of what went to @fd */
	bool copying;
	int copy_error;
	bool no_pulls;
	off_t start;		/* of the trace in @readable */
	unsigned long long size;
	struct zstd *zstd;
	char *compressed;
};

static int open_readable(struct trace_writer *writer)
{
	struct stat status;

	if (!fstat(writer->fd, &status) && S_ISREG(status.st_mode))
		writer->readable = reopen(writer->fd);
	if (writer->readable >= 0) {
		writer->start = fcntl(writer->fd, F_GETFL) & O_APPEND ? status.st_size :
									lseek(writer->fd, 0, SEEK_CUR);
		return 0;
	}
	writer->copying = true;
	writer->readable = open_scratch_file();
	return writer->readable < 0 ? writer->readable : 0;
}

int trace_writer_open(struct trace_writer **result, int fd, const char *name,
		      const struct trace_writer_options *options)
{
	struct trace_writer *writer = must(calloc(1, sizeof(*writer)));
	int err;

	*writer = (struct trace_writer){ *options, must(strdup(name)), fd, -1 };
	err = open_readable(writer);
	if (!err && options->zstd_level) {
		writer->compressed = must(malloc(COMPRESSED_SIZE));
		writer->zstd = zstd_compressor(options->zstd_level);
		err = writer->zstd ? 0 : -ENOTSUP;
	}
	if (err)
		trace_writer_free(writer);
	else
		*result = writer;
	return err;
}

void trace_writer_free(struct trace_writer *writer)
{
	if (!writer)
		return;
	if (writer->readable >= 0)
		close(writer->readable);
	zstd_free(writer->zstd);
	free(writer->compressed);
	free(writer->name);
	free(writer);
}

/* A failure of the copy must not stop the recording, so it is reported at the end. */
static int put(struct trace_writer *writer, const void *data, size_t size)
{
	int err = write_all(writer->fd, data, size, &writer->size);

	if (err)
		return error_set(-err, "%s: %s", writer->name, strerror(-err));
	if (writer->copying && !writer->copy_error)
		writer->copy_error = write_all(writer->readable, data, size, NULL);
	return 0;
}

static int emit(struct trace_writer *writer, const void *data, size_t size, bool end)
{
	struct zstd_span in = { (char *)data, size };
	int more, err;

	if (!writer->zstd)
		return put(writer, data, size);
	do {
		struct zstd_span out = { writer->compressed, COMPRESSED_SIZE };

		more = zstd_compress(writer->zstd, &in, &out, end);
		err = more < 0 ? more : put(writer, writer->compressed, COMPRESSED_SIZE - out.size);
	} while (more && !err);
	return err;
}

int trace_writer_write(struct trace_writer *writer, const void *data, size_t size)
{
	return emit(writer, data, size, false);
}

int trace_writer_pull(struct trace_writer *writer, int device, size_t size)
{
	struct pmusample_save save = { writer->start + writer->size, writer->fd, size };
	uint64_t begin = monotonic_now();
	int written;

	if (writer->zstd || writer->copying || writer->no_pulls)
		return -ENOTSUP;
	written = ioctl(device, PMUSAMPLE_IOC_SAVE, &save);
	if (written < 0 && errno == EINVAL) {
		writer->no_pulls = true;
		return -ENOTSUP;
	}
	if (written <= 0)
		return written ? -errno : 0;
	/* A read frees the ring before the write, so it leaves more room while a disk stalls. */
	writer->no_pulls = monotonic_now() - begin > SLOW_PULL;
	writer->size += written;
	lseek(writer->fd, (off_t)save.offset + written, SEEK_SET);
	return written;
}

uint64_t trace_writer_size(const struct trace_writer *writer)
{
	return writer->size;
}

static int count(struct trace_writer *writer, struct trace_books *books)
{
	const struct pmusample_record *record;
	struct source source;
	struct decoder decoder = { &source };
	int result = source_open(&source, writer->readable);

	if (!result)
		while ((result = decoder_next(&decoder, &record)) > 0)
			;
	*books = *counted_books_sum(&decoder.books);
	decoder_free(&decoder);
	source_close(&source);
	return result ? error_set(-result, "%s: %s", writer->name, error_text()) : 0;
}

static int append_names(struct trace_writer *writer, struct trace_books *books)
{
	const struct trace_options options = { .lines = writer->options.lines,
					       .spool = writer->options.spool,
					       .recording = true,
					       .in_series = writer->options.in_series,
					       .warn = writer->options.warn };
	struct trace_reader *reader;
	char *trailer;
	size_t size;
	FILE *stream;
	int err = trace_reader_open_fd(&reader, writer->readable, writer->name, &options);

	if (err)
		return err;
	stream = must(open_memstream(&trailer, &size));
	err = trace_reader_collect(reader, stream);
	*books = *trace_reader_books(reader);
	trace_reader_prune_spool(reader);
	trace_reader_close(reader);
	if (fclose(stream))
		err = error_set(ENOMEM, "%s: no memory for its names", writer->name);
	writer->copying = false;
	if (!err && books->complete)
		err = emit(writer, trailer, size, true);
	free(trailer);
	return err;
}

int trace_writer_finish(struct trace_writer *writer, struct trace_books *books)
{
	int flushed = emit(writer, "", 0, true), err;

	*books = (struct trace_books){};
	lseek(writer->readable, writer->start, SEEK_SET);
	err = flushed || writer->options.raw ? count(writer, books) : append_names(writer, books);
	if (flushed)
		return error_set(-flushed, "%s: %s", writer->name, strerror(-flushed));
	if (writer->copy_error)
		return error_set(-writer->copy_error,
				 "%s has every sample but no names: its temporary copy failed: %s (set TMPDIR)",
				 writer->name, strerror(-writer->copy_error));
	/* A stream that ended before its header is merely incomplete. */
	return err == -ENODATA ? 0 : err;
}
