// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wait trigger. A wait lasts from the context switch away from a blocked thread to
 * the switch back. The probe on the second switch runs in the outgoing thread, so it
 * queues an interrupt. That arrives in the thread that waited, which is still inside the
 * call that blocked, and takes the sample.
 */

#include <trace/events/sched.h>

#include "arch/arch.h"
#include "base/probe.h"
#include "base/task.h"
#include "base/thread_table.h"
#include "sample/sample.h"
#include "triggers/kinds.h"

/* The words of a blocked thread's entry. */
enum { BLOCKED_SINCE, BLOCKED_STATE, BLOCKED_WORDS };

struct waits {
	struct pms_site __percpu *sites;
	struct pms_thread_table *blocked;
	struct pms_probe probe;
};

/* While @task is set, @work is on its way to sample a wait of that thread's, which has ended. */
struct wait_site {
	struct pms_site site;
	struct irq_work work;
	struct task_struct *task;
	u64 since;
	u64 duration;
	u8 state;
};

static struct wait_site *wait_site_on(const struct waits *waits, unsigned int cpu)
{
	return container_of(per_cpu_ptr(waits->sites, cpu), struct wait_site, site);
}

/* Context: a hard interrupt, or a CPU on its way down. */
static void sample_resumed(struct irq_work *work)
{
	struct wait_site *wait = container_of(work, struct wait_site, work);
	struct pms_site *site = &wait->site;
	struct pt_regs *regs = wait->task == current ? pms_arch_irq_regs() : NULL;

	if (regs && !user_mode(regs))
		pms_sample_take_observed(site, regs, wait->duration, wait->since, wait->state);
	else
		pms_site_lose(site, PMUSAMPLE_LOST_GONE, pms_now());
	wait->task = NULL;
}

static void note_blocked(struct waits *waits, struct pms_site *site, unsigned int state)
{
	u64 *entry = pms_thread_table_add(waits->blocked, current);

	if (entry) {
		entry[BLOCKED_SINCE] = pms_now();
		entry[BLOCKED_STATE] = pms_task_state(state);
	} else if (site->trigger) {
		/* This wait cannot be timed. It may turn out long, so count it as lost. */
		pms_site_fire(site);
		pms_site_lose(site, PMUSAMPLE_LOST_FULL, pms_now());
	}
}

static void note_resumed(struct pms_site *site, struct task_struct *task, const u64 *entry)
{
	struct wait_site *wait = container_of(site, struct wait_site, site);
	u64 now = pms_now();
	s64 duration = now - entry[BLOCKED_SINCE];

	if (duration <= (s64)site->trigger->period || !pms_site_fire_for(site, task))
		return;
	if (wait->task) {
		pms_site_lose(site, PMUSAMPLE_LOST_BUSY, now);
		return;
	}
	wait->task = task;
	wait->since = entry[BLOCKED_SINCE];
	wait->duration = duration;
	wait->state = entry[BLOCKED_STATE];
	irq_work_queue(&wait->work);
	pms_arch_hasten_irq_work();
}

/* Context: under the run queue's lock. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct waits *waits = data;
	struct pms_site *site = this_cpu_ptr(waits->sites);
	const u64 *entry = pms_thread_table_find(waits->blocked, next);

	if (entry) {
		if (site->trigger)
			note_resumed(site, next, entry);
		pms_thread_table_remove(waits->blocked, entry);
	}

	/* A pending signal leaves a thread runnable, whatever it had meant to do. */
	if (!preempt && prev_state && !(prev_state & TASK_DEAD) && !task_is_running(prev) &&
	    pms_filter_passes(&site->filter, prev))
		note_blocked(waits, site, prev_state);
}

static void wait_finish(void *state)
{
	struct waits *waits = state;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&wait_site_on(waits, cpu)->work);
	pms_thread_table_free(waits->blocked);
	pms_free(waits);
}

static void *wait_start(struct pms_sites *sites, const struct pms_trigger *trigger)
{
	struct waits *waits = pms_alloc(sites->rings->memory, sizeof(*waits));
	unsigned int cpu;
	int err;

	if (!waits)
		return ERR_PTR(-ENOMEM);
	waits->sites = pms_sites_of(sites, trigger->record.id);
	for_each_possible_cpu(cpu)
		wait_site_on(waits, cpu)->work = IRQ_WORK_INIT_HARD(sample_resumed);

	waits->blocked = pms_thread_table_alloc(sites->rings->memory, BLOCKED_WORDS);
	err = waits->blocked ? pms_probe_register(&waits->probe, sched_switch, probe_switch, waits) :
			       -ENOMEM;
	if (err) {
		wait_finish(waits);
		return ERR_PTR(err);
	}
	return waits;
}

static void wait_stop(void *state)
{
	pms_probe_unregister(&((struct waits *)state)->probe);
}

const struct pms_trigger_kind pms_wait_kind = {
	.lacks = PMS_SAMPLER_NEEDS_PMU | PMS_SAMPLER_NEEDS_REGS,
	.site_size = sizeof(struct wait_site),
	.min_period = PMUSAMPLE_MIN_WAIT_PERIOD,
	.start = wait_start,
	.stop = wait_stop,
	.finish = wait_finish,
};
