/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's one workqueue, and its one wait queue for readers. */
#ifndef PMS_QUEUES_H
#define PMS_QUEUES_H

#include <linux/wait.h>
#include <linux/workqueue.h>

extern struct workqueue_struct *pms_workqueue;

/*
 * An open device outlives its session and its run, so a wait queue in either could
 * be freed while an epoll set still uses it. Wakeups are rare enough to share one.
 */
extern struct wait_queue_head pms_readers_wait;

int pms_queues_init(void);
void pms_queues_exit(void);

#endif /* PMS_QUEUES_H */
