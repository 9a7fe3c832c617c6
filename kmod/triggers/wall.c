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
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "base/refuse.h"
#include "base/task.h"
#include "sample/path.h"
#include "triggers/kinds.h"
#include "triggers/roster.h"
#include "triggers/tick.h"

/* Threads that are visited between two charges to the budget. */
#define BATCH 32

/* A pass that has overspent sleeps this much longer, so that the run's other triggers can fire. */
#define SAVING_TIME (10 * NSEC_PER_MSEC)

/* How often to start over with a thread that runs while it is read, or while the pass waits. */
#define RETRIES 8

/* How long a stop waits for the passes in all, and each time for a reader to make room. */
#define STOP_PATIENCE	(2 * NSEC_PER_SEC)
#define READER_PATIENCE	(HZ / 4)

/**
 * struct wall - one wall trigger in a run
 * @rings: the run's
 * @sites: the trigger's
 * @trigger: the trigger
 * @repeats: a thread that has not run gets repeats of its last sample
 * @thread: makes the passes
 * @timer: wakes it
 * @ticked: @timer has fired
 * @preempted: the thread that @timer has sampled, only for comparing
 * @pass_time: the time of this pass's tick
 * @ticks: how many this pass stands for
 * @charged_until: the budget has been charged for the work up to this time
 * @mm: whose memory @thread is using, or NULL
 * @deadline: set by a stop; threads that have not been visited by then are lost
 * @gave_up: that time has come, or no reader makes room
 * @give_up_reason: for the books
 * @roster: the threads of this pass
 */
struct wall {
	struct pms_rings *rings;
	struct pms_site __percpu *sites;
	const struct pms_trigger *trigger;
	bool repeats;
	struct task_struct *thread;
	struct hrtimer timer;
	bool ticked;
	const struct task_struct *preempted;
	u64 pass_time;
	u64 ticks;
	u64 charged_until;
	struct mm_struct *mm;
	u64 deadline;
	bool gave_up;
	enum pmusample_lost_reason give_up_reason;
	struct pms_roster roster;
};

static struct pms_site *site_on(const struct wall *wall, unsigned int cpu)
{
	return per_cpu_ptr(wall->sites, cpu);
}

/* Context: on the site's CPU, or anywhere for a hint. */
static bool has_room(const struct pms_site *site)
{
	const struct pms_lane *lane = &site->ring->lanes[PMS_LANE_IRQ];

	return pms_lane_used(lane) + site->sample_size + PMS_REPORTS_SIZE <= lane->size ||
	       site->sites->rings->flight.enabled;
}

/* The ticks of this pass in which the thread has existed. */
static u64 ticks_of(const struct wall *wall, const struct task_struct *task)
{
	if (likely(wall->ticks == 1))
		return 1;
	return min(wall->ticks,
		   max_t(s64, wall->pass_time - task->start_time, 0) / wall->trigger->period + 1);
}

/*
 * Sample the interrupted thread. False if there are no registers or no room: the pass,
 * which can wait, then samples it. Context: a hard interrupt.
 */
static bool sample_current(struct wall *wall, struct pt_regs *regs, u64 ticks)
{
	struct pms_site *site = this_cpu_ptr(wall->sites);

	if (!regs || !has_room(site))
		return false;
	if (pms_site_fire_for(site, current))
		pms_sample_take_observed(site, regs, ticks * wall->trigger->period, wall->pass_time,
					 PMUSAMPLE_THREAD_RUNNING);
	return true;
}

static enum hrtimer_restart wall_ticked(struct hrtimer *timer)
{
	struct wall *wall = container_of(timer, struct wall, timer);

	if (current->pid && current != wall->thread &&
	    sample_current(wall, get_irq_regs(), ticks_of(wall, current)))
		wall->preempted = current;
	smp_store_release(&wall->ticked, true); /* pairs with wait_for_tick() */
	wake_up_process(wall->thread);
	return HRTIMER_NORESTART;
}

static void give_back_mm(struct wall *wall)
{
	if (!wall->mm)
		return;
	kthread_unuse_mm(wall->mm);
	mmput_async(wall->mm);
	wall->mm = NULL;
}

/* Switch to a thread's address space. False if it has none. */
static bool borrow_mm(struct wall *wall, struct task_struct *task)
{
	if (!pms_task_has_user_side(task) || task->in_execve)
		return false;
	if (READ_ONCE(task->mm) != wall->mm) {
		give_back_mm(wall);
		wall->mm = get_task_mm(task);
		if (wall->mm)
			kthread_use_mm(wall->mm);
	}
	return wall->mm;
}

