/* SPDX-License-Identifier: GPL-2.0-only */
/* Splits a stream into records, checks them, and keeps its configuration and its books. */
#ifndef FORMAT_DECODER_H
#define FORMAT_DECODER_H

#include "format/books.h"
#include "format/config.h"
#include "format/layout.h"
#include "format/source.h"
#include "util/table.h"

/**
 * struct decoder - start it as all zero, with @source and perhaps @skim
 * @source: where the bytes come from
 * @skim: skip samples and keep no books, for a quick first pass
 * @config: as read so far
 * @books: likewise
 * @latest: the time of the last record, even of one that was skipped
 * @cut: at the end of the input, the bytes of a truncated last record
 * @swap: the stream is in the other byte order
 * @sample: after a SAMPLE or a WAKING, that record; after a REPEAT, the one that it repeats
 * @sections: those of @sample
 */
struct decoder {
	struct source *source;
	bool skim;
	struct trace_config config;
	struct counted_books books;
	uint64_t latest;
	size_t cut;
	bool swap;
	const struct pmusample_sample_record *sample;
	struct trace_sections sections;

	/* private: */
	char *buffer;
	size_t capacity, start, end;
	uint64_t offset;
	bool repeats[PMUSAMPLE_MAX_TRIGGERS + 1];	/* by id: it can have REPEAT records */
	struct table repeatable;
	struct last_sample *last_samples;
	struct pool pool;
};

/*
 * Returns 1 with a record of a known type, valid until the next call; 0 at the end
 * of the input; or a negative errno, with an error_text() that does not name the
 * input. While skimming, *@record is NULL for a record that was skipped.
 */
int decoder_next(struct decoder *decoder, const struct pmusample_record **record);
void decoder_free(struct decoder *decoder);

#endif
