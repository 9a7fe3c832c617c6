/* SPDX-License-Identifier: GPL-2.0-only */
/* What the whole module shares. */
#ifndef PMS_MAIN_H
#define PMS_MAIN_H

#include <linux/wait.h>
#include <linux/workqueue.h>

struct netlink_ext_ack;
struct pms_session;

extern struct workqueue_struct *pms_workqueue;

/*
 * Every reader waits here. A queue in the session or the run could be freed
 * under an epoll set, since a device outlives both; wakeups are few.
 */
extern struct wait_queue_head pms_readers_wait;

__printf(3, 4) int pms_refuse(struct netlink_ext_ack *extack, int err, const char *format, ...);

/* netlink.c: tell the multicast group of a session's state. */
void pms_netlink_notify(struct pms_session *session);

#endif /* PMS_MAIN_H */
