/* SPDX-License-Identifier: GPL-2.0-only */
/* Refusing a request, with a reason for the user. Context: may sleep. */
#ifndef PMS_REFUSE_H
#define PMS_REFUSE_H

#include <linux/compiler.h>

struct netlink_ext_ack;

__printf(3, 4) int pms_refuse(struct netlink_ext_ack *extack, int err, const char *format, ...);

#endif /* PMS_REFUSE_H */
