// SPDX-License-Identifier: GPL-2.0-only
/* The counter trigger: the overflow of a PMU's counter, a software event or a tracepoint. */

#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "arch/arch.h"
#include "base/refuse.h"
#include "sample/path.h"
#include "triggers/kinds.h"
#include "triggers/throttle.h"

/* Up to this frequency, even an emulated CPU has time left between two overflows. */
#define SAFE_FREQUENCY 4000

/* The general form of the handlers below, which also follows throttling. Context: as in sample.h. */
static noinline void fire(struct perf_event *counter, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct pms_site *site = counter->overflow_handler_context;

	if (pms_throttle_needs_update(site, counter))
		pms_throttle_update(site, counter);
	if (pms_site_fire_for(site, current))
		pms_sample_take(site, regs, data->period, data);
}

/* A counter's interrupt never interrupts itself, so its books need no atomic operation. */
static __always_inline void count_once(local_t *count)
{
	local_set(count, local_read(count) + 1);
}

/* With no filter every firing is a sample, so the whole path is inline. Context: as below. */
static void unfiltered_overflow(struct perf_event *counter, struct perf_sample_data *data,
				struct pt_regs *regs)
{
	struct pms_site *site = counter->overflow_handler_context;

	if (pms_throttle_needs_update(site, counter)) {
		fire(counter, data, regs);
		return;
	}
	count_once(&site->fired);
	__pms_sample_take(site, regs, data->period, data);
}

/* Context: an interrupt or an NMI. */
static void filtered_overflow(struct perf_event *counter, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct pms_site *site = counter->overflow_handler_context;

	if (pms_throttle_needs_update(site, counter)) {
		fire(counter, data, regs);
		return;
	}
	count_once(&site->fired);
	if (pms_filter_passes(&site->filter, current))
		pms_sample_take(site, regs, data->period, data);
	else
		count_once(&site->filtered[PMUSAMPLE_FILTERED_TASK]);
}

/* For a counter whose rate is known to be safe. Context: an interrupt or an NMI. */
static void steady_overflow(struct perf_event *counter, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
	struct pms_site *site = counter->overflow_handler_context;

	if (is_idle_task(current))
		pms_throttle_spare_idle(site, counter);
	if (site->filter.kind)
		filtered_overflow(counter, data, regs);
	else
		unfiltered_overflow(counter, data, regs);
}

/*
 * perf's timer skips the periods by which it is late, as when the host of a virtual
 * CPU is busy. The late sample weighs them too. Context: an interrupt.
 */
static void clock_overflow(struct perf_event *counter, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	struct pms_site *site = counter->overflow_handler_context;
	struct pms_counter_site *own = pms_counter_site(site);
	s64 passed = local64_read(&counter->count) - own->clock_weighed;

	/* Time spent throttled goes into a THROTTLE record, so leave it out of this weight. */
	if (unlikely(own->clock_stopped))
		own->clock_weighed += passed - data->period;
	else if (unlikely(passed >= (s64)(2 * data->period)))
		data->period *= passed / data->period;
	own->clock_weighed += data->period;
	own->clock_stopped = counter->hw.interrupts == PMS_THROTTLED;
	steady_overflow(counter, data, regs);
}

/* Context: any, with preemption off. */
static void software_overflow(struct perf_event *counter, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	unsigned long flags;

	local_irq_save(flags);
	fire(counter, data, regs);
	local_irq_restore(flags);
}

/* A tracepoint or a switch of threads is a call, with no exception to save registers. */
static bool has_partial_regs(const struct perf_event *counter)
{
	const struct trace_event_call *tracepoint = pms_event_tracepoint(counter);
	u64 config = counter->attr.config;

	if (counter->attr.type != PERF_TYPE_SOFTWARE)
		return tracepoint && !(tracepoint->flags & TRACE_EVENT_FL_KPROBE);
	return config == PERF_COUNT_SW_CONTEXT_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       config == PERF_COUNT_SW_CGROUP_SWITCHES;
}

static bool wants_branches(const struct pms_action *action)
{
	return action->record.samplers & PMUSAMPLE_SAMPLER(BRANCHES);
}

