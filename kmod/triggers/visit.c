// SPDX-License-Identifier: GPL-2.0-only
/* How a wall pass samples each thread, within the budget and the ring's room. See wall.c. */

#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "base/task.h"
#include "sample/path.h"
#include "sample/samplers/stack.h"
#include "triggers/visit.h"
#include "unwind/unwinder.h"

/* A pass that has overspent sleeps this much longer, so that the run's other triggers can fire. */
#define SAVING_TIME (10 * NSEC_PER_MSEC)

/* How often to start over with a thread that runs while it is read, or while the pass waits. */
#define RETRIES 8

/* After a stop, how long to wait each time for a reader to make room. */
#define READER_PATIENCE	(HZ / 4)

static struct pms_site *site_on(const struct pms_wall *wall, unsigned int cpu)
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
static u64 ticks_of(const struct pms_wall *wall, const struct task_struct *task)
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
static bool sample_current(struct pms_wall *wall, struct pt_regs *regs, u64 ticks)
{
	struct pms_site *site = this_cpu_ptr(wall->sites);

	if (!regs || !has_room(site))
		return false;
	if (pms_site_fire_for(site, current))
		pms_sample_take_observed(site, regs, ticks * wall->trigger->period, wall->pass_time,
					 PMUSAMPLE_THREAD_RUNNING, NULL);
	return true;
}

/* For the tick's own interrupt. */
bool pms_wall_sample_interrupted(struct pms_wall *wall, struct pt_regs *regs)
{
	return sample_current(wall, regs, ticks_of(wall, current));
}

void pms_wall_put_mm(struct pms_wall *wall)
{
	if (!wall->mm)
		return;
	kthread_unuse_mm(wall->mm);
	mmput_async(wall->mm);
	wall->mm = NULL;
}

/* Switch to a thread's address space. False if it has none. */
static bool borrow_mm(struct pms_wall *wall, struct task_struct *task)
{
	if (!pms_task_has_user_side(task) || task->in_execve)
		return false;
	if (READ_ONCE(task->mm) != wall->mm) {
		pms_wall_put_mm(wall);
		wall->mm = get_task_mm(task);
		if (wall->mm)
			kthread_use_mm(wall->mm);
	}
	return wall->mm;
}

static void give_up(struct pms_wall *wall, enum pmusample_lost_reason reason)
{
	if (!wall->gave_up)
		wall->give_up_reason = reason;
	wall->gave_up = true;
}

/* Charge the budget for the work so far, and sleep while it is overspent. */
void pms_wall_keep_budget(struct pms_wall *wall)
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
		pms_wall_put_mm(wall);
		set_current_state(TASK_IDLE);
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
		now = pms_now();
	}
	wall->charged_until = cond_resched() ? pms_now() : now;
}

static void wait_for_room(struct pms_wall *wall, unsigned int cpu)
{
	struct pms_site *site = site_on(wall, cpu);
	struct pms_rings *rings = wall->rings;

	pms_wall_put_mm(wall);
	pms_wall_keep_budget(wall);
	pms_rings_wake_reader(rings);
	if (!kthread_should_stop())
		wait_event_idle_timeout(rings->room_wait, has_room(site) || kthread_should_stop(), HZ);
	else if (!READ_ONCE(rings->reading) ||
		 !wait_event_idle_timeout(rings->room_wait, has_room(site), READER_PATIENCE))
		give_up(wall, PMUSAMPLE_LOST_FULL);
	wall->charged_until = pms_now();
}

static bool may_add_unfinished(const struct pms_site *site)
{
	const struct pms_lane *lane = &site->ring->lanes[PMS_LANE_IRQ];

	return pms_lane_used(lane) <= lane->size / 4 || !pms_unwinder_is_served(site->unwinder) ||
	       site->sites->rings->flight.enabled || kthread_should_stop();
}

/* The stream waits for a table only until a lane is half full. A pass can wait instead of filling it. */
static noinline void wait_for_tables(struct pms_wall *wall)
{
	const struct pms_site *site = raw_cpu_ptr(wall->sites);

	if ((long)(READ_ONCE(wall->unfinished_lane->tail) - wall->unfinished_at) > 0) {
		wall->unfinished_lane = NULL;
		return;
	}
	while (!may_add_unfinished(site)) {
		pms_wall_put_mm(wall);
		pms_wall_keep_budget(wall);
		pms_rings_wake_reader(wall->rings);
		wait_event_idle_timeout(wall->rings->room_wait, may_add_unfinished(site), HZ / 10);
		wall->charged_until = pms_now();
		site = raw_cpu_ptr(wall->sites);
	}
}

