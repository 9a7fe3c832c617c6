/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the unwinder's index of a process from its VMAs. Context: may sleep. */
#ifndef PMS_CODE_H
#define PMS_CODE_H

#include "unwind/unwinder.h"

/* Under the mmap lock. */
void pms_code_index(struct pms_unwinder *unwinder, pid_t pid, struct mm_struct *mm);
/* For each process whose samples have lacked one. */
void pms_code_serve_requests(struct pms_unwinder *unwinder);

#endif /* PMS_CODE_H */