static struct perf_event *open_counter(const struct pms_trigger *trigger, u32 branch_filter,
				       unsigned int cpu, struct pms_site *site)
{
	struct pms_sampling sampling = {
		.period = trigger->record.period,
		.frequency = trigger->record.frequency,
		.branch_filter = branch_filter,
		.raw = site && site->action->record.samplers & PMUSAMPLE_SAMPLER(FIELDS),
		.handler = software_overflow,
		.context = site,
	};

	if (pms_event_is_clock(&trigger->event))
		sampling.handler = clock_overflow;
	else if (pms_event_is_pmu(&trigger->event) && sampling.frequency &&
		 sampling.frequency <= SAFE_FREQUENCY)
		sampling.handler = steady_overflow;
	else if (pms_event_is_pmu(&trigger->event))
		sampling.handler = site && site->filter.kind ? filtered_overflow : unfiltered_overflow;
	return pms_event_open(&trigger->event, cpu, &sampling);
}

/* The upper half of a generic event's config may name one PMU of a hybrid CPU. */
static bool counts_cycles_or_instructions(const struct pms_encoding *encoding)
{
	u32 id = encoding->config[0] & PERF_HW_EVENT_MASK;

	return encoding->type == PERF_TYPE_HARDWARE &&
	       (id == PERF_COUNT_HW_CPU_CYCLES || id == PERF_COUNT_HW_INSTRUCTIONS ||
		id == PERF_COUNT_HW_REF_CPU_CYCLES);
}

static u64 least_period(const struct pms_event *event)
{
	unsigned int i;

	if (pms_event_is_clock(event))
		return PMUSAMPLE_MIN_CLOCK_PERIOD;
	if (!pms_event_is_pmu(event))
		return 1;
	for (i = 0; i < event->nr_encodings; i++)
		if (counts_cycles_or_instructions(&event->encodings[i]))
			return PMUSAMPLE_MIN_CYCLES_PERIOD;
	return PMUSAMPLE_MIN_HARDWARE_PERIOD;
}

/* Open the counter and release it, never enabled. A CPU that has just gone offline is no failure. */
static int try_out(const struct pms_trigger *trigger, u32 branch_filter, unsigned int cpu)
{
	struct perf_event *counter = open_counter(trigger, branch_filter, cpu, NULL);

	if (IS_ERR(counter))
		return counter == ERR_PTR(-ENODEV) ? 0 : PTR_ERR(counter);
	perf_event_release_kernel(counter);
	return 0;
}

/* The trigger's counter opens without a branch stack. Check that it opens with one. */
static int check_branches(const struct pms_trigger *trigger, u32 filter, unsigned int cpu,
			  struct netlink_ext_ack *extack)
{
	int err = try_out(trigger, filter, cpu);
	const char *cause;
	int unfiltered;

	if (!err)
		return 0;
	if (err != -EOPNOTSUPP && err != -EINVAL && err != -ENOENT)
		return pms_event_explain(&trigger->event, cpu, err == -EBUSY ? -EADDRINUSE : err,
					 extack);

	/* Every branch stack can record all branches, and one that is in use exists. */
	unfiltered = try_out(trigger, PERF_SAMPLE_BRANCH_ANY, cpu);
	if (!unfiltered || unfiltered == -EBUSY)
		cause = "the branch stack does not support this filter";
	else if (unfiltered == -EINVAL) /* AMD's BRS takes one event, and no frequency */
		cause = "the branch stack needs another event or a period";
	else
		cause = "this PMU has no branch stack";
	return pms_refuse(extack, -EOPNOTSUPP, PMS_EVENT_FMT "%s", trigger->event.name, cause);
}

static int check_on_cpu(const struct pms_trigger *trigger, const struct pms_action *action,
			unsigned int cpu, struct netlink_ext_ack *extack)
{
	int err = try_out(trigger, 0, cpu);

	if (err)
		return pms_event_explain(&trigger->event, cpu, err, extack);
	if (!wants_branches(action))
		return 0;
	return check_branches(trigger, action->record.branch_filter, cpu, extack);
}

static int counter_check(const struct pms_trigger *trigger, const struct pms_action *action,
			 struct netlink_ext_ack *extack)
{
	const struct pms_event *event = &trigger->event;
	unsigned int i, cpu;
	int err;

