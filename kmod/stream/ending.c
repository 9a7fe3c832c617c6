// SPDX-License-Identifier: GPL-2.0-only
/* Writes a stream's last records. Context: under the rings' lock, if it has a run. */

#include "stream/dump.h"
#include "stream/ending.h"

/* The site's own counts, as of the stream's end. False if its CPU first came online after that. */
static bool read_books(const struct pms_stream *stream, const struct pms_site *site,
		       unsigned int index, struct pmusample_books *books)
{
	if (stream->dump)
		*books = stream->dump->books[index];
	else
		pms_site_read_books(site, books);
	return books->trigger;
}

/* Emit LOST and THROTTLE records for counts not yet reported. */
static void *put_unreported(void *at, struct pms_stream *stream, u64 time)
{
	struct pmusample_books books;
	const struct pms_site *site;
	unsigned int i, reason;

	pms_for_each_site(site, i, &stream->run->sites) {
		if (!read_books(stream, site, i, &books))
			continue;
		for (reason = 0; reason < PMS_LOST_REASONS; reason++) {
			struct pmusample_lost_record *lost = at;
			u64 since = READ_ONCE(site->lost_since[reason]);

			pms_books_lost_record(lost, site->cpu, site->trigger_id, reason,
					      books.lost[reason], time);
			lost->since = min(since, time);
			at += pms_reported_add_lost(&stream->reported[i], lost);
		}
		pms_books_throttle_record(at, site, books.throttle_episodes,
					  books.throttle_duration, time);
		at += pms_reported_add_throttle(&stream->reported[i], at);
	}
	return at;
}

static void *put_unreported_lifecycle(void *at, struct pms_stream *stream, u64 time)
{
	struct pmusample_lifecycle_lost_record *record = at;
	struct pms_lifecycle *lifecycle = &stream->run->names.lifecycle;
	u64 count = atomic64_read(&lifecycle->lost) - lifecycle->lost_in_streams;

	if (!count)
		return at;
	*record = (struct pmusample_lifecycle_lost_record) {
		.record = { sizeof(*record), PMUSAMPLE_RECORD_LIFECYCLE_LOST, 0, time },
		.count = count,
	};
	lifecycle->lost_in_streams += count;
	stream->lifecycle_lost += count;
	return record + 1;
}

static u64 reported_settled(const struct pms_reported *reported)
{
	u64 sum = reported->delivered + reported->orphans;
	unsigned int i;

	for (i = 0; i < PMS_FILTERED_REASONS; i++)
		sum += reported->filtered[i];
	for (i = 0; i < PMS_LOST_REASONS; i++)
		sum += reported->lost[i];
	return sum;
}

/*
 * Reduce a site's totals to the part that this stream has carried. Once the run is over,
 * fired comes from the handler's own count, so a reader can check that the books balance.
 */
static void narrow(struct pmusample_books *books, struct pms_reported *reported,
		   const struct pms_reported *earlier, bool running)
{
	unsigned int i;

	books->delivered = reported->delivered - earlier->delivered;
	for (i = 0; i < PMS_FILTERED_REASONS; i++) {
		reported->filtered[i] = books->filtered[i];
		books->filtered[i] -= earlier->filtered[i];
	}
	for (i = 0; i < PMS_LOST_REASONS; i++)
		books->lost[i] = reported->lost[i] - earlier->lost[i];
	books->lost[PMUSAMPLE_LOST_GONE] += reported->orphans - earlier->orphans;
	books->throttle_episodes = reported->throttle_episodes - earlier->throttle_episodes;
	books->throttle_duration = reported->throttle_duration - earlier->throttle_duration;
	/* Only a stop, or a request for the books, reads the counter. */
	if (running) {
		books->flags &= ~PMUSAMPLE_BOOKS_HAS_EVENTS;
		books->events = 0;
	}
	books->fired = running ? pms_books_settled(books) : books->fired - reported_settled(earlier);
}

static void *put_summary(void *at, struct pms_stream *stream, u64 time, bool running)
{
	struct pmusample_summary_record *summary = at;
	struct pmusample_books *first = at + sizeof(*summary), *books = first;
	const struct pms_site *site;
	unsigned int i;

	if (stream->run)
		pms_for_each_site(site, i, &stream->run->sites)
			if (read_books(stream, site, i, books))
				narrow(books++, &stream->reported[i], &stream->earlier[i], running);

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
	size_t sites = run ? num_possible_cpus() * run->sites.count : 0;
	bool rotated = stream->end != U64_MAX;
	bool running = rotated || (stream->dump && stream->dump->running);
	u64 time = stream->time;
	void *at;

	at = pms_stream_alloc_block(stream, sizeof(struct pmusample_lifecycle_lost_record) +
				    PMS_LATE_MODULES_SIZE + sizeof(struct pmusample_summary_record) +
				    sites * (PMS_REPORTS_SIZE + sizeof(struct pmusample_books)));
	if (!at)
		return -ENOMEM;

	if (rotated) {
		time = stream->end;
	} else if (run) {
		time = max(time, running ? stream->merge->horizon : run->rings.stop_time);
		at = put_unreported(at, stream, time);
		if (!stream->dump)
			at = put_unreported_lifecycle(at, stream, time);
		if (!running)
			WRITE_ONCE(run->drained, true);
	}
	if (run)
		at = pms_modules_put_late(&run->names.modules, at, stream->begin, stream->time, time);
	pms_stream_serve_block(stream, put_summary(at, stream, time, running));
	stream->time = time;
	stream->goes_on = rotated;
	stream->phase = PMS_STREAM_ENDED;
	return 0;
}
