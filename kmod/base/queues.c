// SPDX-License-Identifier: GPL-2.0-only
/* See queues.h. */

#include "base/queues.h"

struct workqueue_struct *pms_workqueue;
DECLARE_WAIT_QUEUE_HEAD(pms_readers_wait);

int pms_queues_init(void)
{
	pms_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return pms_workqueue ? 0 : -ENOMEM;
}

void pms_queues_exit(void)
{
	destroy_workqueue(pms_workqueue);
}
