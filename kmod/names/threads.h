/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports forks, execs, renames and exits. */
#ifndef PMS_THREADS_H
#define PMS_THREADS_H

#include "names/names.h"

int pms_threads_start(struct pms_names *names);
void pms_threads_stop(struct pms_names *names);
int pms_threads_describe(struct pms_names *names, struct task_struct *task);

#endif /* PMS_THREADS_H */
