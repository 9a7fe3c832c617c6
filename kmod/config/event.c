// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens perf counters. A kernel counter skips the checks of perf_event_open(2),
 * so its attributes are built here from a few checked values, and never copied.
 * Context: may sleep, outside CPU hotplug.
 */

#include <linux/jhash.h>
#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "arch/arch.h"
#include "base/refuse.h"
#include "config/event.h"

#define MODE_FLAGS (PMUSAMPLE_EVENT_EXCLUDE_USER | PMUSAMPLE_EVENT_EXCLUDE_KERNEL)

static bool type_is_pmu(u32 type)
{
	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT;
}

bool pms_event_is_pmu(const struct pms_event *event)
{
	return event->nr_encodings && type_is_pmu(event->encodings[0].type);
}

bool pms_event_is_clock(const struct pms_event *event)
{
	const struct pms_encoding *encoding = event->encodings;

	return event->nr_encodings && encoding->type == PERF_TYPE_SOFTWARE &&
	       (encoding->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
		encoding->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

u32 pms_event_unit(const struct pms_event *event)
{
	return pms_event_is_clock(event) ? PMUSAMPLE_UNIT_NANOSECONDS : PMUSAMPLE_UNIT_EVENTS;
}

static const struct pms_encoding *encoding_for(const struct pms_event *event, unsigned int cpu)
{
	unsigned int i;

	for (i = 0; i < event->nr_encodings; i++)
		if (cpumask_test_cpu(cpu, &event->encodings[i].cpus))
			return &event->encodings[i];
	return NULL;
}

bool pms_event_covers(const struct pms_event *event, unsigned int cpu)
{
	return !event->nr_encodings || encoding_for(event, cpu);
}

static const char *encoding_fault(const struct pms_event *event,
				  const struct pms_encoding *encoding)
{
	u64 config = encoding->config[0];

	if (encoding->type == PERF_TYPE_BREAKPOINT)
		return "breakpoints are not supported";
	if (type_is_pmu(encoding->type))
		return pms_arch_config_fault(config);
	if (event->nr_encodings > 1)
		return "only a PMU's event has several encodings";
	if (encoding->type == PERF_TYPE_SOFTWARE && config >= PERF_COUNT_SW_DUMMY &&
	    config != PERF_COUNT_SW_CGROUP_SWITCHES)
		return "no such software event";
	return NULL;
}

/* Check the event of a counter, without opening one. */
int pms_event_check(const struct pms_event *event, struct netlink_ext_ack *extack)
{
	const char *fault = NULL;
	unsigned int i;

	if (!event->nr_encodings)
		fault = "a counter needs an encoding";
	else if (event->flags & PMUSAMPLE_EVENT_JITTER)
		fault = "only timer and wall take jitter";
	for (i = 0; !fault && i < event->nr_encodings; i++)
		fault = encoding_fault(event, &event->encodings[i]);

	return fault ? pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "%s", event->name, fault) : 0;
}

static void set_sampling(struct perf_event_attr *attr, const struct pms_sampling *sampling)
{
	/* PERF_SAMPLE_PERIOD stays out: with it a software event fires every time. */
	attr->freq = !!sampling->frequency;
	attr->sample_period = sampling->frequency ?: sampling->period;
	if (sampling->raw)
		attr->sample_type = PERF_SAMPLE_RAW;
	if (!sampling->branch_filter)
		return;

	attr->sample_type = PERF_SAMPLE_BRANCH_STACK;
	/* Newer kernels cut a branch stack to this, and only the system call gives it a default. */
	attr->sample_max_stack = PMUSAMPLE_MAX_BRANCHES;
	attr->branch_sample_type = sampling->branch_filter;
	if (sampling->branch_filter & PERF_SAMPLE_BRANCH_PLM_ALL)
		return;
	if (!attr->exclude_user)
		attr->branch_sample_type |= PERF_SAMPLE_BRANCH_USER;
	if (!attr->exclude_kernel)
		attr->branch_sample_type |= PERF_SAMPLE_BRANCH_KERNEL;
}

/* The tracepoint that an open counter counts, or NULL. */
struct trace_event_call *pms_event_tracepoint(const struct perf_event *counter)
{
#ifdef CONFIG_EVENT_TRACING
	if (counter->attr.type == PERF_TYPE_TRACEPOINT)
		return counter->tp_event;
#endif
	return NULL;
}

/* For an id that names no tracepoint. A real identity is odd. */
#define NO_IDENTITY 2

static u32 identity_of(const struct perf_event *counter)
{
	struct trace_event_call *tracepoint = pms_event_tracepoint(counter);
	const char *name = tracepoint ? trace_event_name(tracepoint) : "";

	return jhash(name, strlen(name), 0) | 1;
}

/* A negative errno if a counter has opened but cannot be used, else 0. */
static int counter_fault(const struct perf_event *counter, const struct pms_event *event,
			 unsigned int cpu, bool samples)
{
	if (!pms_event_is_pmu(event))
		return event->identity && event->identity != identity_of(counter) ? -ENOENT : 0;
	/* Any other PMU may move the counter to another CPU, or need a buffer. */
	if (counter->pmu->task_ctx_nr != perf_hw_context || counter->cpu != cpu ||
	    (samples && counter->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT))
		return -EOPNOTSUPP;
	return 0;
}

/* A pinned counter that is not yet enabled. @flags are PMUSAMPLE_EVENT_*. */
static struct perf_event_attr attr_of(const struct pms_encoding *encoding, u32 flags)
{
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = encoding->type,
		.config = encoding->config[0],
		.config1 = encoding->config[1],
		.config2 = encoding->config[2],
		.pinned = 1,
		.disabled = 1,
		.exclude_user = !!(flags & PMUSAMPLE_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(flags & PMUSAMPLE_EVENT_EXCLUDE_KERNEL),
		.exclude_hv = !!(flags & MODE_FLAGS),
		/* A guest's overflow would come with the registers of the host's exit code. */
		.exclude_guest = type_is_pmu(encoding->type),
	};
}

static struct perf_event *open_attr(const struct pms_event *event, struct perf_event_attr attr,
				    unsigned int cpu, const struct pms_sampling *sampling)
{
	struct perf_event *counter;
	int err;

	if (sampling)
		set_sampling(&attr, sampling);
	counter = perf_event_create_kernel_counter(&attr, cpu, NULL,
						   sampling ? sampling->handler : NULL,
						   sampling ? sampling->context : NULL);
	if (IS_ERR(counter))
		return counter;
	err = counter_fault(counter, event, cpu, sampling);
	if (!err)
		return counter;
	perf_event_release_kernel(counter);
	return ERR_PTR(err);
}

/**
 * pms_event_open() - open a pinned counter on a CPU, not yet enabled
 * @event: checked, and covering @cpu
 * @cpu: where
 * @sampling: or NULL to only count
 *
 * Return: the counter, for perf_event_release_kernel(), or an ERR_PTR().
 */
struct perf_event *pms_event_open(const struct pms_event *event, unsigned int cpu,
				  const struct pms_sampling *sampling)
{
	/* A clock's handler must see every tick to know which were late. It filters by mode itself. */
	u32 flags = sampling && pms_event_is_clock(event) ? 0 : event->flags;

	return open_attr(event, attr_of(encoding_for(event, cpu), flags), cpu, sampling);
}

/* Likewise a counter that only counts, and takes turns with others if the PMU is full. */
struct perf_event *pms_event_open_multiplexed(const struct pms_event *event, unsigned int cpu)
{
	struct perf_event_attr attr = attr_of(encoding_for(event, cpu), event->flags);

	attr.pinned = !pms_event_is_pmu(event);
	return open_attr(event, attr, cpu, NULL);
}

/*
 * Remember which tracepoint the event's id names now, if any, since a dynamic one's id
 * can be reused. Any online CPU serves for this, not only the event's own.
 */
int pms_event_identify(struct pms_event *event)
{
	struct perf_event *counter = ERR_PTR(-ENODEV);
	unsigned int cpu;

	if (event->nr_encodings != 1 || event->encodings[0].type != PERF_TYPE_TRACEPOINT)
		return 0;
	for_each_online_cpu(cpu) {
		counter = open_attr(event, attr_of(event->encodings, event->flags), cpu, NULL);
		if (counter != ERR_PTR(-ENODEV))
			break;
	}
	if (IS_ERR(counter)) {
		event->identity = NO_IDENTITY;
		return counter == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
	}
	event->identity = identity_of(counter);
	perf_event_release_kernel(counter);
	return 0;
}

/* -EBUSY if a pinned counter did not fit in the PMU: perf stops it, and tells nobody. */
int pms_event_status(const struct perf_event *counter)
{
	return READ_ONCE(counter->state) == PERF_EVENT_STATE_ERROR ? -EBUSY : 0;
}

int pms_event_enable(struct perf_event *counter)
{
	perf_event_enable(counter);
	return pms_event_status(counter);
}

/* Open a counter that only counts, in the modes of @flags, perhaps enable it, and release it. */
static int try_counting(const struct pms_event *event, u32 flags, unsigned int cpu, bool enable)
{
	struct perf_event *counter;
	int err;

	counter = open_attr(event, attr_of(encoding_for(event, cpu), flags), cpu, NULL);
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	err = enable ? pms_event_enable(counter) : 0;
	perf_event_release_kernel(counter);
	return err;
}

/* Whether the PMU of @cpu has room to count the event now. */
bool pms_event_fits(const struct pms_event *event, unsigned int cpu)
{
	return !try_counting(event, event->flags, cpu, true);
}

/* The type of the core PMU of @cpu, or a negative errno. It is the PMU that counts cycles. */
static int core_pmu_type(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_guest = 1,
	};
	struct perf_event *counter = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	int type;

	if (IS_ERR(counter))
		return PTR_ERR(counter);
	type = counter->pmu->type;
	perf_event_release_kernel(counter);
	return type;
}

