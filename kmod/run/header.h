/* SPDX-License-Identifier: GPL-2.0-only */
/* The record that opens every stream of a run. Context: may sleep. */
#ifndef PMS_HEADER_H
#define PMS_HEADER_H

#include "uapi/pmusample.h"

void pms_header_read_boot_id(void);
void pms_header_fill(struct pmusample_header_record *header, u64 time);

#endif /* PMS_HEADER_H */
