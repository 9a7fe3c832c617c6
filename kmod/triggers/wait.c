// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wait trigger. A wait lasts from the context switch away from a blocked thread to
 * the switch back. The probe on the second switch runs in the outgoing thread, so it
 * queues an interrupt. That arrives in the thread that waited, which is still inside the
 * call that blocked, and takes the sample.
 *
 * For the waker sampler, a third probe runs in whoever ends the wait. It notes who that is, and
 * if the wait is long enough already, writes its stacks as a record of their own.
 */

#include <linux/perf_event.h>
#include <trace/events/sched.h>

#include "arch/arch.h"
#include "base/task.h"
#include "base/thread_table.h"
#include "sample/sample.h"
#include "triggers/kinds.h"
#include "triggers/packets.h"

/* A blocked thread's entry. Without the waker sampler it ends before @woken_at. */
struct blocked {
	u64 since;
	u8 state;
	u8 context;
	bool by_signal;
	u64 woken_at;
	u32 waker_tid, waker_pid;
	char waker_comm[PMUSAMPLE_COMM_SIZE];
};

/**
 * struct waits - one wait trigger in a run
 * @sites: the trigger's
 * @blocked: the threads that are blocked
 * @threshold: the trigger's
 * @with_wakers: its action has the waker sampler
 * @complete_since: a blocked thread that has no entry has been blocked since this time; or 0
 * @stack_samplers: those of the action's samplers that a waker gets
 * @switched: the probe on switches
 * @waking: the probe on wake-ups
 * @packets: tells a sender's wake-ups from the network's
 */
struct waits {
	struct pms_site __percpu *sites;
	struct pms_thread_table *blocked;
	s64 threshold;
	bool with_wakers;
	u64 complete_since;
	pms_sampler_fn stack_samplers[3];
	struct pms_probe switched, waking;
	struct pms_packets packets;
};

/* While @task is set, @work is on its way to sample a wait of that thread's, which has ended. */
struct wait_site {
	struct pms_site site;
	struct irq_work work;
	struct task_struct *task;
	u64 since;
	u64 duration;
	u8 state;
	struct pmusample_waker_section waker;
	struct pt_regs waker_regs;
};

static struct wait_site *wait_site_of(struct pms_site *site)
{
	return container_of(site, struct wait_site, site);
}

/* Context: a hard interrupt, or a CPU on its way down. */
static void sample_resumed(struct irq_work *work)
{
	struct wait_site *wait = container_of(work, struct wait_site, work);
	struct pms_site *site = &wait->site;
	struct pt_regs *regs = wait->task == current ? pms_arch_irq_regs() : NULL;

	if (regs && !user_mode(regs))
		pms_sample_take_observed(site, regs, wait->duration, wait->since, wait->state,
					 &wait->waker);
	else
		pms_site_lose(site, PMUSAMPLE_LOST_GONE, pms_now());
	wait->task = NULL;
}

/*
 * Most wake-ups are a task's, and no signal. So that is what an entry says until probe_waking()
 * finds otherwise.
 */
static __always_inline void begin_entry(struct blocked *entry, u64 since, unsigned int state)
{
	entry->since = since;
	entry->state = pms_task_state(state);
	entry->context = PMUSAMPLE_CONTEXT_TASK;
	entry->by_signal = false;
}

static void note_blocked(struct waits *waits, struct pms_site *site, unsigned int state)
{
	struct blocked *entry = (void *)pms_thread_table_add(waits->blocked, current);

	if (entry) {
		begin_entry(entry, pms_now(), state);
		if (waits->with_wakers)
			entry->woken_at = 0;
		return;
	}
	WRITE_ONCE(waits->complete_since, 0);
	if (site->trigger) {
		/* This wait cannot be timed. It may turn out long, so count it as lost. */
		pms_site_fire(site);
		pms_site_lose(site, PMUSAMPLE_LOST_FULL, pms_now());
	}
}

