// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters run on whole CPUs. At each context switch they are "settled": what they have
 * counted since the last switch is added to the thread that ran. A multiplexed counter
 * may have counted for only a part of that thread's time, so its times are settled too.
 */

#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "base/probe.h"
#include "base/thread_table.h"
#include "count/counting.h"

/**
 * struct count_times - a multiplexed counter's times when it was last settled
 * @clock: local_clock() at that moment
 * @running: perf's total of the time that the counter was on the PMU
 * @waiting: perf's total of the time that it waited for its turn
 * @age: how long before @clock perf had last updated those totals
 * @active: the counter was on the PMU
 */
struct count_times {
	u64 clock;
	u64 running;
	u64 waiting;
	u64 age;
	bool active;
};

/**
 * struct count - one counter on one CPU
 * @counter: or NULL; its CPU reads it with interrupts off, others under the lock
 * @settled: the total that has been settled on threads
 * @matched: the part of that which passed the filter
 * @matched_enabled: as in &struct pms_reading
 * @matched_running: likewise
 * @times: what those two are advanced from
 * @earlier: the sums of the counters that it had before this one, and its error
 * @tried: it has been opened, or has failed to
 */
struct count {
	struct perf_event *counter;
	u64 settled;
	u64 matched;
	u64 matched_enabled;
	u64 matched_running;
	struct count_times times;
	struct pms_reading earlier;
	bool tried;
};

/**
 * struct cpu_counts - the counters on one CPU
 * @incoming: the thread of the last switch, which is not yet current during it
 * @settling: an NMI would find the thread's totals half updated
 * @counts: by index
 */
struct cpu_counts {
	const struct task_struct *incoming;
	bool settling;
	struct count counts[PMUSAMPLE_MAX_COUNTERS];
};

/**
 * struct pms_counting - a run's counters
 * @lifecycle: where errors are recorded
 * @lock: serialises opening, releasing and reading counters from other CPUs
 * @cpus: for each CPU
 * @filter: selects what is matched, or NULL
 * @threads: or NULL; each thread's totals, then a word that is set if they lack a part
 * @threads_overflowed: some thread has found no room there
 * @multiplexed: the counters may take turns; no sampler reads them then
 * @probe: on sched_switch, if there is @filter or @threads
 * @count: of @events
 * @events: by index
 */
struct pms_counting {
	struct pms_lifecycle *lifecycle;
	struct mutex lock; /* see above */
	struct cpu_counts __percpu *cpus;
	const struct pms_filter *filter;
	struct pms_thread_table *threads;
	bool threads_overflowed;
	bool multiplexed;
	struct pms_probe probe;
	unsigned int count;
	struct pms_event events[];
};

unsigned int pms_counting_count(const struct pms_counting *counting)
{
	return counting ? counting->count : 0;
}

const struct pms_event *pms_counting_event(const struct pms_counting *counting, unsigned int index)
{
	return &counting->events[index];
}

/*
 * Read a total, as the unexported perf_event_read_local() would. Returns the counter,
 * or NULL if it cannot be read. Context: any, with interrupts off.
 */
static struct perf_event *read_here(struct count *count, u64 *value)
{
	struct perf_event *counter = smp_load_acquire(&count->counter); /* see open_count() */

	if (!counter)
		return NULL;
	/* A multiplexed counter that waits for its turn was read as it left the PMU. */
	if (READ_ONCE(counter->state) != PERF_EVENT_STATE_INACTIVE || counter->attr.pinned) {
		if (READ_ONCE(counter->state) != PERF_EVENT_STATE_ACTIVE ||
		    READ_ONCE(counter->oncpu) != smp_processor_id() ||
		    counter->hw.state & PERF_HES_STOPPED)
			return NULL;
		counter->pmu->read(counter);
	}
	*value = count->earlier.value + local64_read(&counter->count);
	return counter;
}

/* Read this CPU's totals. Returns a bit for each that is valid; the rest are 0. */
u16 pms_counting_cpu_totals(struct pms_counting *counting, u64 *values)
{
	struct cpu_counts *cpu = this_cpu_ptr(counting->cpus);
	unsigned int i;
	u16 valid = 0;

	for (i = 0; i < counting->count; i++) {
		values[i] = 0;
		if (read_here(&cpu->counts[i], &values[i]))
			valid |= BIT(i);
	}
	return valid;
}

