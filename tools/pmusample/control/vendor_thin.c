// SPDX-License-Identifier: GPL-2.0-only
#include "control/vendor.h"

const char *vendor_absence(void)
{
	return "this thin build has no vendor event names";
}

bool vendor_has_event(const char *name)
{
	return false;
}

int vendor_find(const struct pmu *pmu, char *name, struct vendor_event *event)
{
	return 0;
}

void vendor_for_each(event_visitor *visit, void *data)
{
}