static void give_up(struct wall *wall, enum pmusample_lost_reason reason)
{
	if (!wall->gave_up)
		wall->give_up_reason = reason;
	wall->gave_up = true;
}

/* Charge the budget for the work so far, and sleep while it is overspent. */
static void keep_budget(struct wall *wall)
{
	struct pms_budget *budget = site_on(wall, get_cpu())->budget;
	u64 now = pms_now(), resume;

	pms_budget_charge(budget, wall->charged_until, max_t(s64, now - wall->charged_until, 0));
	resume = READ_ONCE(budget->resume);
	put_cpu();

	while (unlikely(max(now, resume) >= READ_ONCE(wall->deadline) || resume > now)) {
		ktime_t until = resume + SAVING_TIME;

		if (wall->gave_up || max(now, resume) >= READ_ONCE(wall->deadline)) {
			give_up(wall, PMUSAMPLE_LOST_BUDGET);
			break;
		}
		give_back_mm(wall);
		set_current_state(TASK_IDLE);
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
		now = pms_now();
	}
	wall->charged_until = cond_resched() ? pms_now() : now;
}

static void wait_for_room(struct wall *wall, unsigned int cpu)
{
	struct pms_site *site = site_on(wall, cpu);
	struct pms_rings *rings = wall->rings;

	give_back_mm(wall);
	keep_budget(wall);
	pms_rings_wake_reader(rings);
	if (!kthread_should_stop())
		wait_event_idle_timeout(rings->room_wait, has_room(site) || kthread_should_stop(), HZ);
	else if (!READ_ONCE(rings->reading) ||
		 !wait_event_idle_timeout(rings->room_wait, has_room(site), READER_PATIENCE))
		give_up(wall, PMUSAMPLE_LOST_FULL);
	wall->charged_until = pms_now();
}

/* Another trigger may have spent the budget since the pass last looked. */
static bool is_overspent(const struct wall *wall, const struct pms_site *site)
{
	u64 resume = READ_ONCE(site->budget->resume);

	return unlikely(resume > wall->charged_until) && resume > pms_now();
}

/* This CPU's site, with room and budget for a sample and interrupts off; NULL if the pass gave up. */
static struct pms_site *enter_site(struct wall *wall)
{
	while (likely(!wall->gave_up)) {
		struct pms_site *site;

		local_irq_disable();
		site = this_cpu_ptr(wall->sites);
		if (likely(has_room(site) && !is_overspent(wall, site)))
			return site;
		local_irq_enable();
		if (has_room(site))
			keep_budget(wall);
		else
			wait_for_room(wall, site->cpu);
	}
	return NULL;
}

static void count_lost(struct wall *wall, enum pmusample_lost_reason reason)
{
	struct pms_site *site;

	local_irq_disable();
	site = this_cpu_ptr(wall->sites);
	pms_site_fire(site);
	pms_site_lose(site, reason, wall->charged_until);
	local_irq_enable();
}

struct remote_sample {
	struct wall *wall;
	struct task_struct *task;
	u64 ticks;
	bool done;
};

static void sample_if_running(void *data)
{
	struct remote_sample *remote = data;

	if (current == remote->task)
		remote->done = sample_current(remote->wall, pms_arch_irq_regs(), remote->ticks);
}

/* True if the thread was running, and has been dealt with. */
static bool sample_running(struct wall *wall, struct task_struct *task, u64 ticks)
{
	struct remote_sample remote = { wall, task, ticks };
	unsigned int tries = 3;

	while (!remote.done && READ_ONCE(task->on_cpu) && !wall->gave_up) {
		unsigned int cpu = task_cpu(task);

		if (!has_room(site_on(wall, cpu)))
			wait_for_room(wall, cpu);
		else if (tries--)
			smp_call_function_single(cpu, sample_if_running, &remote, true);
		else
			break;
	}
	return remote.done;
}