/* Likewise for the current thread. */
u16 pms_counting_thread_totals(struct pms_counting *counting, u64 *values)
{
	const u64 *totals = pms_thread_table_find(counting->threads, current);
	struct cpu_counts *cpu = this_cpu_ptr(counting->cpus);
	bool leaving = cpu->incoming && cpu->incoming != current;
	u16 valid = pms_counting_cpu_totals(counting, values);
	unsigned int i;

	/* A dead thread's entry has been removed by the time of its last context switch. */
	if (READ_ONCE(cpu->settling) || (leaving && !totals) ||
	    (totals ? totals[counting->count] : READ_ONCE(counting->threads_overflowed)))
		valid = 0;

	for (i = 0; i < counting->count; i++) {
		u64 unsettled = leaving ? 0 : values[i] - cpu->counts[i].settled;

		values[i] = valid & BIT(i) ? unsettled + (totals ? totals[i] : 0) : 0;
	}
	return valid;
}

static u64 *find_or_add_totals(struct pms_counting *counting)
{
	u64 *totals = pms_thread_table_find(counting->threads, current);

	if (totals)
		return totals;
	totals = pms_thread_table_add(counting->threads, current);
	if (!totals) {
		WRITE_ONCE(counting->threads_overflowed, true);
		return NULL;
	}
	memset(totals, 0, counting->count * sizeof(*totals));
	totals[counting->count] = READ_ONCE(counting->threads_overflowed);
	return totals;
}

/*
 * Work out for how much of the time since the last call a counter was on the PMU.
 *
 * perf updates its totals only when the counter is read, or goes on or off the PMU,
 * and does not export the clock that would give the time since then. That age is
 * therefore carried from call to call. It matters only if the counter's state differs
 * at the two ends, so one that always or never counted comes out exact.
 *
 * Context: on the counter's CPU, with interrupts off.
 */
static void settle_times(struct count *count, const struct perf_event *counter, bool matches)
{
	struct count_times now, *last = &count->times;
	s64 span, ran, waited, part;

	now.clock = max(local_clock(), last->clock);
	now.active = READ_ONCE(counter->state) == PERF_EVENT_STATE_ACTIVE;
	now.running = READ_ONCE(counter->total_time_running);
	now.waiting = READ_ONCE(counter->total_time_enabled) - now.running;

	span = now.clock - last->clock;
	ran = now.running - last->running;
	waited = now.waiting - last->waiting;
	now.age = last->age + span;
	/* An update fell within the span. The bounds keep the two clocks from drifting apart. */
	if (ran || waited)
		now.age = clamp_t(s64, now.age - ran - waited, 0, span);

	if (last->active)
		part = span - waited - (now.active ? 0 : now.age);
	else
		part = ran + (now.active ? now.age : 0);
	/* The first span began with the counter still off. */
	if (!now.waiting && now.active)
		part = span;
	*last = now;
	if (!matches)
		return;
	WRITE_ONCE(count->matched_enabled, count->matched_enabled + span);
	WRITE_ONCE(count->matched_running, count->matched_running + clamp_t(s64, part, 0, span));
}

/* Settle on the current thread, after which @next runs. Context: interrupts off. */
static void settle(struct pms_counting *counting, const struct task_struct *next)
{
	bool matches = counting->filter && pms_filter_passes(counting->filter, current);
	struct cpu_counts *cpu = this_cpu_ptr(counting->cpus);
	u64 *totals = NULL;
	unsigned int i;
	u64 value;

	WRITE_ONCE(cpu->settling, true);
	barrier();
	if (counting->threads)
		totals = find_or_add_totals(counting);
	for (i = 0; i < counting->count; i++) {
		struct count *count = &cpu->counts[i];
		struct perf_event *counter = read_here(count, &value);

		if (!counter)
			continue;
		if (counting->multiplexed)
			settle_times(count, counter, matches);
		if (totals)
			totals[i] += value - count->settled;
		if (matches)
			WRITE_ONCE(count->matched, count->matched + value - count->settled);
		count->settled = value;
	}
	if (totals && next != current && READ_ONCE(current->__state) == TASK_DEAD)
		pms_thread_table_remove(counting->threads, totals);
	cpu->incoming = next;
	barrier();
	WRITE_ONCE(cpu->settling, false);
}