/* A thread that was woken while it was still leaving its CPU has no waker, and was never blocked. */
static void describe_waker(struct pmusample_waker_section *waker, const struct blocked *entry, u64 now)
{
	*waker = (struct pmusample_waker_section) {
		PMS_SECTION(WAKER, sizeof(*waker), 0),
		.runnable = now - clamp(entry->woken_at, entry->since, now),
	};
	if (!entry->woken_at)
		return;
	waker->section.info = entry->context;
	waker->section.valid = PMUSAMPLE_WAKER_HAS_TIME |
			       (entry->by_signal ? PMUSAMPLE_WAKER_IS_SIGNAL : 0);
	waker->time = entry->woken_at;
	if (!entry->waker_tid)
		return;
	waker->section.valid |= PMUSAMPLE_WAKER_HAS_TASK;
	waker->pid = entry->waker_pid;
	waker->tid = entry->waker_tid;
	memcpy(waker->comm, entry->waker_comm, strnlen(entry->waker_comm, sizeof(waker->comm) - 1));
}

static void note_resumed(struct waits *waits, struct pms_site *site, struct task_struct *task,
			 const struct blocked *entry)
{
	struct wait_site *wait = wait_site_of(site);
	u64 now = pms_now();
	s64 duration = now - entry->since;

	if (duration <= waits->threshold || !pms_site_fire_for(site, task))
		return;
	if (wait->task) {
		pms_site_lose(site, PMUSAMPLE_LOST_BUSY, now);
		return;
	}
	wait->task = task;
	wait->since = entry->since;
	wait->duration = duration;
	wait->state = entry->state;
	if (waits->with_wakers)
		describe_waker(&wait->waker, entry, now);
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
			note_resumed(waits, site, next, (const void *)entry);
		pms_thread_table_remove(waits->blocked, entry);
	}

	/* A pending signal leaves a thread runnable, whatever it had meant to do. */
	if (!preempt && prev_state && !(prev_state & TASK_DEAD) && !task_is_running(prev) &&
	    pms_filter_passes(&site->filter, prev))
		note_blocked(waits, site, prev_state);
}

/* The entry of a thread whose wait began before the run, which then counts from there; or NULL. */
static noinline struct blocked *add_earlier(struct waits *waits, struct task_struct *task)
{
	u64 since = READ_ONCE(waits->complete_since);
	struct blocked *entry;

	if (!since || !pms_filter_passes(&this_cpu_ptr(waits->sites)->filter, task))
		return NULL;
	/*
	 * A thread that was preempted on its way to sleep can run and block meanwhile, and add its own
	 * entry. So look again, in try_to_wake_up()'s order.
	 */
	if (smp_load_acquire(&task->on_rq) || smp_load_acquire(&task->on_cpu))
		return NULL;
	entry = (void *)pms_thread_table_find(waits->blocked, task);
	if (entry)
		return entry;
	entry = (void *)pms_thread_table_add(waits->blocked, task);
	if (entry)
		begin_entry(entry, max(since, task->start_time), READ_ONCE(task->__state));
	return entry;
}

/* An interrupt wakes these on its way out, when it no longer counts as one. */
static bool serves_softirqs(const struct task_struct *task)
{
	return task->flags & PF_KTHREAD &&
	       (str_has_prefix(task->comm, "ksoftirqd/") || str_has_prefix(task->comm, "ktimers/"));
}

/* The idle task does interrupts' work, to spare them. */
static noinline void note_context(struct waits *waits, struct blocked *entry, struct task_struct *task)
{
	entry->by_signal = task_sigpending(task) && signal_pending_state(READ_ONCE(task->__state), task);
	if (in_task() && current->pid && !serves_softirqs(task))
		return;
	entry->context = in_hardirq() || !in_serving_softirq() ? PMUSAMPLE_CONTEXT_IRQ :
								 PMUSAMPLE_CONTEXT_SOFTIRQ;
	if (entry->context == PMUSAMPLE_CONTEXT_IRQ || !pms_packets_sent_by_current(&waits->packets))
		entry->waker_tid = 0;
}

/* It is inline, so that the stack begins at the probe. */
static __always_inline void sample_waker(struct waits *waits, struct blocked *entry,
					 const struct task_struct *task)
{
	struct pms_site *site = this_cpu_ptr(waits->sites);
	struct pt_regs *regs = &wait_site_of(site)->waker_regs;

	perf_fetch_caller_regs(regs);
	entry->woken_at =
		pms_sample_waker(site, regs, waits->stack_samplers, task, entry->waker_tid) ?:
			entry->woken_at;
}

