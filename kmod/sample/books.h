/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The books. A site counts, and notes its running totals in the ring with its
 * next sample. A stream turns those into what is new since the last, so a note
 * that is overwritten, or never written, loses nothing.
 */
#ifndef PMS_BOOKS_H
#define PMS_BOOKS_H

#include "sample/site.h"

/* The most that pms_site_write_notes() writes. */
#define PMS_NOTES_SIZE (PMS_LOST_REASONS * sizeof(struct pmusample_lost_record) + \
			sizeof(struct pmusample_throttle_record))

/**
 * struct pms_tally - what streams have carried of one site
 * @delivered: samples and repeats
 * @orphans: repeats of a sample in an earlier stream, told of as gone
 * @filtered: by reason, in summaries
 * @lost: by reason, of the site's own count
 * @throttle_episodes: of the site's own count
 * @throttle_duration: likewise
 */
struct pms_tally {
	u64 delivered;
	u64 orphans;
	u64 filtered[PMS_FILTERED_REASONS];
	u64 lost[PMS_LOST_REASONS];
	u64 throttle_episodes;
	u64 throttle_duration;
};

void pms_site_lose(struct pms_site *site, enum pmusample_lost_reason reason, u64 now);
void pms_site_throttled(struct pms_site *site, u64 duration);
void pms_site_write_notes(struct pms_site *site, struct pms_lane *lane, u64 now);
void pms_site_read_books(const struct pms_site *site, struct pmusample_books *books);

size_t pms_tally_lost(struct pms_tally *tally, struct pmusample_lost_record *record);
size_t pms_tally_throttle(struct pms_tally *tally, struct pmusample_throttle_record *record);

void pms_books_lost_record(struct pmusample_lost_record *record, u16 cpu, u8 trigger, u8 reason,
			   u64 count, u64 time);
void pms_books_throttle_record(struct pmusample_throttle_record *record,
			       const struct pms_site *site, u64 episodes, u64 duration, u64 time);
u64 pms_books_settled(const struct pmusample_books *books);
void pms_books_status(struct pms_run *run, unsigned int index, struct pmusample_books *books);

#endif /* PMS_BOOKS_H */
