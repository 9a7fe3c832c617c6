/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends the threads and maps that exist: at the start, and again after a loss. */
#ifndef PMS_SCAN_H
#define PMS_SCAN_H

#include "run/run.h"

int pms_scan_init(struct pms_run *run);
void pms_scan_free(struct pms_run *run);
int pms_scan_initial(struct pms_run *run);
void pms_scan_request(struct pms_run *run);
int pms_scan_continue(struct pms_run *run);
bool pms_scan_pending(const struct pms_run *run, pid_t tid);
void pms_scan_add(struct pms_run *run, pid_t tid);

#endif /* PMS_SCAN_H */
