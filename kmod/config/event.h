/* SPDX-License-Identifier: GPL-2.0-only */
/* An event, and the perf counters that count it. */
#ifndef PMS_EVENT_H
#define PMS_EVENT_H

#include <linux/cpumask.h>

#include "uapi/pmusample.h"

struct netlink_ext_ack;
struct perf_event;
struct perf_sample_data;
struct pt_regs;
struct trace_event_call;

/* How a message names an event, leaving room for the cause. */
#define PMS_EVENT_FMT "%.26s: "

/**
 * struct pms_encoding - an event on one kind of core
 * @type: as in &struct perf_event_attr
 * @config: its config, config1 and config2
 * @cpus: where it applies
 */
struct pms_encoding {
	u32 type;
	u64 config[3];
	struct cpumask cpus;
};

/**
 * struct pms_event - what a trigger or a counter counts
 * @name: a label
 * @flags: PMUSAMPLE_EVENT_*
 * @identity: for a trigger's tracepoint, a hash of its name, to detect a reused id; else 0
 * @nr_encodings: 0 if the module fires it itself
 * @encodings: all of the same class: PMU, software or tracepoint
 */
struct pms_event {
	char name[PMUSAMPLE_EVENT_NAME_SIZE];
	u32 flags;
	u32 identity;
	unsigned int nr_encodings;
	struct pms_encoding encodings[PMUSAMPLE_MAX_ENCODINGS];
};

/**
 * struct pms_sampling - what makes a counter sample
 * @period: or 0
 * @frequency: or 0
 * @branch_filter: or 0 for no branch stack
 * @raw: the handler wants a tracepoint's record
 * @handler: called at each overflow
 * @context: for @handler
 */
struct pms_sampling {
	u64 period;
	u64 frequency;
	u32 branch_filter;
	bool raw;
	void (*handler)(struct perf_event *counter, struct perf_sample_data *data,
			struct pt_regs *regs);
	void *context;
};

bool pms_event_is_pmu(const struct pms_event *event);
bool pms_event_is_clock(const struct pms_event *event);
u32 pms_event_unit(const struct pms_event *event);
bool pms_event_covers(const struct pms_event *event, unsigned int cpu);
int pms_event_check(const struct pms_event *event, struct netlink_ext_ack *extack);
struct perf_event *pms_event_open(const struct pms_event *event, unsigned int cpu,
				  const struct pms_sampling *sampling);
struct perf_event *pms_event_open_multiplexed(const struct pms_event *event, unsigned int cpu);
bool pms_event_fits(const struct pms_event *event, unsigned int cpu);
int pms_event_identify(struct pms_event *event);
struct trace_event_call *pms_event_tracepoint(const struct perf_event *counter);
int pms_event_enable(struct perf_event *counter);
int pms_event_status(const struct perf_event *counter);
int pms_event_explain(const struct pms_event *event, unsigned int cpu, int err,
		      struct netlink_ext_ack *extack);

#endif /* PMS_EVENT_H */