static void probe_switch(void *counting, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	settle(counting, next);
}

static void settle_current(void *counting)
{
	settle(counting, current);
}

/* Settle this CPU now, because the filter is about to begin passing the current thread. */
void pms_counting_settle(void *counting)
{
	unsigned long flags;

	local_irq_save(flags);
	settle_current(counting);
	local_irq_restore(flags);
}

static struct count *count_of(struct pms_counting *counting, unsigned int index, unsigned int cpu)
{
	return &per_cpu_ptr(counting->cpus, cpu)->counts[index];
}

static void set_error(struct pms_counting *counting, unsigned int index, unsigned int cpu, int err)
{
	struct count *count = count_of(counting, index, cpu);

	if (err && count->earlier.error != -err)
		pms_lifecycle_error(counting->lifecycle, cpu, 0, index, err);
	count->earlier.error = -err;
}

static int open_count(struct pms_counting *counting, unsigned int index, unsigned int cpu)
{
	const struct pms_event *event = &counting->events[index];
	struct count *count = count_of(counting, index, cpu);
	struct perf_event *counter = counting->multiplexed ? pms_event_open_multiplexed(event, cpu) :
							     pms_event_open(event, cpu, NULL);

	count->tried = true;
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	count->times = (struct count_times) { .clock = local_clock() };
	/* Publishes the times and the earlier sums too. Pairs with read_here(). */
	smp_store_release(&count->counter, counter);
	return pms_event_enable(counter);
}

/* Open every counter on a CPU, and return the first failure. */
int pms_counting_arm(struct pms_counting *counting, unsigned int cpu,
		     struct netlink_ext_ack *extack)
{
	int first = 0;
	unsigned int i;

	if (!counting)
		return 0;
	mutex_lock(&counting->lock);
	for (i = 0; i < counting->count; i++) {
		const struct pms_event *event = &counting->events[i];
		int err;

		if (!pms_event_covers(event, cpu))
			continue;
		err = open_count(counting, i, cpu);
		/* A CPU that has gone again is no error of the counter's. */
		set_error(counting, i, cpu, err == -ENODEV ? 0 : err);
		if (err && !first)
			first = pms_event_explain(event, cpu, err, extack);
	}
	mutex_unlock(&counting->lock);
	return first;
}

static void add_reading(struct pms_reading *sum, struct perf_event *counter)
{
	u64 enabled, running;

	sum->value += perf_event_read_value(counter, &enabled, &running);
	sum->enabled += enabled;
	sum->running += running;
}

static void release_counts(struct pms_counting *counting, unsigned int cpu, bool in_use)
{
	unsigned int i;

	for (i = 0; i < counting->count; i++) {
		struct count *count = count_of(counting, i, cpu);
		struct perf_event *counter = count->counter;

		if (!counter)
			continue;
		WRITE_ONCE(count->counter, NULL);
		if (in_use)
			synchronize_rcu_expedited();
		add_reading(&count->earlier, counter);
		count->settled = count->earlier.value;
		perf_event_release_kernel(counter);
	}
}

/* Release the counters of a CPU that has been offline. Their totals go on. */
void pms_counting_disarm(struct pms_counting *counting, unsigned int cpu)
{
	if (!counting)
		return;
	mutex_lock(&counting->lock);
	release_counts(counting, cpu, true);
	mutex_unlock(&counting->lock);
}

/* Record an error for each counter that has stopped counting. It interrupts no CPU. */
void pms_counting_check(struct pms_counting *counting)
{
	unsigned int i, cpu;

	if (!counting)
		return;
	mutex_lock(&counting->lock);
	for (i = 0; i < counting->count; i++)
		for_each_possible_cpu(cpu)
			if (count_of(counting, i, cpu)->counter)
				set_error(counting, i, cpu,
					  pms_event_status(count_of(counting, i, cpu)->counter));
	mutex_unlock(&counting->lock);
}