	err = pms_event_check(event, extack) ?:
	      pms_trigger_check_period(trigger, least_period(event), extack);
	if (err)
		return err;
	/* A signal goes only to user code, where a tracepoint does not fire. */
	if (action->signal && event->encodings[0].type == PERF_TYPE_TRACEPOINT)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "only counters and timers can signal",
				  event->name);
	if (action->record.samplers & PMUSAMPLE_SAMPLER(FIELDS) &&
	    event->encodings[0].type != PERF_TYPE_TRACEPOINT)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "the sampler fields takes a tracepoint",
				  event->name);
	if (wants_branches(action) && !pms_event_is_pmu(event))
		return pms_refuse(extack, -EOPNOTSUPP,
				  PMS_EVENT_FMT "the sampler branches takes a PMU's event", event->name);

	/* Try each encoding on the first of its CPUs. */
	for (i = 0; !err && i < event->nr_encodings; i++) {
		for_each_cpu_and(cpu, &trigger->cpus, &event->encodings[i].cpus) {
			if (cpu_online(cpu)) {
				err = check_on_cpu(trigger, action, cpu, extack);
				break;
			}
		}
	}
	return err;
}

/* If a counter without the branch stack would fit, then it is the stack that is taken. */
static int blame_branch_stack(const struct pms_site *site, int err)
{
	if (err == -EBUSY && wants_branches(site->action) &&
	    pms_event_fits(&site->trigger->event, site->cpu))
		return -EADDRINUSE;
	return err;
}

static int counter_arm(struct pms_site *site)
{
	struct pms_counter_site *own = pms_counter_site(site);
	u32 branch_filter = wants_branches(site->action) ? site->action->record.branch_filter : 0;
	struct perf_event *counter = open_counter(site->trigger, branch_filter, site->cpu, site);
	int err;

	if (IS_ERR(counter))
		return blame_branch_stack(site, PTR_ERR(counter));
	WRITE_ONCE(own->event, counter);
	own->clock_weighed = 0;
	site->partial_regs = has_partial_regs(counter);
	if (!branch_filter)
		return pms_event_enable(counter);

	/* Clear before, for a sample that comes at once; and after, for branches that were not filtered. */
	pms_arch_clear_branches(site->cpu);
	err = pms_event_enable(counter);
	pms_arch_clear_branches(site->cpu);
	return blame_branch_stack(site, err);
}

static int counter_status(struct pms_site *site)
{
	struct pms_counter_site *own = pms_counter_site(site);

	if (!own->event)
		return 0;
	if (pms_event_is_pmu(&site->trigger->event))
		pms_throttle_revive(site, own->event);
	return pms_event_status(own->event);
}

static void counter_refresh(struct pms_site *site)
{
	struct pms_counter_site *own = pms_counter_site(site);
	u64 enabled, running;

	if (own->event)
		WRITE_ONCE(site->events, own->earlier_events +
			   perf_event_read_value(own->event, &enabled, &running));
}

static void end_throttle(void *site)
{
	pms_throttle_end(site);
}

static void counter_disarm(struct pms_site *site)
{
	struct pms_counter_site *own = pms_counter_site(site);
	struct perf_event *counter = own->event;

	if (!counter)
		return;
	/* This interrupts the counter's CPU, so its handler has ended when it returns. */
	perf_event_disable(counter);
	/* End the episode on the counter's CPU if it is up, so as not to race with its probe. */
	if (READ_ONCE(site->throttled) && smp_call_function_single(site->cpu, end_throttle, site, true))
		end_throttle(site);
	counter_refresh(site);
	own->earlier_events = site->events;
	WRITE_ONCE(own->event, NULL);
	perf_event_release_kernel(counter);
}

const struct pms_trigger_kind pms_counter_kind = {
	.offers = PMS_SAMPLER_NEEDS & ~PMS_SAMPLER_NEEDS_WAKER,
	.site_size = sizeof(struct pms_counter_site),
	.signals = true,
	.check = counter_check,
	.start = pms_throttle_watch,
	.stop = pms_throttle_unwatch,
	.finish = pms_throttle_free,
	.arm = counter_arm,
	.disarm = counter_disarm,
	.status = counter_status,
	.refresh = counter_refresh,
};
