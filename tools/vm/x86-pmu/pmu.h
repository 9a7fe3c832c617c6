/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of pmu.c in each CPU, and the calls that QEMU makes to it. */
#ifndef X86_PMU_H
#define X86_PMU_H

#define X86_PMU_COUNTERS 4

typedef struct X86Pmu {
	uint64_t select[X86_PMU_COUNTERS];
	uint64_t count[X86_PMU_COUNTERS];
	int64_t counted_until;		/* the virtual time at which count[] was right */
	bool in_user;
	bool mode_matters;		/* some counter counts in only one of the two modes */
	QEMUTimer *timer;		/* for the next overflow */
} X86Pmu;

bool x86_pmu_read_msr(CPUArchState *env, uint32_t msr, uint64_t *value);
bool x86_pmu_write_msr(CPUArchState *env, uint32_t msr, uint64_t value);
bool x86_pmu_rdpmc(CPUArchState *env);
void x86_pmu_set_privilege(CPUArchState *env, int cpl);
void x86_pmu_reset(CPUArchState *env);
void x86_pmu_overflow_now(CPUArchState *env);

/* sweep.c */
bool x86_pmu_sweep_control(CPUArchState *env);
void x86_pmu_sweep_jumped(CPUArchState *env, bool hardware_interrupt);

#endif