/**
 * struct matched_request - what pms_counting_read() asks of a counter's CPU
 * @counting: to settle
 * @count: to read
 * @reading: gets the matched value and times, all of one moment
 */
struct matched_request {
	struct pms_counting *counting;
	const struct count *count;
	struct pms_reading *reading;
};

static void copy_matched(struct pms_reading *reading, const struct count *count)
{
	reading->matched = READ_ONCE(count->matched);
	reading->matched_enabled = READ_ONCE(count->matched_enabled);
	reading->matched_running = READ_ONCE(count->matched_running);
}

static void settle_and_copy_matched(void *data)
{
	struct matched_request *request = data;

	settle_current(request->counting);
	copy_matched(request->reading, request->count);
}

/* Read a counter, running or not. False if it has never been on that CPU. */
bool pms_counting_read(struct pms_counting *counting, unsigned int index, unsigned int cpu,
		       struct pms_reading *reading)
{
	struct count *count = count_of(counting, index, cpu);
	struct matched_request request = { counting, count, reading };
	bool tried;

	mutex_lock(&counting->lock);
	*reading = count->earlier;
	if (!count->counter || !counting->probe.tracepoint ||
	    smp_call_function_single(cpu, settle_and_copy_matched, &request, true))
		copy_matched(reading, count);
	reading->has_matched = counting->filter;
	reading->multiplexed = counting->multiplexed;
	if (count->counter) {
		add_reading(reading, count->counter);
		reading->error = -pms_event_status(count->counter);
	}
	tried = count->tried;
	mutex_unlock(&counting->lock);
	return tried;
}

/* Counters that are not yet armed, or NULL for lack of memory. */
struct pms_counting *pms_counting_alloc(const struct pms_counting_options *options,
					struct pms_lifecycle *lifecycle, struct pms_memory *memory)
{
	struct pms_counting *counting = pms_alloc(memory, struct_size(counting, events, options->count));

	if (!counting)
		return NULL;
	mutex_init(&counting->lock);
	counting->lifecycle = lifecycle;
	counting->filter = options->filter;
	counting->multiplexed = options->multiplexed;
	counting->count = options->count;
	memcpy(counting->events, options->events, flex_array_size(counting, events, options->count));

	counting->cpus = pms_alloc_percpu(memory, sizeof(struct cpu_counts));
	if (options->by_thread)
		counting->threads = pms_thread_table_alloc(memory, options->count + 1);
	if (counting->cpus && (counting->threads || !options->by_thread))
		return counting;
	pms_counting_free(counting);
	return NULL;
}

/* Call this before the counters are armed, so that no count goes to the wrong thread. */
int pms_counting_start(struct pms_counting *counting)
{
	if (!counting || (!counting->filter && !counting->threads))
		return 0;
	return pms_probe_register(&counting->probe, sched_switch, probe_switch, counting);
}

/* The triggers are disarmed. */
void pms_counting_stop(struct pms_counting *counting)
{
	unsigned int i, cpu;

	if (!counting)
		return;
	mutex_lock(&counting->lock);
	if (counting->probe.tracepoint)
		on_each_cpu(settle_current, counting, true);
	for_each_possible_cpu(cpu)
		for (i = 0; i < counting->count; i++)
			if (count_of(counting, i, cpu)->counter)
				perf_event_disable(count_of(counting, i, cpu)->counter);
	pms_probe_unregister(&counting->probe);
	mutex_unlock(&counting->lock);
}

/* No handler or probe is under way. Only the totals stay. */
void pms_counting_finish(struct pms_counting *counting)
{
	unsigned int cpu;

	if (!counting)
		return;
	mutex_lock(&counting->lock);
	for_each_possible_cpu(cpu)
		release_counts(counting, cpu, false);
	mutex_unlock(&counting->lock);
}

void pms_counting_free(struct pms_counting *counting)
{
	if (!counting)
		return;
	pms_thread_table_free(counting->threads);
	free_percpu(counting->cpus);
	pms_free(counting);
}
