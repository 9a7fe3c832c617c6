// SPDX-License-Identifier: GPL-2.0-only
/* A trigger's life, and the limits on its rate. Context: may sleep. */

#include <linux/slab.h>

#include "base/refuse.h"
#include "config/trigger.h"

/* A blank trigger on all CPUs, or NULL. */
struct pms_trigger *pms_trigger_alloc(void)
{
	struct pms_trigger *trigger = kzalloc(sizeof(*trigger), GFP_KERNEL_ACCOUNT);

	if (!trigger)
		return NULL;
	kref_init(&trigger->ref);
	trigger->record.record.length = sizeof(trigger->record);
	trigger->record.record.type = PMUSAMPLE_RECORD_TRIGGER;
	cpumask_copy(&trigger->cpus, cpu_possible_mask);
	return trigger;
}

static void trigger_free(struct kref *ref)
{
	kfree(container_of(ref, struct pms_trigger, ref));
}

struct pms_trigger *pms_trigger_get(struct pms_trigger *trigger)
{
	if (trigger)
		kref_get(&trigger->ref);
	return trigger;
}

void pms_trigger_put(struct pms_trigger *trigger)
{
	if (trigger)
		kref_put(&trigger->ref, trigger_free);
}

/* Check that the trigger has a frequency in range, or a period of @least or more. */
int pms_trigger_check_period(const struct pms_trigger *trigger, u64 least,
			     struct netlink_ext_ack *extack)
{
	const struct pmusample_trigger_record *record = &trigger->record;
	const char *unit = record->unit == PMUSAMPLE_UNIT_NANOSECONDS ? " ns" : "";
	u64 highest = PMUSAMPLE_MAX_FREQUENCY;

	if (record->unit == PMUSAMPLE_UNIT_NANOSECONDS)
		highest = min(highest, (u64)NSEC_PER_SEC / least);

	if (record->period && record->frequency)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "give a period or a frequency, not both",
				  record->name);
	if (record->frequency > highest)
		return pms_refuse(extack, -ERANGE, PMS_EVENT_FMT "the frequency must be from 1 to %llu Hz",
				  record->name, highest);
	if (record->frequency)
		return 0;
	if (record->period < least)
		return pms_refuse(extack, -ERANGE, PMS_EVENT_FMT "the period must be at least %llu%s",
				  record->name, least, unit);
	if (record->period > PMUSAMPLE_MAX_PERIOD)
		return pms_refuse(extack, -ERANGE, PMS_EVENT_FMT "the period must be at most %llu%s",
				  record->name, PMUSAMPLE_MAX_PERIOD, unit);
	return 0;
}
