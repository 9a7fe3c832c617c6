// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the books, and reads them. */

#include "run/arming.h"
#include "run/run.h"
#include "sample/books.h"

/* Context: as in sample.h. */
void pms_site_lose(struct pms_site *site, enum pmusample_lost_reason reason, u64 now)
{
	local_inc(&site->lost[reason]);
	if (!site->lost_since[reason])
		WRITE_ONCE(site->lost_since[reason], now ?: 1);
	WRITE_ONCE(site->unnoted, true);
}

/* Count an episode that has ended. Context: as in sample.h, or once disarmed. */
void pms_site_throttled(struct pms_site *site, u64 duration)
{
	local_inc(&site->throttle_episodes);
	local_add(duration, &site->throttle_duration);
	WRITE_ONCE(site->throttle_unnoted, true);
	WRITE_ONCE(site->unnoted, true);
}

/* Context: any. */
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

/* Context: any. */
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

/* Context: as in sample.h, in an entered lane with PMS_NOTES_SIZE of room. */
void pms_site_write_notes(struct pms_site *site, struct pms_lane *lane, u64 now)
{
	unsigned int reason;

	WRITE_ONCE(site->unnoted, false);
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

	if (!READ_ONCE(site->throttle_unnoted))
		return;
	WRITE_ONCE(site->throttle_unnoted, false);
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
	smp_rmb(); /* see pms_books_status() */
	books->fired = local_read(&site->fired);
}

/* The firings whose fate is known. */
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

/* The books of the whole run for the site at @index. Context: may sleep. */
void pms_books_status(struct pms_run *run, unsigned int index, struct pmusample_books *books)
{
	struct pms_site *site = pms_run_next_site(run, &index);
	u64 settled;

	pms_hotplug_refresh(site);

	mutex_lock(&run->lock);
	pms_site_read_books(site, books);
	books->delivered = run->tallies[index].delivered;
	books->lost[PMUSAMPLE_LOST_GONE] += run->tallies[index].orphans;
	mutex_unlock(&run->lock);

	/*
	 * A writer pays for no barrier between a firing and its outcome, so while
	 * it runs the outcome can be seen first. Afterwards nothing is adjusted.
	 */
	settled = pms_books_settled(books);
	if (!pms_run_stopped(run))
		books->fired = max(books->fired, settled);
	books->pending = books->fired - settled;
}

/* Turn a note's total into what is new. Returns its length, or 0 if nothing is. */
size_t pms_tally_lost(struct pms_tally *tally, struct pmusample_lost_record *record)
{
	u64 *told = &tally->lost[record->reason];

	if (record->count <= *told)
		return 0;
	record->count -= *told;
	*told += record->count;
	return sizeof(*record);
}

/* Likewise. */
size_t pms_tally_throttle(struct pms_tally *tally, struct pmusample_throttle_record *record)
{
	if (record->episodes <= tally->throttle_episodes)
		return 0;
	record->episodes -= tally->throttle_episodes;
	record->duration -= min(record->duration, tally->throttle_duration);
	tally->throttle_episodes += record->episodes;
	tally->throttle_duration += record->duration;
	return sizeof(*record);
}
