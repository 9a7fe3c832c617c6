/* SPDX-License-Identifier: GPL-2.0-only */
/* The share of each CPU that sampling may take, and each run's part of that. */
#ifndef PMS_BUDGET_H
#define PMS_BUDGET_H

#include <linux/types.h>

/**
 * struct pms_budget - one run's use of one CPU's budget
 * @resume: the run has overspent, and takes no sample on this CPU until this time
 * @long_cost: the most that its recent long work was charged; see believed_cost()
 * @long_until: when that is forgotten
 * @joined: the run counts among those that share the CPU
 */
struct pms_budget {
	u64 resume;
	u64 long_cost;
	u64 long_until;
	bool joined;
};

unsigned int pms_budget_percent(void);
void pms_budget_join(struct pms_budget *budget, unsigned int cpu);
void pms_budget_leave(struct pms_budget *budget, unsigned int cpu);
void pms_budget_charge(struct pms_budget *budget, u64 begin, u64 cost);

#endif /* PMS_BUDGET_H */
