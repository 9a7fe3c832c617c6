/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports the names of kernel code that comes and goes, which kallsyms has only while it is there. */
#ifndef PMS_KSYMS_H
#define PMS_KSYMS_H

#include <linux/kprobes.h>

#include "names/lifecycle.h"

/**
 * struct pms_ksyms - the probes on generated code
 * @lifecycle: where the records go; NULL while the probes are not registered
 * @program: on the loading and unloading of BPF programs
 * @other: on that of trampolines and the like
 */
struct pms_ksyms {
	struct pms_lifecycle *lifecycle;
	struct kprobe program;
	struct kprobe other;
};

void pms_ksyms_write(struct pms_lifecycle *lifecycle, u64 start, u64 size, const char *name,
		     const char *module, bool gone);

/* Context: may sleep. */
int pms_ksyms_start(struct pms_ksyms *ksyms, struct pms_lifecycle *lifecycle);
void pms_ksyms_stop(struct pms_ksyms *ksyms);

#endif /* PMS_KSYMS_H */
