// SPDX-License-Identifier: GPL-2.0-only
/* The timer trigger: a tick interrupts every CPU at once, and so takes a snapshot of the machine. */

#include <asm/irq_regs.h>
#include <linux/hrtimer.h>

#include "sample/sample.h"
#include "triggers/kinds.h"
#include "triggers/tick.h"

/* @tick is the number of the next one. */
struct timer_site {
	struct pms_site site;
	struct hrtimer hrtimer;
	u64 tick;
	bool armed;
};

static u64 next_tick(struct timer_site *timer, u64 after)
{
	return pms_tick_next(timer->site.trigger, timer->site.sites->rings->start_time, &timer->tick,
			     after);
}

/* Context: a hard interrupt, also on PREEMPT_RT. */
static enum hrtimer_restart timer_expired(struct hrtimer *hrtimer)
{
	struct timer_site *timer = container_of(hrtimer, struct timer_site, hrtimer);
	struct pms_site *site = &timer->site;
	u64 period = site->trigger->period, last = timer->tick;
	struct pt_regs *regs = get_irq_regs();
	long over_budget;
	bool passes;
	u64 after;

	/* Its CPU went offline, and the timer was moved here. It is armed again if that CPU returns. */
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
		after = max(after, READ_ONCE(site->budget->resume));
	hrtimer_set_expires(hrtimer, next_tick(timer, after));
	/* Report skipped ticks only if the interrupted thread passes the filter. */
	if (passes && timer->tick != last + 1)
		pms_site_throttled(site, (timer->tick - last - 1) * period);
	return HRTIMER_RESTART;
}

static void start_here(void *data)
{
	struct timer_site *timer = data;

	hrtimer_start(&timer->hrtimer, next_tick(timer, pms_now()), HRTIMER_MODE_ABS_PINNED_HARD);
}

static int timer_arm(struct pms_site *site)
{
	struct timer_site *timer = container_of(site, struct timer_site, site);

	hrtimer_setup(&timer->hrtimer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	timer->armed = true;
	return smp_call_function_single(site->cpu, start_here, timer, true);
}

static void timer_disarm(struct pms_site *site)
{
	struct timer_site *timer = container_of(site, struct timer_site, site);

	if (timer->armed)
		hrtimer_cancel(&timer->hrtimer);
	timer->armed = false;
}

const struct pms_trigger_kind pms_timer_kind = {
	.offers = PMS_SAMPLER_NEEDS_REGS | PMS_SAMPLER_NEEDS_CURRENT,
	.site_size = sizeof(struct timer_site),
	.min_period = PMUSAMPLE_MIN_CLOCK_PERIOD,
	.ticks = true,
	.signals = true,
	.arm = timer_arm,
	.disarm = timer_disarm,
};