/* Another trigger may have spent the budget since the pass last looked. */
static bool is_overspent(const struct pms_wall *wall, const struct pms_site *site)
{
	u64 resume = READ_ONCE(site->budget->resume);

	return unlikely(resume > wall->charged_until) && resume > pms_now();
}

/* This CPU's site, with room and budget for a sample and interrupts off; NULL if the pass gave up. */
static struct pms_site *enter_site(struct pms_wall *wall)
{
	while (likely(!wall->gave_up)) {
		struct pms_site *site;

		local_irq_disable();
		site = this_cpu_ptr(wall->sites);
		if (likely(has_room(site) && !is_overspent(wall, site)))
			return site;
		local_irq_enable();
		if (has_room(site))
			pms_wall_keep_budget(wall);
		else
			wait_for_room(wall, site->cpu);
	}
	return NULL;
}

void pms_wall_lose(struct pms_wall *wall, enum pmusample_lost_reason reason)
{
	struct pms_site *site;

	local_irq_disable();
	site = this_cpu_ptr(wall->sites);
	pms_site_fire(site);
	pms_site_lose(site, reason, wall->charged_until);
	local_irq_enable();
}

struct remote_sample {
	struct pms_wall *wall;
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
static bool sample_running(struct pms_wall *wall, struct task_struct *task, u64 ticks)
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

static void put_repeat(struct pms_slot *slot, const struct pms_site *site,
		       const struct pms_roster_entry *thread)
{
	*(struct pmusample_repeat_record *)slot->record = (struct pmusample_repeat_record) {
		.record = { sizeof(struct pmusample_repeat_record), PMUSAMPLE_RECORD_REPEAT, 0,
			    slot->time },
		.observed = thread->sampled_at,
		.tid = thread->tid,
		.cpu = site->cpu,
		.trigger = site->trigger_id,
	};
}

/* Commit the repeat in the slot, and count a firing for one more behind it. */
static void next_repeat(struct pms_slot *slot, struct pms_site *site)
{
	pms_site_fire(site);
	pms_lane_commit(slot->lane, sizeof(struct pmusample_repeat_record));
	slot->record = pms_lane_next(slot->lane);
}

/* Commit @count repeats. The slot has room for them, and its firing has been counted. */
static void commit_repeats(struct pms_slot *slot, struct pms_site *site,
			   const struct pms_roster_entry *thread, u64 count)
{
	put_repeat(slot, site, thread);
	while (--count) {
		next_repeat(slot, site);
		put_repeat(slot, site, thread);
	}
	pms_slot_commit(slot, site);
}

static noinline void fill_sleeper(struct pms_wall *wall, struct pms_slot *slot, struct pms_site *site,
				  struct task_struct *task, bool has_mm, u8 state, u64 ticks)
{
	struct pms_sample sample = { .site = site, .task = task };
	struct pt_regs user_regs;
	u64 frames[2], ip;

	/* Its stack is not pinned. If that has been freed, the thread has run. */
	if (has_mm && !copy_from_kernel_nofault(&user_regs, task_pt_regs(task), sizeof(user_regs)))
		sample.sleeper_regs = &user_regs;
	ip = pms_walk_sleeper(&(struct pms_walk) { frames, frames + 1 }, task) ? frames[0] : 0;