/* Context: under the task's pi_lock. Once it is off its CPU, its entry is ours until it is queued. */
static void probe_waking(void *data, struct task_struct *task)
{
	struct task_struct *waker = current;
	struct waits *waits = data;
	struct blocked *entry;

	/* Pairs with finish_task(), which comes after probe_switch(). */
	if (smp_load_acquire(&task->on_cpu))
		return;
	entry = (void *)pms_thread_table_find(waits->blocked, task) ?: add_earlier(waits, task);
	if (!entry)
		return;
	entry->waker_pid = waker->tgid;
	/* It may be renamed meanwhile. */
	data_race(memcpy(entry->waker_comm, waker->comm, sizeof(entry->waker_comm)));
	entry->waker_tid = waker->pid;
	if (unlikely(!entry->waker_tid || !in_task() || task->flags & PF_KTHREAD || task_sigpending(task)))
		note_context(waits, entry, task);
	entry->woken_at = pms_now();
	if (unlikely((s64)(entry->woken_at - entry->since) > waits->threshold))
		sample_waker(waits, entry, task);
}

/* Wake-ups are watched last, so that no wait is seen to end and its waker missed. */
static void wait_stop(void *state)
{
	struct waits *waits = state;

	WRITE_ONCE(waits->complete_since, 0);
	pms_probe_unregister(&waits->switched);
	pms_probe_unregister(&waits->waking);
	pms_packets_stop(&waits->packets);
}

static void wait_finish(void *state)
{
	struct waits *waits = state;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&wait_site_of(per_cpu_ptr(waits->sites, cpu))->work);
	pms_packets_free(&waits->packets);
	pms_thread_table_free(waits->blocked);
	pms_free(waits);
}

/* Wake-ups are watched first, so that no wait is seen to begin and its waker missed. */
static int start_probes(struct waits *waits, struct pms_memory *memory, const struct pms_action *action)
{
	int err = 0;

	if (waits->with_wakers)
		err = pms_packets_start(&waits->packets, memory) ?:
		      pms_probe_register(&waits->waking, sched_waking, probe_waking, waits);
	err = err ?: pms_probe_register(&waits->switched, sched_switch, probe_switch, waits);
	/* A thread can enter a cgroup in the middle of a wait. */
	if (!err && action->record.filter != PMUSAMPLE_FILTER_CGROUP)
		WRITE_ONCE(waits->complete_since, pms_now());
	return err;
}

static void *wait_start(struct pms_sites *sites, const struct pms_trigger *trigger)
{
	struct pms_memory *memory = sites->rings->memory;
	struct waits *waits = pms_alloc(memory, sizeof(*waits));
	const struct pms_action *action;
	unsigned int cpu;
	int err;

	if (!waits)
		return ERR_PTR(-ENOMEM);
	waits->sites = pms_sites_of(sites, trigger->record.id);
	action = raw_cpu_ptr(waits->sites)->action;
	waits->threshold = trigger->period;
	waits->with_wakers = action->record.samplers & PMUSAMPLE_SAMPLER(WAKER);
	pms_samplers_select(waits->stack_samplers, action,
			    PMUSAMPLE_SAMPLER(KSTACK) | PMUSAMPLE_SAMPLER(USTACK));
	for_each_possible_cpu(cpu)
		wait_site_of(per_cpu_ptr(waits->sites, cpu))->work = IRQ_WORK_INIT_HARD(sample_resumed);

	waits->blocked = pms_thread_table_alloc(memory, (waits->with_wakers ? sizeof(struct blocked) :
							 offsetof(struct blocked, woken_at)) / sizeof(u64));
	err = waits->blocked ? start_probes(waits, memory, action) : -ENOMEM;
	if (!err)
		return waits;
	wait_stop(waits);
	pms_probes_synchronize();
	wait_finish(waits);
	return ERR_PTR(err);
}

const struct pms_trigger_kind pms_wait_kind = {
	.offers = PMS_SAMPLER_NEEDS_CURRENT | PMS_SAMPLER_NEEDS_WAKER,
	.site_size = sizeof(struct wait_site),
	.start_size = sizeof(struct waits) + sizeof(struct pms_thread_table) +
		      PMS_THREAD_SLOTS * sizeof(struct blocked),
	.min_period = PMUSAMPLE_MIN_WAIT_PERIOD,
	.start = wait_start,
	.stop = wait_stop,
	.finish = wait_finish,
};
