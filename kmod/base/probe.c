// SPDX-License-Identifier: GPL-2.0-only
/* Registers probes by the tracepoint's name. Context: may sleep. */

#include <linux/string.h>

#include "base/probe.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

int __pms_probe_register(struct pms_probe *probe, const char *name, void *function, void *data)
{
	struct search search = { .name = name };
	int err;

	for_each_kernel_tracepoint(match_name, &search);
	if (!search.found)
		return -ENOENT;
	err = tracepoint_probe_register(search.found, function, data);
	if (!err)
		*probe = (struct pms_probe) { search.found, function, data };
	return err;
}

/* The function may still run until pms_probes_synchronize() returns. */
void pms_probe_unregister(struct pms_probe *probe)
{
	if (probe->tracepoint)
		tracepoint_probe_unregister(probe->tracepoint, probe->function, probe->data);
	probe->tracepoint = NULL;
}
