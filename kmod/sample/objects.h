/* SPDX-License-Identifier: GPL-2.0-only */
/* What a system call works on, for the syscall sampler. Context: as in samplers.h. */
#ifndef PMS_OBJECTS_H
#define PMS_OBJECTS_H

#include "sample/samplers/samplers.h"

/* Each fills in the section's info, and the fields that it knows. This returns the length of its name. */
size_t pms_describe_descriptor(struct pmusample_syscall_section *section, struct task_struct *task,
			       unsigned int fd);
void pms_describe_futex(struct pmusample_syscall_section *section, const struct pms_sample *sample,
			const unsigned long *args);

#endif /* PMS_OBJECTS_H */
