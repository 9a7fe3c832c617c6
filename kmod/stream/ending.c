// SPDX-License-Identifier: GPL-2.0-only
/* Writes a stream's last records. Context: under the run's lock, if it has a run. */

#include "stream/dump.h"
#include "stream/ending.h"

/* The site's own counts, as of the stream's end. False if it came later. */
static bool read_books(const struct pms_stream *stream, const struct pms_site *site,
		       unsigned int index, struct pmusample_books *books)
{
	if (stream->dump)
		*books = stream->dump->books[index];
	else
		pms_site_read_books(site, books);
	return books->trigger;
}

/* Tell of what no later sample brought a note of. */
static void *put_untold(void *at, struct pms_stream *stream, u64 time)
{
	struct pmusample_books books;
	const struct pms_site *site;
	unsigned int i, reason;

	pms_for_each_site(site, i, stream->run) {
		if (!read_books(stream, site, i, &books))
			continue;
		for (reason = 0; reason < PMS_LOST_REASONS; reason++) {
			struct pmusample_lost_record *lost = at;
			u64 since = READ_ONCE(site->lost_since[reason]);

			pms_books_lost_record(lost, site->cpu, site->trigger_id, reason,
					      books.lost[reason], time);
			lost->since = min(since, time);
			at += pms_tally_lost(&stream->tallies[i], lost);
		}
		pms_books_throttle_record(at, site, books.throttle_episodes,
					  books.throttle_duration, time);
		at += pms_tally_throttle(&stream->tallies[i], at);
	}
	return at;
}

static void *put_untold_lifecycle(void *at, struct pms_stream *stream, u64 time)
{
	struct pmusample_lifecycle_lost_record *record = at;
	struct pms_run *run = stream->run;
	u64 count = atomic64_read(&run->lifecycle_lost) - run->lifecycle_told;

	if (!count)
		return at;
	*record = (struct pmusample_lifecycle_lost_record) {
		.record = { sizeof(*record), PMUSAMPLE_RECORD_LIFECYCLE_LOST, 0, time },
		.count = count,
	};
	run->lifecycle_told += count;
	stream->lifecycle_lost += count;
	return record + 1;
}

static u64 tally_settled(const struct pms_tally *tally)
{
	u64 sum = tally->delivered + tally->orphans;
	unsigned int i;

	for (i = 0; i < PMS_FILTERED_REASONS; i++)
		sum += tally->filtered[i];
	for (i = 0; i < PMS_LOST_REASONS; i++)
		sum += tally->lost[i];
	return sum;
}

/*
 * Narrow a site's own counts to what this stream has carried. When the run is
 * over, fired stays the handler's own count, so the books can be checked.
 */
static void narrow(struct pmusample_books *books, struct pms_tally *tally,
		   const struct pms_tally *earlier, bool running)
{
	unsigned int i;

	books->delivered = tally->delivered - earlier->delivered;
	for (i = 0; i < PMS_FILTERED_REASONS; i++) {
		tally->filtered[i] = books->filtered[i];
		books->filtered[i] -= earlier->filtered[i];
	}
	for (i = 0; i < PMS_LOST_REASONS; i++)
		books->lost[i] = tally->lost[i] - earlier->lost[i];
	books->lost[PMUSAMPLE_LOST_GONE] += tally->orphans - earlier->orphans;
	books->throttle_episodes = tally->throttle_episodes - earlier->throttle_episodes;
	books->throttle_duration = tally->throttle_duration - earlier->throttle_duration;
	/* Only a stop, or a request for the books, reads the counter. */
	if (running) {
		books->flags &= ~PMUSAMPLE_BOOKS_HAS_EVENTS;
		books->events = 0;
	}
	books->fired = running ? pms_books_settled(books) : books->fired - tally_settled(earlier);
}

static void *put_summary(void *at, struct pms_stream *stream, u64 time, bool running)
{
	struct pmusample_summary_record *summary = at;
	struct pmusample_books *first = at + sizeof(*summary), *books = first;
	const struct pms_site *site;
	unsigned int i;

	if (stream->run)
		pms_for_each_site(site, i, stream->run)
			if (read_books(stream, site, i, books))
				narrow(books++, &stream->tallies[i], &stream->earlier[i], running);

	*summary = (struct pmusample_summary_record) {
		.record = { (void *)books - at, PMUSAMPLE_RECORD_SUMMARY,
			    running ? PMUSAMPLE_SUMMARY_RUNNING : 0, time },
		.begin = stream->begin,
		.lifecycle_lost = stream->lifecycle_lost,
		.books_offset = sizeof(*summary),
		.books_size = sizeof(*books),
		.books_count = books - first,
	};
	return books;
}

/* End a stream that has no more events. After a failure it is as it was. */
int pms_ending_write(struct pms_stream *stream)
{
	struct pms_run *run = stream->run;
	size_t sites = run ? num_possible_cpus() * run->nr_sites : 0;
	bool rotated = stream->end != U64_MAX;
	bool running = rotated || (stream->dump && stream->dump->running);
	u64 time = stream->time;
	void *at;

	at = pms_stream_alloc_block(stream, sizeof(struct pmusample_lifecycle_lost_record) +
				    PMS_LATE_MODULES_SIZE + sizeof(struct pmusample_summary_record) +
				    sites * (PMS_NOTES_SIZE + sizeof(struct pmusample_books)));
	if (!at)
		return -ENOMEM;

	if (rotated) {
		time = stream->end;
	} else if (run) {
		time = max(time, running ? stream->merge->horizon : run->stop_time);
		at = put_untold(at, stream, time);
		if (!stream->dump)
			at = put_untold_lifecycle(at, stream, time);
		if (!running)
			WRITE_ONCE(run->drained, true);
	}
	if (run)
		at = pms_modules_put_late(at, stream, time);
	pms_stream_serve_block(stream, put_summary(at, stream, time, running));
	stream->time = time;
	stream->goes_on = rotated;
	stream->phase = PMS_STREAM_ENDED;
	return 0;
}
