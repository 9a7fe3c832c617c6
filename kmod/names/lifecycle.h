/* SPDX-License-Identifier: GPL-2.0-only */
/* The lifecycle lanes: writing to them, making room, and owning up to a loss. */
#ifndef PMS_LIFECYCLE_H
#define PMS_LIFECYCLE_H

#include "run/run.h"

bool pms_lifecycle_follows(const struct pms_run *run, struct task_struct *task);

void *pms_lifecycle_open(struct pms_run *run, size_t room, u64 *time);
void pms_lifecycle_close(struct pms_run *run, size_t length);
u64 pms_lifecycle_write(struct pms_run *run, const struct pmusample_record *record);
void pms_lifecycle_error(struct pms_run *run, unsigned int cpu, u8 trigger, u8 counter, int err);

bool pms_lifecycle_losing(const struct pms_run *run);
bool pms_lifecycle_crowded(const struct pms_run *run);
void pms_lifecycle_begin_round(struct pms_run *run);
void pms_lifecycle_fold_all(struct pms_run *run);
void pms_lifecycle_make_room(struct pms_run *run);
bool pms_lifecycle_recover(struct pms_run *run);

#endif /* PMS_LIFECYCLE_H */