/*
 * Drivers give ENOENT, EINVAL and EOPNOTSUPP for many causes, and not alike. So find
 * the cause by opening simpler counters.
 */
static int explain_unsupported(const struct pms_event *event, unsigned int cpu, int err,
			       struct netlink_ext_ack *extack)
{
	u32 type = encoding_for(event, cpu)->type;
	int core = core_pmu_type(cpu);
	const char *cause;

	if (core < 0 && core != -ENOENT)
		return pms_refuse(extack, err, PMS_EVENT_FMT "the kernel rejects it on CPU %u (%pe)",
				  event->name, cpu, ERR_PTR(err));
	if (err != -ENOENT && type >= PERF_TYPE_MAX && type != core) {
		err = -EOPNOTSUPP;
		cause = "not a core PMU, and only those are supported";
	} else if (core < 0) {
		cause = "this machine has no PMU that counts it";
	} else if (!try_counting(event, event->flags, cpu, false)) {
		cause = "this PMU can count it, but not sample it as asked";
	} else if (event->flags & MODE_FLAGS && !try_counting(event, 0, cpu, false)) {
		cause = "this PMU cannot count it with :u or :k";
	} else {
		return pms_refuse(extack, err, PMS_EVENT_FMT "the PMU of CPU %u has no such event",
				  event->name, cpu);
	}
	return pms_refuse(extack, err, PMS_EVENT_FMT "%s", event->name, cause);
}

