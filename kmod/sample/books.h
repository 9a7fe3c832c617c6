/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The books: what became of every firing.
 *
 * A site counts, and with its next sample it reports its running totals in the ring, as
 * LOST and THROTTLE records. A stream turns each total into the increase since the last
 * one. So if a report is overwritten, or never written, the next makes up for it.
 */
#ifndef PMS_BOOKS_H
#define PMS_BOOKS_H

#include "sample/sites.h"

/* The most that pms_site_write_reports() writes. */
#define PMS_REPORTS_SIZE (PMS_LOST_REASONS * sizeof(struct pmusample_lost_record) + \
			  sizeof(struct pmusample_throttle_record))

/**
 * struct pms_reported - the part of one site's books that streams have reported
 * @delivered: samples and repeats
 * @orphans: repeats whose full sample went to an earlier stream; reported as lost
 * @filtered: by reason, in summaries
 * @lost: by reason, of the site's own count
 * @throttle_episodes: of the site's own count
 * @throttle_duration: likewise
 */
struct pms_reported {
	u64 delivered;
	u64 orphans;
	u64 filtered[PMS_FILTERED_REASONS];
	u64 lost[PMS_LOST_REASONS];
	u64 throttle_episodes;
	u64 throttle_duration;
};

/**
 * struct pms_books - a run's books
 * @sites: the writers' side, which counts firings, filtering and loss
 * @reported: the readers' side, by pms_site_index(); under the rings' lock
 */
struct pms_books {
	const struct pms_sites *sites;
	struct pms_reported *reported;
};

/* Context: as in sample.h. */
void pms_site_lose(struct pms_site *site, enum pmusample_lost_reason reason, u64 now);
void pms_site_throttled(struct pms_site *site, u64 duration);
void pms_site_write_reports(struct pms_site *site, struct pms_lane *lane, u64 now);

/* Context: any. */
void pms_site_read_books(const struct pms_site *site, struct pmusample_books *books);
void pms_books_lost_record(struct pmusample_lost_record *record, u16 cpu, u8 trigger, u8 reason,
			   u64 count, u64 time);
void pms_books_throttle_record(struct pmusample_throttle_record *record,
			       const struct pms_site *site, u64 episodes, u64 duration, u64 time);
u64 pms_books_settled(const struct pmusample_books *books);
size_t pms_reported_add_lost(struct pms_reported *reported, struct pmusample_lost_record *record);
size_t pms_reported_add_throttle(struct pms_reported *reported,
				 struct pmusample_throttle_record *record);

/* Context: may sleep. */
int pms_books_init(struct pms_books *books, const struct pms_sites *sites);
void pms_books_destroy(struct pms_books *books);
void pms_books_read(const struct pms_books *books, const struct pms_site *site,
		    struct pmusample_books *totals);

#endif /* PMS_BOOKS_H */
