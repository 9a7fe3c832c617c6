// SPDX-License-Identifier: GPL-2.0-only
/* Builds and checks a trigger. Context: may sleep. */

#include <linux/slab.h>

#include "base/shared.h"
#include "config/trigger.h"
#include "sample/samplers/samplers.h"

static const struct pms_trigger_kind *const kinds[] = {
	[PMUSAMPLE_KIND_COUNTER] = &pms_counter_kind,
	[PMUSAMPLE_KIND_TIMER] = &pms_timer_kind,
	[PMUSAMPLE_KIND_WALL] = &pms_wall_kind,
	[PMUSAMPLE_KIND_WAIT] = &pms_wait_kind,
	[PMUSAMPLE_KIND_MARK] = &pms_mark_kind,
};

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

static const char *trigger_fault(const struct pms_trigger *trigger)
{
	const struct pmusample_trigger_record *record = &trigger->record;

	if (cpumask_empty(&trigger->cpus))
		return "it does not exist on any of these CPUs";
	if (record->min_gap > PMUSAMPLE_MAX_PERIOD)
		return "the minimum gap is too long";
	if (record->kind == PMUSAMPLE_KIND_COUNTER)
		return NULL;
	if (trigger->event.nr_encodings)
		return "only a counter has an encoding";
	if (!trigger->kind->ticks && record->frequency)
		return "it takes no frequency";
	if (!trigger->kind->ticks && trigger->event.flags & PMUSAMPLE_EVENT_JITTER)
		return "only timer and wall take jitter";
	return NULL;
}

/* Derive the rest of a trigger from what was asked for, and check that. */
int pms_trigger_complete(struct pms_trigger *trigger, struct netlink_ext_ack *extack)
{
	struct pmusample_trigger_record *record = &trigger->record;
	const struct pms_trigger_kind *kind;
	const char *fault;
	unsigned int cpu;

	if (record->kind >= ARRAY_SIZE(kinds))
		return pms_refuse(extack, -EINVAL, "unknown kind of trigger: %u", record->kind);
	kind = kinds[record->kind];
	trigger->kind = kind;

	memcpy(record->name, trigger->event.name, sizeof(record->name));
	record->record.flags = trigger->event.flags;
	record->unit = kind->min_period ? PMUSAMPLE_UNIT_NANOSECONDS :
					  pms_event_unit(&trigger->event);
	trigger->period = record->period;
	if (kind->ticks && record->frequency)
		trigger->period = NSEC_PER_SEC / record->frequency;
	for_each_possible_cpu(cpu)
		if (!pms_event_covers(&trigger->event, cpu))
			cpumask_clear_cpu(cpu, &trigger->cpus);

	fault = trigger_fault(trigger);
	if (fault)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "%s", record->name, fault);
	return kind->min_period ? pms_trigger_check_period(trigger, kind->min_period, extack) :
				  pms_event_identify(&trigger->event);
}

/* Check that a complete trigger can fire @action on this machine. */
int pms_trigger_check(const struct pms_trigger *trigger, const struct pms_action *action,
		      struct netlink_ext_ack *extack)
{
	u64 refused = action->record.samplers & trigger->kind->refused_samplers;

	if (refused)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "it cannot take the sampler %s",
				  trigger->event.name, pms_sampler_name(__ffs64(refused)));
	if (action->signal && !trigger->kind->signals)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "only counters and timers can signal",
				  trigger->event.name);
	return trigger->kind->check ? trigger->kind->check(trigger, action, extack) : 0;
}
