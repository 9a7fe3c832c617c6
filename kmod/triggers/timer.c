// SPDX-License-Identifier: GPL-2.0-only
/* The timer trigger: a tick interrupts every CPU at once, and so pictures the machine. */

#include <asm/irq_regs.h>

#include "sample/sample.h"
#include "triggers/tick.h"

/* Context: a hard interrupt, also on PREEMPT_RT. */
static enum hrtimer_restart timer_expired(struct hrtimer *hrtimer)
{
	struct pms_site *site = container_of(hrtimer, struct pms_site, timer.hrtimer);
	u64 period = site->trigger->period, last = site->timer.tick;
	struct pt_regs *regs = get_irq_regs();
	long over_budget;
	bool passes;
	u64 after;

	/* Its CPU went offline and handed it on. It is armed again if that returns. */
	if (site->cpu != smp_processor_id())
		return HRTIMER_NORESTART;

	over_budget = local_read(&site->lost[PMUSAMPLE_LOST_BUDGET]);
	passes = pms_site_fire_for(site, current);
	if (passes) {
		if (regs)
			pms_sample_take(site, regs, period, NULL);
		else
			pms_site_lose(site, PMUSAMPLE_LOST_GONE, pms_now());
	}

	/* Past the budget, even the interrupts stop. */
	after = pms_now();
	if (over_budget != local_read(&site->lost[PMUSAMPLE_LOST_BUDGET]))
		after = max(after, READ_ONCE(site->ring->budget.resume));
	hrtimer_set_expires(hrtimer,
			    pms_tick_next(site->run, site->trigger, &site->timer.tick, after));
	/* Ticks that were skipped belong to the thread that held this one up. */
	if (passes && site->timer.tick != last + 1)
		pms_site_throttled(site, (site->timer.tick - last - 1) * period);
	return HRTIMER_RESTART;
}

static void start_here(void *data)
{
	struct pms_site *site = data;
	u64 time = pms_tick_next(site->run, site->trigger, &site->timer.tick, pms_now());

	hrtimer_start(&site->timer.hrtimer, time, HRTIMER_MODE_ABS_PINNED_HARD);
}

static int timer_arm(struct pms_site *site)
{
	hrtimer_setup(&site->timer.hrtimer, timer_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
	site->timer.armed = true;
	return smp_call_function_single(site->cpu, start_here, site, true);
}

static void timer_disarm(struct pms_site *site)
{
	if (site->timer.armed)
		hrtimer_cancel(&site->timer.hrtimer);
	site->timer.armed = false;
}

const struct pms_trigger_kind pms_timer_kind = {
	.refused_samplers = PMUSAMPLE_SAMPLER(BRANCHES),
	.min_period = PMUSAMPLE_MIN_CLOCK_PERIOD,
	.ticks = true,
	.signals = true,
	.arm = timer_arm,
	.disarm = timer_disarm,
};
