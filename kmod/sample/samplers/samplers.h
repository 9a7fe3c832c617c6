/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samplers. Each writes one section, every byte of it, and returns its end.
 *
 * Context: any, NMI included, with interrupts off. A sampler may not lock,
 * allocate, print, wake, or take a page fault that is handled.
 */
#ifndef PMS_SAMPLERS_H
#define PMS_SAMPLERS_H

#include <linux/sched/task_stack.h>

#include "arch/arch.h"
#include "base/task.h"
#include "config/action.h"

#define PMS_SECTION(name, size, valid_fields) \
	{ .type = PMUSAMPLE_SECTION_##name, .length = (size), .valid = (valid_fields) }

struct perf_sample_data;
struct pms_site;

/**
 * struct pms_sample - what a sampler samples
 * @site: whose trigger fired
 * @task: the current thread, or for wall one that is not running
 * @regs: at the interrupt; NULL if @task is not running
 * @data: if there are @regs: perf's data about the overflow, or NULL
 * @sleeper_regs: otherwise: a copy of @task's user registers, or NULL. If it is set,
 *	the current thread has borrowed @task's address space
 * @waker: for a wait that has ended, who ended it; all zero without the waker sampler
 */
struct pms_sample {
	const struct pms_site *site;
	struct task_struct *task;
	struct pt_regs *regs;
	union {
		const struct perf_sample_data *data;
		struct pt_regs *sleeper_regs;
	};
	const struct pmusample_waker_section *waker;
};

typedef void *(*pms_sampler_fn)(void *at, const struct pms_sample *sample);

/* What sets a sampler apart. The first five are needs that some kinds of trigger cannot meet. */
enum pms_sampler_trait {
	PMS_SAMPLER_NEEDS_PMU		= BIT(0),	/* data from a PMU's overflow */
	PMS_SAMPLER_NEEDS_REGS		= BIT(1),	/* the registers at the moment sampled */
	PMS_SAMPLER_NEEDS_CURRENT	= BIT(2),	/* the thread is running on this CPU */
	PMS_SAMPLER_NEEDS_WAKER		= BIT(3),	/* a wait has just ended */
	PMS_SAMPLER_NEEDS_TRACEPOINT	= BIT(4),	/* a tracepoint's record */
	PMS_SAMPLER_READS_COUNTERS	= BIT(5),	/* the run must have counters */
	PMS_SAMPLER_READS_THREAD_TOTALS	= BIT(6),	/* and keep their totals for each thread */
	PMS_SAMPLER_CHANGES_IN_SLEEP	= BIT(7),	/* so wall may not repeat an earlier sample */
};

#define PMS_SAMPLER_NEEDS (PMS_SAMPLER_READS_COUNTERS - 1)

/**
 * struct pms_sampler - the description of a sampler, in its own file
 * @name: for messages
 * @sample: writes its section
 * @sample_by_tables: optional; does so instead for an action with PMUSAMPLE_ACTION_TABLES
 * @size: the most bytes that the section can take, less what @room adds
 * @room: optional; the further bytes that an action's options call for
 * @traits: &enum pms_sampler_trait
 * @lockdown_hides: optional; what it shows that a kernel in lockdown must not
 */
struct pms_sampler {
	const char *name;
	pms_sampler_fn sample, sample_by_tables;
	u32 size;
	u32 (*room)(const struct pms_action *action, unsigned int nr_counters);
	u32 traits;
	const char *lockdown_hides;
};

/* Nearly every action has these two, so where indirect calls are slow they are called directly. */
void *pms_sample_kstack(void *at, const struct pms_sample *sample);
void *pms_sample_ustack(void *at, const struct pms_sample *sample);

/* It may write one word past the walk's limit. */
bool pms_walk_sleeper(struct pms_walk *walk, struct task_struct *task);

/* The thread's user registers, or NULL if they describe no memory that can be read. */
static __always_inline struct pt_regs *pms_sample_user_regs(const struct pms_sample *sample)
{
	if (!sample->regs)
		return sample->sleeper_regs;
	if (user_mode(sample->regs))
		return sample->regs;
	/* During an exec they are the old image's, and the maps may be the new one's. */
	if (!pms_task_has_user_side(current) || !current->mm || current->in_execve ||
	    pms_arch_in_entry(sample->regs))
		return NULL;
	return task_pt_regs(current);
}

/*
 * Whether the loaded address space is another process's. A context switch loads the
 * next one some time before it changes current.
 */
static __always_inline bool pms_sample_in_switch(const struct pms_sample *sample)
{
	return sample->regs && !user_mode(sample->regs) && pms_arch_foreign_mm(sample->regs);
}

/* table.c. A set of samplers has the bit PMUSAMPLE_SAMPLER() of each. Context: may sleep. */
u64 pms_samplers_known(void);
u64 pms_samplers_with(u32 traits);
int pms_samplers_check(u64 samplers, struct netlink_ext_ack *extack);
const char *pms_sampler_name(unsigned int number);
void pms_samplers_select(pms_sampler_fn *list, const struct pms_action *action, u64 among);
u32 pms_samplers_size(const struct pms_action *action, unsigned int nr_counters);

#endif /* PMS_SAMPLERS_H */
