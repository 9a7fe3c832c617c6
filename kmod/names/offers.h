/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Offers tell a recorder of each executable file and each JIT as it appears, ahead of the
 * stream. A process can end before the recorder wakes, so a file's offer holds a reference
 * to it for a moment. uapi/pmusample.h has the contract.
 */
#ifndef PMS_OFFERS_H
#define PMS_OFFERS_H

#include <linux/poll.h>

#include "config/filter.h"
#include "unwind/unwinder.h"

struct pms_offers;

/* Context: a task; these never wait. @offers may be NULL. */
void pms_offers_add_map(struct pms_offers *offers, const struct pmusample_map_record *record,
			struct file *file);
void pms_offers_add_child(struct pms_offers *offers, struct task_struct *child);
void pms_offers_note_exec(struct pms_offers *offers);
void pms_offers_repeat(struct pms_offers *offers);

/* Context: may sleep. */
struct pms_offers *pms_offers_alloc(const struct pms_filters *filters, struct pms_unwinder *unwinder);
void pms_offers_free(struct pms_offers *offers);
int pms_offers_open(struct pms_offers *offers);
void pms_offers_close(struct pms_offers *offers);
bool pms_offers_next(struct pms_offers *offers, struct pmusample_offer *offer);
bool pms_offers_next_jit(struct pms_offers *offers, struct pmusample_offer *offer);
__poll_t pms_offers_poll(struct pms_offers *offers, struct file *file, poll_table *table);
struct file *pms_offers_open_file(struct pms_offers *offers, u64 serial);

#endif /* PMS_OFFERS_H */
