// SPDX-License-Identifier: GPL-2.0-only
/* See throttle.h. */

#include <trace/events/sched.h>

#include "base/clock.h"
#include "base/probe.h"
#include "sample/books.h"
#include "triggers/throttle.h"

/* A probe on context switches, for a trigger whose action has a filter. */
struct watch {
	struct pms_site __percpu *sites;
	struct pms_probe probe;
};

/* @task is about to run while the counter is stopped. */
static void begin_missing(struct pms_site *site, struct task_struct *task)
{
	WRITE_ONCE(pms_counter_site(site)->missing_since,
		   pms_filter_passes(&site->filter, task) ? pms_now() : 0);
}

/* An overflow can interrupt the probe. The xchg lets only one of them count the interval. */
static void end_missing(struct pms_site *site)
{
	u64 since = xchg(&pms_counter_site(site)->missing_since, 0);

	if (since)
		pms_site_throttled(site, max_t(s64, pms_now() - since, 0));
}

/* The counter counts again, or has been disabled. */
void pms_throttle_end(struct pms_site *site)
{
	if (site->throttled)
		end_missing(site);
	WRITE_ONCE(site->throttled, false);
}

/* Call this at each overflow, before it is counted. */
void pms_throttle_update(struct pms_site *site, const struct perf_event *counter)
{
	struct pms_counter_site *own = pms_counter_site(site);
	bool throttled = counter->hw.interrupts == PMS_THROTTLED;

	/* A software event can overflow while throttled. In the same tick, that is one episode. */
	if (!throttled || counter->hw.interrupts_seq != own->throttled_tick)
		pms_throttle_end(site);
	if (throttled && !site->throttled) {
		own->throttled_tick = counter->hw.interrupts_seq;
		own->doubtful_since = 0;
		own->doubtful_time = 0;
		WRITE_ONCE(own->throttled_firing, local_read(&site->fired) + 1);
		begin_missing(site, current);
		WRITE_ONCE(site->throttled, true);
	}
}

/*
 * An idle CPU stops its tick, so perf takes all overflows of an idle spell for one
 * tick's. It would throttle at any rate, and miss the thread that wakes there next.
 * So do what the tick would, and start perf's count afresh.
 */
void pms_throttle_spare_idle(struct pms_site *site, struct perf_event *counter)
{
	struct pms_counter_site *own = pms_counter_site(site);
	u64 now = pms_now();

	if (counter->hw.interrupts == PMS_THROTTLED || now < own->next_idle_tick)
		return;
	own->next_idle_tick = now + TICK_NSEC;
	counter->hw.interrupts = 0;
}

static bool is_silent_since_throttled(struct pms_site *site)
{
	long firing = READ_ONCE(pms_counter_site(site)->throttled_firing);

	return firing && firing == local_read(&site->fired);
}

/* The episode was taken to have ended at a context switch, but the counter never fired again. */
static void reopen_episode(void *data)
{
	struct pms_site *site = data;
	struct pms_counter_site *own = pms_counter_site(site);

	if (site->throttled || !is_silent_since_throttled(site))
		return;
	if (own->doubtful_time)
		pms_site_throttled(site, own->doubtful_time);
	WRITE_ONCE(own->missing_since, own->doubtful_since);
	own->doubtful_since = 0;
	own->doubtful_time = 0;
	WRITE_ONCE(site->throttled, true);
}

/*
 * With a short period, an x86 counter can wrap once more before the throttle stops
 * it. perf then restarts it without reloading it, and it never overflows again. So
 * reload a counter that has been silent since it was throttled, and is past its period.
 */
void pms_throttle_revive(struct pms_site *site, struct perf_event *counter)
{
	u64 period = counter->attr.sample_period, enabled, running;

	/* perf reloads a counter that has a frequency at every tick. */
	if (counter->attr.freq || !is_silent_since_throttled(site) ||
	    READ_ONCE(counter->hw.interrupts) == PMS_THROTTLED)
		return;
	perf_event_read_value(counter, &enabled, &running);
	if (local64_read(&counter->hw.period_left) > -(s64)period || !is_silent_since_throttled(site))
		return;
	smp_call_function_single(site->cpu, reopen_episode, site, true);
	/* Broadwell and Haswell refuse a short period here, though they round it up at the open. */
	if (perf_event_period(counter, period))
		perf_event_period(counter, round_up(period, 128));
}

static void add_doubtful(struct pms_site *site, struct task_struct *next)
{
	struct pms_counter_site *own = pms_counter_site(site);
	u64 now = pms_now(), since = READ_ONCE(own->doubtful_since);

	if (since)
		own->doubtful_time += now - since;
	own->doubtful_since = pms_filter_passes(&site->filter, next) ? now : 0;
}

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	const struct watch *watch = data;
	struct pms_site *site = this_cpu_ptr(watch->sites);

	if (unlikely(READ_ONCE(site->throttled))) {
		/* perf frees a counter only after a grace period. */
		const struct perf_event *counter = READ_ONCE(pms_counter_site(site)->event);

		if (counter && READ_ONCE(counter->hw.interrupts) == PMS_THROTTLED) {
			end_missing(site);
			begin_missing(site, next);
			return;
		}
		pms_throttle_end(site);
	}
	if (unlikely(is_silent_since_throttled(site)))
		add_doubtful(site, next);
}

void *pms_throttle_watch(struct pms_sites *sites, const struct pms_trigger *trigger)
{
	struct watch *watch;
	int err;

	if (raw_cpu_ptr(pms_sites_of(sites, trigger->record.id))->filter.kind == PMUSAMPLE_FILTER_NONE)
		return NULL;
	watch = pms_alloc(sites->rings->memory, sizeof(*watch));
	if (!watch)
		return ERR_PTR(-ENOMEM);
	watch->sites = pms_sites_of(sites, trigger->record.id);
	err = pms_probe_register(&watch->probe, sched_switch, probe_switch, watch);
	if (!err)
		return watch;
	pms_free(watch);
	return ERR_PTR(err);
}

void pms_throttle_unwatch(void *watch)
{
	pms_probe_unregister(&((struct watch *)watch)->probe);
}

void pms_throttle_free(void *watch)
{
	pms_free(watch);
}
