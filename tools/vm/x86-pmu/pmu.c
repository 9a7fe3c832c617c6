// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A PMU for QEMU's emulated x86 CPUs: the four legacy counters of AMD's, which
 * Linux drives with its own AMD driver. ../x86_pmu.py builds it into QEMU.
 *
 * Cycles and retired instructions both count nanoseconds of the virtual clock,
 * so under -icount they count instructions. Every other event stays at zero.
 * As in QEMU's other PMUs, and unlike in hardware, a halted CPU goes on counting.
 *
 * The counters change only under QEMU's big lock, which its timers hold too.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"

#define MSR_SELECT_0		0xc0010000
#define MSR_COUNT_0		0xc0010004

#define SELECT_EVENT		0xf000000ffULL
#define SELECT_USER		BIT_ULL(16)
#define SELECT_KERNEL		BIT_ULL(17)
#define SELECT_INTERRUPT	BIT_ULL(20)
#define SELECT_ENABLE		BIT_ULL(22)

#define EVENT_CYCLES		0x76
#define EVENT_INSTRUCTIONS	0xc0

#define COUNT_LIMIT		BIT_ULL(48)

static bool is_counting(const X86Pmu *pmu, uint64_t select)
{
	uint64_t event = select & SELECT_EVENT;

	return select & SELECT_ENABLE && select & (pmu->in_user ? SELECT_USER : SELECT_KERNEL) &&
	       (event == EVENT_CYCLES || event == EVENT_INSTRUCTIONS);
}

/* Add the time since the last call to the counts, and raise the interrupt for any that wraps. */
static void catch_up(X86CPU *cpu)
{
	X86Pmu *pmu = &cpu->env.pmu;
	int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

	/* On the host's clock an emulated NMI handler would outlast any short period. */
	if (!icount_enabled() && cpu->env.hflags2 & HF2_NMI_MASK)
		pmu->counted_until = now;
	for (int i = 0; i < X86_PMU_COUNTERS; i++) {
		if (!is_counting(pmu, pmu->select[i]))
			continue;
		pmu->count[i] += now - pmu->counted_until;
		if (pmu->count[i] >= COUNT_LIMIT && pmu->select[i] & SELECT_INTERRUPT)
			apic_deliver_pmi(cpu->apic_state);
		pmu->count[i] %= COUNT_LIMIT;
	}
	pmu->counted_until = now;
}

static void overflow_due(void *opaque);

/* Set the timer for the next overflow. The counts are up to date. */
static void schedule_overflow(X86CPU *cpu)
{
	X86Pmu *pmu = &cpu->env.pmu;
	uint64_t soonest = COUNT_LIMIT;

	for (int i = 0; i < X86_PMU_COUNTERS; i++)
		if (is_counting(pmu, pmu->select[i]) && pmu->select[i] & SELECT_INTERRUPT)
			soonest = MIN(soonest, COUNT_LIMIT - pmu->count[i]);

	if (!pmu->timer)
		pmu->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, overflow_due, cpu);
	if (soonest < COUNT_LIMIT)
		timer_mod(pmu->timer, pmu->counted_until + soonest);
	else
		timer_del(pmu->timer);
}

static void overflow_due(void *opaque)
{
	catch_up(opaque);
	schedule_overflow(opaque);
}

/* Make every counter that interrupts overflow at once. */
void x86_pmu_overflow_now(CPUX86State *env)
{
	X86Pmu *pmu = &env->pmu;

	catch_up(env_archcpu(env));
	for (int i = 0; i < X86_PMU_COUNTERS; i++)
		if (is_counting(pmu, pmu->select[i]) && pmu->select[i] & SELECT_INTERRUPT)
			pmu->count[i] = COUNT_LIMIT;
	overflow_due(env_archcpu(env));
}

/* False if the register is not the PMU's. */
bool x86_pmu_read_msr(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	if (msr - MSR_SELECT_0 >= 2 * X86_PMU_COUNTERS)
		return false;

	BQL_LOCK_GUARD();
	catch_up(env_archcpu(env));
	*value = (msr < MSR_COUNT_0 ? env->pmu.select : env->pmu.count)[msr % X86_PMU_COUNTERS];
	return true;
}

/* False if the register is not the PMU's. */
bool x86_pmu_write_msr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	X86Pmu *pmu = &env->pmu;

	if (msr - MSR_SELECT_0 >= 2 * X86_PMU_COUNTERS)
		return false;

	BQL_LOCK_GUARD();
	catch_up(env_archcpu(env));
	if (msr < MSR_COUNT_0)
		pmu->select[msr - MSR_SELECT_0] = value;
	else
		pmu->count[msr - MSR_COUNT_0] = value % COUNT_LIMIT;

	pmu->mode_matters = false;
	for (int i = 0; i < X86_PMU_COUNTERS; i++)
		if (pmu->select[i] & SELECT_ENABLE &&
		    !(pmu->select[i] & SELECT_USER) != !(pmu->select[i] & SELECT_KERNEL))
			pmu->mode_matters = true;
	schedule_overflow(env_archcpu(env));
	return true;
}

/* The instruction RDPMC. False if ECX names no counter. */
bool x86_pmu_rdpmc(CPUX86State *env)
{
	uint32_t index = env->regs[R_ECX];
	uint64_t value;

	if (index >= X86_PMU_COUNTERS || !x86_pmu_read_msr(env, MSR_COUNT_0 + index, &value))
		return false;
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}

/* The CPU is about to run at privilege level @cpl. */
void x86_pmu_set_privilege(CPUX86State *env, int cpl)
{
	X86Pmu *pmu = &env->pmu;
	bool in_user = cpl != 0;

	if (!pmu->mode_matters || pmu->in_user == in_user) {
		pmu->in_user = in_user;
		return;
	}

	BQL_LOCK_GUARD();
	catch_up(env_archcpu(env));
	pmu->in_user = in_user;
	schedule_overflow(env_archcpu(env));
}

void x86_pmu_reset(CPUX86State *env)
{
	timer_free(env->pmu.timer);
	env->pmu = (X86Pmu) { 0 };
}
