// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the books, and reads them. */

#include "sample/books.h"

void pms_site_lose(struct pms_site *site, enum pmusample_lost_reason reason, u64 now)
{
	local_inc(&site->lost[reason]);
	if (!site->lost_since[reason])
		WRITE_ONCE(site->lost_since[reason], now ?: 1);
	WRITE_ONCE(site->unreported, true);
}

/* Count an episode of throttling that has ended. This is also safe once the site is disarmed. */
void pms_site_throttled(struct pms_site *site, u64 duration)
{
	local_inc(&site->throttle_episodes);
	local_add(duration, &site->throttle_duration);
	WRITE_ONCE(site->throttle_unreported, true);
	WRITE_ONCE(site->unreported, true);
}

void pms_books_lost_record(struct pmusample_lost_record *record, u16 cpu, u8 trigger, u8 reason,
			   u64 count, u64 time)
{
	*record = (struct pmusample_lost_record) {
		.record = { sizeof(*record), PMUSAMPLE_RECORD_LOST, 0, time },
		.count = count,
		.cpu = cpu,
		.trigger = trigger,
		.reason = reason,
	};
}

void pms_books_throttle_record(struct pmusample_throttle_record *record,
			       const struct pms_site *site, u64 episodes, u64 duration, u64 time)
{
	*record = (struct pmusample_throttle_record) {
		.record = { sizeof(*record), PMUSAMPLE_RECORD_THROTTLE, 0, time },
		.episodes = episodes,
		.duration = duration,
		.cpu = site->cpu,
		.trigger = site->trigger_id,
	};
}

/* The lane has been entered, and has PMS_REPORTS_SIZE of room. */
void pms_site_write_reports(struct pms_site *site, struct pms_lane *lane, u64 now)
{
	unsigned int reason;

	WRITE_ONCE(site->unreported, false);
	for (reason = 0; reason < PMS_LOST_REASONS; reason++) {
		struct pmusample_lost_record *lost = pms_lane_next(lane);
		u64 since = READ_ONCE(site->lost_since[reason]);

		if (!since)
			continue;
		WRITE_ONCE(site->lost_since[reason], 0);
		pms_books_lost_record(lost, site->cpu, site->trigger_id, reason,
				      local_read(&site->lost[reason]), now);
		lost->since = since;
		pms_lane_commit(lane, sizeof(*lost));
	}

	if (!READ_ONCE(site->throttle_unreported))
		return;
	WRITE_ONCE(site->throttle_unreported, false);
	pms_books_throttle_record(pms_lane_next(lane), site, local_read(&site->throttle_episodes),
				  local_read(&site->throttle_duration), now);
	pms_lane_commit(lane, sizeof(struct pmusample_throttle_record));
}

/*
 * Fill in all that the site itself knows. fired is read last, so that it covers
 * every outcome read before it.
 */
void pms_site_read_books(const struct pms_site *site, struct pmusample_books *books)
{
	unsigned int i;

	*books = (struct pmusample_books) {
		.cpu = site->cpu,
		.trigger = site->trigger_id,
		.flags = site->trigger->event.nr_encodings ? PMUSAMPLE_BOOKS_HAS_EVENTS : 0,
		.error = READ_ONCE(site->error),
		.throttle_episodes = local_read(&site->throttle_episodes),
		.throttle_duration = local_read(&site->throttle_duration),
		.events = READ_ONCE(site->events),
	};
	for (i = 0; i < PMS_FILTERED_REASONS; i++)
		books->filtered[i] = local_read(&site->filtered[i]);
	for (i = 0; i < PMS_LOST_REASONS; i++)
		books->lost[i] = local_read(&site->lost[i]);
	smp_rmb(); /* see pms_books_read() */
	books->fired = local_read(&site->fired);
}

/* The firings that have been delivered, filtered or lost. */
u64 pms_books_settled(const struct pmusample_books *books)
{
	u64 sum = books->delivered;
	unsigned int i;

	for (i = 0; i < PMS_FILTERED_REASONS; i++)
		sum += books->filtered[i];
	for (i = 0; i < PMS_LOST_REASONS; i++)
		sum += books->lost[i];
	return sum;
}

int pms_books_init(struct pms_books *books, const struct pms_sites *sites)
{
	books->sites = sites;
	books->reported = pms_alloc(sites->rings->memory,
				    pms_sites_length(sites) * sizeof(*books->reported));
	return books->reported ? 0 : -ENOMEM;
}

void pms_books_destroy(struct pms_books *books)
{
	pms_free(books->reported);
}

/* One site's books, from the start of the run. */
void pms_books_read(const struct pms_books *books, const struct pms_site *site,
		    struct pmusample_books *totals)
{
	unsigned int index = pms_site_index(books->sites, site->trigger_id, site->cpu);
	struct pms_rings *rings = books->sites->rings;
	u64 settled;

	mutex_lock(&rings->lock);
	pms_site_read_books(site, totals);
	totals->delivered = books->reported[index].delivered;
	totals->lost[PMUSAMPLE_LOST_GONE] += books->reported[index].orphans;
	mutex_unlock(&rings->lock);

	/*
	 * A writer has no barrier between counting a firing and counting its outcome, so
	 * during the run the outcome can be seen first. A stopped run's books are exact.
	 */
	settled = pms_books_settled(totals);
	if (!pms_rings_stopped(rings))
		totals->fired = max(totals->fired, settled);
	totals->pending = totals->fired - settled;
}

/* Turn a record's running total into its increase. Returns the record's length, or 0 if there is none. */
size_t pms_reported_add_lost(struct pms_reported *reported, struct pmusample_lost_record *record)
{
	u64 *so_far = &reported->lost[record->reason];

	if (record->count <= *so_far)
		return 0;
	record->count -= *so_far;
	*so_far += record->count;
	return sizeof(*record);
}

/* Likewise. */
size_t pms_reported_add_throttle(struct pms_reported *reported,
				 struct pmusample_throttle_record *record)
{
	if (record->episodes <= reported->throttle_episodes)
		return 0;
	record->episodes -= reported->throttle_episodes;
	record->duration -= min(record->duration, reported->throttle_duration);
	reported->throttle_episodes += record->episodes;
	reported->throttle_duration += record->duration;
	return sizeof(*record);
}
