/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends the threads and maps that exist: at the start, and again after a loss. */
#ifndef PMS_SCAN_H
#define PMS_SCAN_H

#include "names/names.h"

int pms_scan_init(struct pms_names *names);
void pms_scan_free(struct pms_names *names);
void pms_scan_request(struct pms_names *names);
int pms_scan_continue(struct pms_names *names);
unsigned int pms_scan_remaining(const struct pms_names *names);
bool pms_scan_pending(const struct pms_names *names, pid_t tid);
void pms_scan_add(struct pms_names *names, pid_t tid);

#endif /* PMS_SCAN_H */
