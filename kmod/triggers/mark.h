/* SPDX-License-Identifier: GPL-2.0-only */
/* Marks: a program's own records in the stream. */
#ifndef PMS_MARK_H
#define PMS_MARK_H

#include "sample/sites.h"

int pms_mark(struct pms_sites *sites, u64 value);

#endif /* PMS_MARK_H */
