// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wall trigger. At each tick a kernel thread makes a pass over all threads. The
 * tick's interrupt samples the thread that the pass is about to preempt, and an IPI
 * samples each that is running on another CPU. The pass reads the rest from their saved
 * state. It takes no sleeping lock of theirs and never faults, so none can hold it up.
 *
 * A pass stands for every tick since the last one, so a thread's samples add up
 * to the time that passed, however slow the passes are. A stop lets the pass end.
 */

#include <asm/irq_regs.h>
#include <linux/gcd.h>
#include <linux/kthread.h>

#include "base/refuse.h"
#include "sample/path.h"
#include "triggers/kinds.h"
#include "triggers/tick.h"
#include "triggers/visit.h"

/* Threads that are visited between two charges to the budget. */
#define BATCH 32

/* How long a stop waits for the passes in all. */
#define STOP_PATIENCE	(2 * NSEC_PER_SEC)

static enum hrtimer_restart wall_ticked(struct hrtimer *timer)
{
	struct pms_wall *wall = container_of(timer, struct pms_wall, timer);

	if (current->pid && current != wall->thread &&
	    pms_wall_sample_interrupted(wall, get_irq_regs()))
		wall->preempted = current;
	smp_store_release(&wall->ticked, true); /* pairs with wait_for_tick() */
	wake_up_process(wall->thread);
	return HRTIMER_NORESTART;
}

/* List the threads of this pass, and put the others in the books. */
static void list_threads(struct pms_wall *wall)
{
	const struct pms_filter *filter = &raw_cpu_ptr(wall->sites)->filter;
	struct pms_roster *roster = &wall->roster;
	struct pms_site *site;

	pms_roster_begin(roster);
	while (pms_roster_extend(roster, filter, wall->preempted))
		pms_wall_keep_budget(wall);

	local_irq_disable();
	site = this_cpu_ptr(wall->sites);
	local_add(roster->filtered, &site->fired);
	local_add(roster->filtered, &site->filtered[PMUSAMPLE_FILTERED_TASK]);
	local_irq_enable();
	while (roster->unlisted--)
		pms_wall_lose(wall, PMUSAMPLE_LOST_FULL);
}

/*
 * Visit the batches in steps of about the golden ratio. However much of a pass is
 * made, it is then spread evenly over old threads and new.
 */
static void pass(struct pms_wall *wall)
{
	unsigned int count, batches, step, batch = 0;
	struct pms_roster_entry *threads;

	wall->charged_until = pms_now();
	list_threads(wall);
	threads = wall->roster.now.entries;
	count = wall->roster.now.count;
	batches = DIV_ROUND_UP(count, BATCH);
	for (step = batches * 618 / 1000 + 1; batches && gcd(step, batches) != 1; step++)
		;
	do {
		pms_wall_visit(wall, threads + batch * BATCH,
			       min_t(unsigned int, count - batch * BATCH, BATCH));
		pms_wall_keep_budget(wall);
		batch = batches ? (batch + step) % batches : 0;
	} while (batch);
	pms_wall_put_mm(wall);
}

/* The timer is on this thread's CPU, where it will most likely wake. False if a stop came first. */
static bool wait_for_tick(struct pms_wall *wall)
{
	wall->ticked = false;
	wall->preempted = NULL;
	hrtimer_start(&wall->timer, wall->pass_time, HRTIMER_MODE_ABS_PINNED_HARD);
	for (;;) {
		set_current_state(TASK_IDLE);
		/* Pairs with wall_ticked(). */
		if (smp_load_acquire(&wall->ticked) || kthread_should_stop())
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	hrtimer_cancel(&wall->timer);
	return wall->ticked;
}

static int wall_thread(void *data)
{
	struct pms_wall *wall = data;
	u64 tick = 0, last;
	bool stopping;

	do {
		last = tick;
		wall->pass_time = pms_tick_next(wall->trigger, wall->rings->start_time, &tick, pms_now());
		wall->ticks = tick - last;
		stopping = kthread_should_stop();
		if (!wait_for_tick(wall)) {
			/* Stopped before this tick. Make one more pass if the last one overran any. */
			if (!--wall->ticks)
				break;
			wall->pass_time = pms_now();
			stopping = true;
		}
		/* The first pass also covers the time spent starting, which is not throttling. */
		if (last && wall->ticks > 1) {
			local_irq_disable();
			pms_site_throttled(this_cpu_ptr(wall->sites),
					   (wall->ticks - 1) * wall->trigger->period);
			local_irq_enable();
		}
		pass(wall);
	} while (!stopping);
	return 0;
}

static void *wall_start(struct pms_sites *sites, const struct pms_trigger *trigger)
{
	struct pms_wall *wall = pms_alloc(sites->rings->memory, sizeof(*wall));
	struct task_struct *thread;

	if (!wall)
		return ERR_PTR(-ENOMEM);
	thread = kthread_create(wall_thread, wall, "pmusample-wall");
	if (IS_ERR(thread)) {
		pms_free(wall);
		return ERR_CAST(thread);
	}
	wall->rings = sites->rings;
	wall->sites = pms_sites_of(sites, trigger->record.id);
	wall->trigger = trigger;
	wall->thread = thread;
	/* A flight recorder could overwrite the sample that a repeat refers to. */
	wall->repeats = !sites->rings->flight.enabled &&
			!(raw_cpu_ptr(wall->sites)->action->record.samplers &
			  pms_samplers_with(PMS_SAMPLER_CHANGES_IN_SLEEP));
	wall->deadline = U64_MAX;
	wall->roster.memory = sites->rings->memory;
	hrtimer_setup(&wall->timer, wall_ticked, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	/* At normal priority, a pass would see the machine only at moments when a CPU came free. */
	sched_set_fifo_low(thread);
	wake_up_process(thread);
	return wall;
}

static void wall_stop(void *state)
{
	struct pms_wall *wall = state;

	WRITE_ONCE(wall->deadline, pms_now() + STOP_PATIENCE);
	kthread_stop(wall->thread);
}

static void wall_finish(void *state)
{
	struct pms_wall *wall = state;

	pms_roster_destroy(&wall->roster);
	pms_free(wall);
}

static int wall_check(const struct pms_trigger *trigger, const struct pms_action *action,
		      struct netlink_ext_ack *extack)
{
	if (trigger->some_cpus)
		return pms_refuse(extack, -EINVAL,
				  PMS_EVENT_FMT "it samples threads, and takes no list of CPUs",
				  trigger->event.name);
	return 0;
}

const struct pms_trigger_kind pms_wall_kind = {
	.min_period = PMUSAMPLE_MIN_WALL_PERIOD,
	.ticks = true,
	.slow_stop = true,
	.check = wall_check,
	.start = wall_start,
	.stop = wall_stop,
	.finish = wall_finish,
};
