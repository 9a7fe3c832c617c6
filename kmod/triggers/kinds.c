// SPDX-License-Identifier: GPL-2.0-only
/* Checks a trigger against the description of its kind. */

#include "base/refuse.h"
#include "triggers/kinds.h"

static const struct pms_trigger_kind *const kinds[] = {
	[PMUSAMPLE_KIND_COUNTER] = &pms_counter_kind,
	[PMUSAMPLE_KIND_TIMER] = &pms_timer_kind,
	[PMUSAMPLE_KIND_WALL] = &pms_wall_kind,
	[PMUSAMPLE_KIND_WAIT] = &pms_wait_kind,
	[PMUSAMPLE_KIND_MARK] = &pms_mark_kind,
};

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
	u64 refused = action->record.samplers &
		      pms_samplers_with(PMS_SAMPLER_NEEDS & ~trigger->kind->offers);

	if (refused)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "this event cannot take the sampler %s",
				  trigger->event.name, pms_sampler_name(__ffs64(refused)));
	if (action->signal && !trigger->kind->signals)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "only counters and timers can signal",
				  trigger->event.name);
	return trigger->kind->check ? trigger->kind->check(trigger, action, extack) : 0;
}