static unsigned long switches_of(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* Whether a thread has stayed off the CPU since it had made @switches, so that reads of it agree. */
static bool has_not_run(const struct task_struct *task, unsigned long switches)
{
	smp_rmb(); /* after what has been read of it */
	/* Pairs with finish_task(), which comes after the switch is counted. */
	return !smp_load_acquire(&task->on_cpu) && switches_of(task) == switches;
}

/*
 * A repeat weighs one tick, so a late pass writes one for each tick. If those
 * would exceed the longest possible sample, it writes one heavier sample instead.
 */
static bool fits_repeats(const struct pms_site *site, u64 ticks)
{
	return ticks * sizeof(struct pmusample_repeat_record) <= site->sample_size;
}

/* Commit @count repeats. The slot has room for them, and its firing has been counted. */
static void commit_repeats(struct pms_slot *slot, struct pms_site *site,
			   const struct pms_roster_entry *thread, u64 count)
{
	const struct pmusample_repeat_record repeat = {
		.record = { sizeof(repeat), PMUSAMPLE_RECORD_REPEAT, 0, slot->time },
		.observed = thread->sampled_at,
		.tid = thread->tid,
		.cpu = site->cpu,
		.trigger = site->trigger_id,
	};

	while (unlikely(--count)) {
		pms_site_fire(site);
		*(struct pmusample_repeat_record *)slot->record = repeat;
		pms_lane_commit(slot->lane, sizeof(repeat));
		slot->record = pms_lane_next(slot->lane);
	}
	*(struct pmusample_repeat_record *)slot->record = repeat;
	pms_slot_commit(slot, site);
}

static noinline void fill_sleeper(struct wall *wall, struct pms_slot *slot, struct pms_site *site,
				  struct task_struct *task, bool has_mm, u8 state, u64 ticks)
{
	struct pms_sample sample = { .site = site, .task = task };
	struct pt_regs user_regs;
	unsigned long ip = 0;

	/* Its stack is not pinned. If that has been freed, the thread has run. */
	if (has_mm && !copy_from_kernel_nofault(&user_regs, task_pt_regs(task), sizeof(user_regs)))
		sample.sleeper_regs = &user_regs;
	if (!stack_trace_save_tsk(task, &ip, 1, PMS_ARCH_SLEEPER_SKIP))
		ip = 0;

	pms_slot_fill(slot, &sample, ticks * wall->trigger->period, ip, PMUSAMPLE_MODE_KERNEL, false);
	pms_slot_observe(slot, wall->pass_time, task_cpu(task), state);
	if (!ip)
		slot->record->record.flags |= PMUSAMPLE_SAMPLE_NO_IP;
}

/* Whether the thread's last full sample is in the stream that is being written. */
static bool is_repeatable(const struct wall *wall, const struct pms_roster_entry *thread)
{
	return thread->sampled_at > READ_ONCE(wall->rings->stream_begin);
}

/*
 * Sample a thread that is not running, or count why not. Returns how many of @ticks
 * were sampled, filtered or lost. Returns 0, and counts nothing, if the thread has
 * exited, the pass has given up, or (with @may_retry) the thread has run meanwhile.
 */
static u64 sample_sleeper(struct wall *wall, struct pms_roster_entry *thread, u64 ticks,
			  bool may_retry)
{
	struct task_struct *task = thread->task;
	unsigned long switches = switches_of(task);
	u8 state = pms_task_state(READ_ONCE(task->__state));
	const void *cgroups = rcu_access_pointer(task->cgroups);
	bool repeat, has_mm, saved;
	struct pms_site *site;
	struct pms_slot slot;

	if (switches != thread->switches || state != thread->state || cgroups != thread->cgroups ||
	    (unlikely(ticks > 1) && !fits_repeats(raw_cpu_ptr(wall->sites), ticks)))
		thread->sampled_at = 0;
	do {
		repeat = is_repeatable(wall, thread);
		has_mm = !repeat && borrow_mm(wall, task);
		site = enter_site(wall);
		if (!site)
			return 0;
		/* If it had to wait, it gave the address space back, and a new stream may have begun. */
		if (repeat ? is_repeatable(wall, thread) : !has_mm || wall->mm)
			break;
		local_irq_enable();
	} while (true);

	/* Check before reading its stacks too: a switch is counted before the registers are saved. */
	saved = has_not_run(task, switches);
	if ((!saved && may_retry) || READ_ONCE(task->exit_state)) {
		local_irq_enable();
		return 0;
	}
	/* The filter is asked again, since the thread may have left its cgroup meanwhile. */
	if (!pms_site_fire_for(site, task) ||
	    !pms_slot_open(&slot, site, PMUSAMPLE_MODE_KERNEL, false)) {
		local_irq_enable();
		return ticks;
	}
	if (repeat && saved) {
		commit_repeats(&slot, site, thread, ticks);
	} else {
		u64 weight = wall->repeats && fits_repeats(site, ticks) ? 1 : ticks;

		if (saved)
			fill_sleeper(wall, &slot, site, task, has_mm, state, weight);
		saved = saved && has_not_run(task, switches);
		if (saved) {
			pms_slot_commit(&slot, site);
			ticks = weight;
		} else {
			pms_slot_abandon(&slot, site, may_retry);
			ticks = may_retry ? 0 : ticks;
		}
		thread->sampled_at = saved && weight == 1 && wall->repeats ? slot.time : 0;
		thread->switches = switches;
		thread->state = state;
		thread->cgroups = cgroups;
	}
	local_irq_enable();
	return ticks;
}

/* Count as many firings as the thread's samples would have been. */
static void lose_thread(struct wall *wall, enum pmusample_lost_reason reason, u64 ticks)
{
	u64 firings = wall->repeats && fits_repeats(raw_cpu_ptr(wall->sites), ticks) ? ticks : 1;

	while (firings--)
		count_lost(wall, reason);
}

static void visit(struct wall *wall, struct pms_roster_entry *thread)
{
	struct task_struct *task = thread->task;
	u64 ticks = ticks_of(wall, task);
	int retries = RETRIES;

	while (ticks && !READ_ONCE(task->exit_state)) {
		u64 done;

		if (unlikely(wall->gave_up)) {
			lose_thread(wall, wall->give_up_reason, ticks);
			return;
		}
		if (READ_ONCE(task->on_cpu) && sample_running(wall, task, ticks))
			return;
		done = sample_sleeper(wall, thread, ticks, retries > 0);
		retries -= !done;
		ticks -= done;
	}
	/* A thread that exits at about the time of its only tick was owed nothing. */
	if (unlikely(ticks) && (ticks > 1 || pms_now() > wall->pass_time + wall->trigger->period))
		lose_thread(wall, PMUSAMPLE_LOST_GONE, ticks);
}

/* List the threads of this pass, and put the others in the books. */
static void list_threads(struct wall *wall)
{
	const struct pms_filter *filter = &raw_cpu_ptr(wall->sites)->filter;
	struct pms_roster *roster = &wall->roster;
	struct pms_site *site;

	pms_roster_begin(roster);
	while (pms_roster_extend(roster, filter, wall->preempted))
		keep_budget(wall);

	local_irq_disable();
	site = this_cpu_ptr(wall->sites);
	local_add(roster->filtered, &site->fired);
	local_add(roster->filtered, &site->filtered[PMUSAMPLE_FILTERED_TASK]);
	local_irq_enable();
	while (roster->unlisted--)
		count_lost(wall, PMUSAMPLE_LOST_FULL);
}

/*
 * Visit the batches in steps of about the golden ratio. However much of a pass is
 * made, it is then spread evenly over old threads and new.
 */
static void pass(struct wall *wall)
{
	unsigned int count, batches, step, batch = 0, i;
	struct pms_roster_entry *threads;

	wall->charged_until = pms_now();
	list_threads(wall);
	threads = wall->roster.now.entries;
	count = wall->roster.now.count;
	batches = DIV_ROUND_UP(count, BATCH);
	for (step = batches * 618 / 1000 + 1; batches && gcd(step, batches) != 1; step++)
		;
	do {
		for (i = batch * BATCH; i < min(count, (batch + 1) * BATCH); i++) {
			visit(wall, &threads[i]);
			put_task_struct(threads[i].task);
		}
		keep_budget(wall);
		batch = batches ? (batch + step) % batches : 0;
	} while (batch);
	give_back_mm(wall);
}

/* The timer is on this thread's CPU, where it will most likely wake. False if a stop came first. */
static bool wait_for_tick(struct wall *wall)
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
	struct wall *wall = data;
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
	struct wall *wall = pms_alloc(sites->rings->memory, sizeof(*wall));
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
	struct wall *wall = state;

	WRITE_ONCE(wall->deadline, pms_now() + STOP_PATIENCE);
	kthread_stop(wall->thread);
}

static void wall_finish(void *state)
{
	struct wall *wall = state;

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
	.lacks = PMS_SAMPLER_NEEDS_PMU | PMS_SAMPLER_NEEDS_REGS | PMS_SAMPLER_NEEDS_CURRENT,
	.min_period = PMUSAMPLE_MIN_WALL_PERIOD,
	.ticks = true,
	.slow_stop = true,
	.check = wall_check,
	.start = wall_start,
	.stop = wall_stop,
	.finish = wall_finish,
};
