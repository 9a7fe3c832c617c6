// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each CPU has a leaky bucket: 1 ns of work is paid off after 100 / percent ns.
 * Each of the N runs that sample the CPU has one too, which leaks N times more
 * slowly. A run waits only while both are overspent. So it can use what the
 * others leave, and they can never take its own share from it.
 */

#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/time64.h>

#include "sample/budget.h"

/* How much unspent time a bucket can save up. */
#define MAX_CREDIT	(50 * NSEC_PER_MSEC)

/* Work up to this long is always charged in full. See believed_cost(). */
#define USUAL_COST	NSEC_PER_MSEC
#define FORGET_AFTER	NSEC_PER_SEC

/**
 * struct cpu_budget - one CPU's budget
 * @paid_until: when all work so far will have been paid off
 * @runs: how many share the CPU
 */
struct cpu_budget {
	u64 paid_until;
	atomic_t runs;
};

static DEFINE_PER_CPU(struct cpu_budget, cpu_budgets);

static unsigned int percent = 25;

static int set_percent(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, 100);
}

static const struct kernel_param_ops percent_ops = {
	.set = set_percent,
	.get = param_get_uint,
};

module_param_cb(budget, &percent_ops, &percent, 0644);
MODULE_PARM_DESC(budget, "Percent of each CPU that sampling may take (1 to 100, default 25)");

unsigned int pms_budget_percent(void)
{
	return READ_ONCE(percent);
}

/* Give the run an equal share of @cpu. Joining twice does nothing. */
void pms_budget_join(struct pms_budget *budget, unsigned int cpu)
{
	if (!budget->joined)
		atomic_inc(&per_cpu(cpu_budgets, cpu).runs);
	budget->joined = true;
}

void pms_budget_leave(struct pms_budget *budget, unsigned int cpu)
{
	if (budget->joined)
		atomic_dec(&per_cpu(cpu_budgets, cpu).runs);
	budget->joined = false;
}

/*
 * One long measurement may be a virtual CPU that its host descheduled, and must
 * not cost the user samples. So long work is charged at most twice the run's longest
 * recent charge. Work that really is long recurs, and is charged in full after a few
 * doublings.
 */
static u64 believed_cost(struct pms_budget *budget, u64 begin, u64 cost)
{
	if (begin >= budget->long_until)
		budget->long_cost = 0;
	cost = min_t(u64, cost, max_t(u64, 2 * budget->long_cost, USUAL_COST));
	budget->long_cost = max(budget->long_cost, cost);
	return cost;
}

static u64 add_debt(u64 paid_until, u64 begin, u64 debt)
{
	return max_t(s64, paid_until, begin - MAX_CREDIT) + debt;
}

/**
 * pms_budget_charge() - account for work done on this CPU
 * @budget: the run's, on this CPU
 * @begin: when the work began
 * @cost: in nanoseconds
 *
 * An interrupt or NMI in between loses its own charge, which is too rare to matter.
 *
 * Context: any, with preemption off.
 */
void pms_budget_charge(struct pms_budget *budget, u64 begin, u64 cost)
{
	struct cpu_budget *cpu = this_cpu_ptr(&cpu_budgets);
	u64 charged = cost > USUAL_COST ? believed_cost(budget, begin, cost) : cost;
	u64 debt = charged * 100 / pms_budget_percent();
	u64 own = add_debt(READ_ONCE(budget->resume), begin, debt * max(atomic_read(&cpu->runs), 1));

	cpu->paid_until = add_debt(cpu->paid_until, begin, debt);
	WRITE_ONCE(budget->resume, min(own, cpu->paid_until));
	if (cost > USUAL_COST)
		budget->long_until = max(cpu->paid_until, begin + cost) + FORGET_AFTER;
}
