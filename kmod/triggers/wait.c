// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wait trigger. A wait lasts from the switch away from a blocked thread to
 * the switch back. That runs in the outgoing thread, so it leaves the sample to
 * an interrupt, which arrives in the incoming one, still inside its wait.
 */

#include <trace/events/sched.h>

#include "arch/arch.h"
#include "base/probe.h"
#include "base/task.h"
#include "base/thread_table.h"
#include "sample/sample.h"

/* The words of a blocked thread's entry. */
enum { BLOCKED_SINCE, BLOCKED_STATE, BLOCKED_WORDS };

struct waits {
	struct pms_run *run;
	const struct pms_trigger *trigger;
	struct pms_thread_table *blocked;
	struct pms_probe probe;
};

static struct pms_site *site_of(const struct waits *waits, unsigned int cpu)
{
	return pms_run_site(waits->run, cpu, waits->trigger->record.id);
}

/* Context: a hard interrupt, or a CPU on its way down. */
static void sample_resumed(struct irq_work *work)
{
	struct pms_site *site = container_of(work, struct pms_site, wait.work);
	struct pt_regs *regs = site->wait.task == current ? pms_arch_irq_regs() : NULL;

	if (regs && !user_mode(regs))
		pms_sample_take_observed(site, regs, site->wait.duration, site->wait.since,
					 site->wait.state);
	else
		pms_site_lose(site, PMUSAMPLE_LOST_GONE, pms_now());
	site->wait.task = NULL;
}

static void note_blocked(struct waits *waits, struct pms_site *site, unsigned int state)
{
	u64 *entry = pms_thread_table_add(waits->blocked, current);

	if (entry) {
		entry[BLOCKED_SINCE] = pms_now();
		entry[BLOCKED_STATE] = pms_task_state(state);
	} else if (site->trigger) {
		/* It cannot be timed, so it may have been long. */
		pms_site_fire(site);
		pms_site_lose(site, PMUSAMPLE_LOST_FULL, pms_now());
	}
}

static void note_resumed(struct pms_site *site, struct task_struct *task, const u64 *entry)
{
	u64 now = pms_now();
	s64 duration = now - entry[BLOCKED_SINCE];

	if (duration <= (s64)site->trigger->period || !pms_site_fire_for(site, task))
		return;
	if (site->wait.task) {
		pms_site_lose(site, PMUSAMPLE_LOST_BUSY, now);
		return;
	}
	site->wait.task = task;
	site->wait.since = entry[BLOCKED_SINCE];
	site->wait.duration = duration;
	site->wait.state = entry[BLOCKED_STATE];
	irq_work_queue(&site->wait.work);
	pms_arch_hasten_irq_work();
}

/* Context: under the run queue's lock. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct waits *waits = data;
	const struct pms_filter *filter = &waits->run->filters[waits->trigger->record.action - 1];
	struct pms_site *site = site_of(waits, smp_processor_id());
	const u64 *entry = pms_thread_table_find(waits->blocked, next);

	if (entry) {
		if (site->trigger)
			note_resumed(site, next, entry);
		pms_thread_table_remove(waits->blocked, entry);
	}

	/* A pending signal leaves a thread runnable, whatever it had meant to do. */
	if (!preempt && prev_state && !(prev_state & TASK_DEAD) && !task_is_running(prev) &&
	    pms_filter_passes(filter, prev))
		note_blocked(waits, site, prev_state);
}

static void wait_finish(void *state)
{
	struct waits *waits = state;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&site_of(waits, cpu)->wait.work);
	pms_thread_table_free(waits->blocked);
	pms_free(waits);
}

static void *wait_start(struct pms_run *run, const struct pms_trigger *trigger)
{
	struct waits *waits = pms_alloc(&run->memory, sizeof(*waits));
	unsigned int cpu;
	int err;

	if (!waits)
		return ERR_PTR(-ENOMEM);
	waits->run = run;
	waits->trigger = trigger;
	for_each_possible_cpu(cpu)
		site_of(waits, cpu)->wait.work = IRQ_WORK_INIT_HARD(sample_resumed);

	waits->blocked = pms_thread_table_alloc(&run->memory, BLOCKED_WORDS);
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
	.refused_samplers = PMUSAMPLE_SAMPLER(BRANCHES) | PMUSAMPLE_SAMPLER(REGS),
	.min_period = PMUSAMPLE_MIN_WAIT_PERIOD,
	.start = wait_start,
	.stop = wait_stop,
	.finish = wait_finish,
};