	pms_slot_fill(slot, &sample, site->samplers, ticks * wall->trigger->period, ip,
		      PMUSAMPLE_MODE_KERNEL, false);
	pms_slot_observe(slot, wall->pass_time, task, state);
	if (!ip)
		slot->record->record.flags |= PMUSAMPLE_SAMPLE_NO_IP;
}

/*
 * Whether a sample holds for as long as its thread does not run. A stack that waits for a table
 * may yet be cut, a mutex can change hands, and a cgroup's quota comes and goes.
 */
static bool stays_true(const struct pms_site *site, const struct pmusample_sample_record *sample)
{
	const struct pmusample_section *call = site->action->record.samplers & PMUSAMPLE_SAMPLER(SYSCALL) ?
					       pms_section_of(sample, PMUSAMPLE_SECTION_SYSCALL) : NULL;

	return !pms_is_unfinished(&sample->record) && sample->state != PMUSAMPLE_THREAD_RUNNABLE &&
	       !(call && call->info == PMUSAMPLE_OBJECT_MUTEX);
}

/* Whether the thread's last full sample is in the stream that is being written. */
static bool is_repeatable(const struct pms_wall *wall, const struct pms_roster_entry *thread)
{
	return thread->sampled_at > READ_ONCE(wall->rings->stream_begin);
}

/*
 * Sample a thread that is not running, or count why not. Returns how many of @ticks
 * were sampled, filtered or lost. Returns 0, and counts nothing, if the thread has
 * exited, the pass has given up, or (with @may_retry) the thread has run meanwhile.
 */
static u64 sample_sleeper(struct pms_wall *wall, struct pms_roster_entry *thread, u64 ticks,
			  bool may_retry)
{
	struct task_struct *task = thread->task;
	unsigned long switches = switches_of(task);
	u8 state = pms_task_state(READ_ONCE(task->__state));
	const void *cgroups = rcu_access_pointer(task->cgroups);
	bool repeat, has_mm, saved, whole;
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
		whole = saved && stays_true(site, slot.record);
		if (saved) {
			if (unlikely(pms_is_unfinished(&slot.record->record))) {
				wall->unfinished_lane = &site->ring->lanes[PMS_LANE_IRQ];
				wall->unfinished_at = wall->unfinished_lane->head;
			}
			pms_slot_commit(&slot, site);
			ticks = weight;
		} else {
			pms_slot_abandon(&slot, site, may_retry);
			ticks = may_retry ? 0 : ticks;
		}
		thread->sampled_at = whole && weight == 1 && wall->repeats ? slot.time : 0;
		thread->switches = switches;
		thread->state = state;
		thread->cgroups = cgroups;
	}
	local_irq_enable();
	return ticks;
}

static __always_inline bool is_as_sampled(const struct pms_wall *wall,
					  const struct pms_roster_entry *thread)
{
	struct task_struct *task = thread->task;

	return is_repeatable(wall, thread) && !READ_ONCE(task->exit_state) &&
	       pms_task_state(READ_ONCE(task->__state)) == thread->state &&
	       rcu_access_pointer(task->cgroups) == thread->cgroups && has_not_run(task, thread->switches);
}

/*
 * Most threads of most passes have not run, so one slot takes the repeats of several.
 * Returns how many of the first @count threads have been dealt with.
 */
static unsigned int repeat_sleepers(struct pms_wall *wall, const struct pms_roster_entry *threads,
				    unsigned int count)
{
	struct pms_site *site = wall->ticks == 1 && is_as_sampled(wall, threads) ? enter_site(wall) : NULL;
	unsigned int done = 0;
	struct pms_slot slot;

	if (!site)
		return 0;
	/* Ask again, since enter_site() may have waited. */
	if (!is_as_sampled(wall, threads))
		goto out;
	done = 1;
	pms_site_fire(site);
	if (!pms_slot_open(&slot, site, PMUSAMPLE_MODE_KERNEL, false))
		goto out;
	put_repeat(&slot, site, threads);
	for (; done < count && fits_repeats(site, done + 1) && is_as_sampled(wall, &threads[done]);
	     done++) {
		next_repeat(&slot, site);
		put_repeat(&slot, site, &threads[done]);
	}
	pms_slot_commit(&slot, site);
out:
	local_irq_enable();
	return done;
}

/* Count as many firings as the thread's samples would have been. */
static void lose_thread(struct pms_wall *wall, enum pmusample_lost_reason reason, u64 ticks)
{
	u64 firings = wall->repeats && fits_repeats(raw_cpu_ptr(wall->sites), ticks) ? ticks : 1;

	while (firings--)
		pms_wall_lose(wall, reason);
}

static void visit(struct pms_wall *wall, struct pms_roster_entry *thread)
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

/* Sample each of the threads, or count why not, and drop the references to them. */
void pms_wall_visit(struct pms_wall *wall, struct pms_roster_entry *threads, unsigned int count)
{
	unsigned int i, done;

	for (i = 0; i < count; i += done ?: 1) {
		if (unlikely(wall->unfinished_lane))
			wait_for_tables(wall);
		done = repeat_sleepers(wall, &threads[i], count - i);
		if (!done)
			visit(wall, &threads[i]);
	}
	for (i = 0; i < count; i++)
		put_task_struct(threads[i].task);
}
