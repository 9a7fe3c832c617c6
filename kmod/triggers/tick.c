// SPDX-License-Identifier: GPL-2.0-only
/* Tick N falls in the Nth period of the run: at its end, or with jitter anywhere in it. */

#include <linux/jhash.h>
#include <linux/math64.h>

#include "triggers/tick.h"

static u64 deadline(const struct pms_trigger *trigger, u64 origin, u64 tick)
{
	u64 end = origin + tick * trigger->period;

	if (!(trigger->event.flags & PMUSAMPLE_EVENT_JITTER))
		return end;
	return end - mul_u64_u32_shr(trigger->period,
				     jhash_2words(tick, trigger->record.id, origin), 32);
}

/**
 * pms_tick_next() - find the next tick
 * @trigger: of a kind that ticks
 * @origin: when the run started
 * @tick: the last one, or 0; set to the next
 * @after: ticks up to this time are skipped. With jitter two ticks can be very close, so
 *	one that is less than a period late is kept, and its time is in the past
 *
 * Context: any.
 * Return: its time.
 */
u64 pms_tick_next(const struct pms_trigger *trigger, u64 origin, u64 *tick, u64 after)
{
	u64 time;

	if (trigger->event.flags & PMUSAMPLE_EVENT_JITTER)
		after -= min(after, trigger->period);
	*tick = max(*tick, max_t(s64, after - origin, 0) / trigger->period);
	do
		time = deadline(trigger, origin, ++*tick);
	while (time <= after);
	return time;
}
