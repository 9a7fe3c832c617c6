/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on the kernel's tracepoints, which are not exported by name. */
#ifndef PMS_PROBE_H
#define PMS_PROBE_H

#include <linux/tracepoint.h>

/**
 * struct pms_probe - one probe
 * @tracepoint: where; NULL while it is not registered
 * @function: what
 * @data: its first argument
 */
struct pms_probe {
	struct tracepoint *tracepoint;
	void *function;
	void *data;
};

int __pms_probe_register(struct pms_probe *probe, const char *name, void *function, void *data);
void pms_probe_unregister(struct pms_probe *probe);

/* Needs the tracepoint's header, against which it checks @function's signature. */
#define pms_probe_register(probe, name, function, data) ({	\
	typeof(&(function)) __function = (function);		\
	check_trace_callback_type_##name(__function);		\
	__pms_probe_register(probe, #name, __function, data);	\
})

#endif /* PMS_PROBE_H */
