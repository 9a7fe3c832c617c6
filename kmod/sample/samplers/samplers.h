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

#define PMS_MAX_SAMPLERS PMUSAMPLE_SECTION_STACKCOPY

#define PMS_SECTION(name, size, valid_fields) \
	{ .type = PMUSAMPLE_SECTION_##name, .length = (size), .valid = (valid_fields) }

struct perf_sample_data;
struct pms_site;

/**
 * struct pms_sample - what a sampler samples
 * @site: whose trigger fired
 * @task: the current thread, or for wall one that is not running
 * @regs: at the interrupt; NULL if @task is not running
 * @data: with @regs: from perf, or NULL
 * @sleeper_regs: without @regs: a copy of @task's user registers, and then its
 *	memory is the current thread's; or NULL
 */
struct pms_sample {
	const struct pms_site *site;
	struct task_struct *task;
	struct pt_regs *regs;
	union {
		const struct perf_sample_data *data;
		struct pt_regs *sleeper_regs;
	};
};

typedef void *(*pms_sampler_fn)(void *at, const struct pms_sample *sample);

void *pms_sample_thread(void *at, const struct pms_sample *sample);
void *pms_sample_task(void *at, const struct pms_sample *sample);
void *pms_sample_kstack(void *at, const struct pms_sample *sample);
void *pms_sample_ustack(void *at, const struct pms_sample *sample);
void *pms_sample_sched(void *at, const struct pms_sample *sample);
void *pms_sample_mem(void *at, const struct pms_sample *sample);
void *pms_sample_sysmem(void *at, const struct pms_sample *sample);
void *pms_sample_counters(void *at, const struct pms_sample *sample);
void *pms_sample_thread_counters(void *at, const struct pms_sample *sample);
void *pms_sample_branches(void *at, const struct pms_sample *sample);
void *pms_sample_regs(void *at, const struct pms_sample *sample);
void *pms_sample_stackcopy(void *at, const struct pms_sample *sample);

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
 * Whether user memory is someone else's, although there are user registers. A
 * switch loads the next address space some time before it changes current.
 */
static __always_inline bool pms_sample_in_switch(const struct pms_sample *sample)
{
	return sample->regs && !user_mode(sample->regs) && pms_arch_foreign_mm(sample->regs);
}

/* table.c. Context: any. */
u64 pms_samplers_known(void);
const char *pms_sampler_name(unsigned int number);
void pms_samplers_select(pms_sampler_fn *list, u64 samplers);
u32 pms_samplers_size(const struct pms_action *action, unsigned int nr_counters);

#endif /* PMS_SAMPLERS_H */
