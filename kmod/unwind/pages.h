/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading current's memory where an ordinary access may not work. */
#ifndef PMS_PAGES_H
#define PMS_PAGES_H

#include <linux/types.h>

/* Context: as in samplers.h. The bytes must lie in one page. */
bool pms_read_user(void *to, u64 address, size_t size, bool in_switch);

/* Wait until the pages of past reads have been let go. Context: may sleep. */
void pms_pages_sync(void);

#endif /* PMS_PAGES_H */