/* Refuse a request because a counter would not open or count. It may try other counters. */
int pms_event_explain(const struct pms_event *event, unsigned int cpu, int err,
		      struct netlink_ext_ack *extack)
{
	bool pmu = pms_event_is_pmu(event);
	const char *name = event->name;

	if (!extack)
		return err;
	if (pmu && (err == -ENOENT || err == -EINVAL || err == -EOPNOTSUPP))
		return explain_unsupported(event, cpu, err, extack);

	switch (err) {
	case -ENOMEM:
		return pms_refuse(extack, err, PMS_EVENT_FMT "out of memory", name);
	case -ENOENT:
		return pms_refuse(extack, err, PMS_EVENT_FMT "no such event", name);
	case -EBUSY:
	case -ENOSPC:
		return pms_refuse(extack, -EBUSY, PMS_EVENT_FMT "no free counter on CPU %u",
				  name, cpu);
	case -EADDRINUSE:
		return pms_refuse(extack, -EBUSY, PMS_EVENT_FMT "the branch stack of CPU %u is in use",
				  name, cpu);
	case -EPERM:
	case -EACCES:
		return pms_refuse(extack, err, PMS_EVENT_FMT "the kernel forbids sampling it", name);
	default:
		return pms_refuse(extack, err, PMS_EVENT_FMT "the kernel rejects it on CPU %u (%pe)",
				  name, cpu, ERR_PTR(err));
	}
}
