/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/pmusample */
#ifndef PMS_CHARDEV_H
#define PMS_CHARDEV_H

int pms_chardev_init(void);
void pms_chardev_exit(void);

#endif /* PMS_CHARDEV_H */
