// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sweep: each period of the PMU's counters is cut short so that the overflow
 * lands on the next instruction that has had none yet. It needs -icount.
 *
 * A test cannot do that by choosing periods. The handler's own length varies
 * from sample to sample, and an exec never runs the same way twice.
 *
 * An instruction counts as new at each new value of the stack pointer, so a
 * function is swept under each of its callers, but a loop only once.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"

/*
 * RDPMC with one of these in ECX. SWEEP_BEGIN takes in EAX how many hardware
 * interrupts to sweep from each mode; the rest pass unswept. SWEEP_END returns
 * the number of overflows of the last sweep.
 */
#define SWEEP_BEGIN	0x53570001
#define SWEEP_END	0x53570000

static struct {
	CPUX86State *env;	/* the CPU being swept, or NULL */
	GHashTable *visited;	/* of places */
	uint64_t last;		/* the place of the last look */
	bool in_handler;	/* of an overflow or an unswept interrupt at that place */
	uint32_t interrupts[2];	/* left to sweep, from kernel and from user mode */
	uint32_t overflows;
	QEMUTimer *timer;
} sweep;

static uint64_t place_at(uint64_t ip, uint64_t sp)
{
	return ip ^ sp * 0x9e3779b97f4a7c15ULL;
}

static uint64_t place_of(const CPUX86State *env)
{
	return place_at(env->eip, env->regs[R_ESP]);
}

static void look_after(uint64_t instructions)
{
	timer_mod(sweep.timer, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + instructions);
}

/* The CPU is between two instructions: overflow here, or look again after @step of them. */
static void look(uint64_t step)
{
	uint64_t place = place_of(sweep.env);

	if (sweep.in_handler && place != sweep.last)
		return;
	sweep.last = place;
	sweep.in_handler = g_hash_table_add(sweep.visited, (gpointer)place);
	if (!sweep.in_handler) {
		look_after(step);
		return;
	}
	sweep.overflows++;
	timer_del(sweep.timer);
	x86_pmu_overflow_now(sweep.env);
}

/* -icount takes each round of a string instruction for an instruction. Leap over most of them. */
static void step_done(void *unused)
{
	bool repeating = place_of(sweep.env) == sweep.last && sweep.env->eflags & RF_MASK;

	look(repeating ? MAX(sweep.env->regs[R_ECX] / 2, 1) : 1);
}

/* The interrupted place may not be the last that was looked at, so take it from the frame. */
static void sweep_or_pass_interrupt(CPUX86State *env)
{
	struct { uint64_t ip, cs, flags, sp; } frame;
	uint32_t *left;

	cpu_memory_rw_debug(env_cpu(env), env->regs[R_ESP], &frame, sizeof(frame), false);
	left = &sweep.interrupts[(frame.cs & 3) != 0];
	if (*left) {
		--*left;
	} else {
		sweep.in_handler = true;
		sweep.last = place_at(frame.ip, frame.sp);
	}
}

/* The CPU has entered an interrupt or returned from one, which takes no time on the clock. */
void x86_pmu_sweep_jumped(CPUX86State *env, bool hardware_interrupt)
{
	if (env != sweep.env)
		return;

	BQL_LOCK_GUARD();
	if (hardware_interrupt && !sweep.in_handler)
		sweep_or_pass_interrupt(env);
	look(1);
}

/* The instruction RDPMC, at any privilege level. False if ECX asks nothing of the sweep. */
bool x86_pmu_sweep_control(CPUX86State *env)
{
	uint32_t request = env->regs[R_ECX];

	if (request != SWEEP_BEGIN && request != SWEEP_END)
		return false;

	BQL_LOCK_GUARD();
	g_clear_pointer(&sweep.timer, timer_free);
	g_clear_pointer(&sweep.visited, g_hash_table_destroy);
	sweep.env = NULL;
	if (request == SWEEP_END) {
		env->regs[R_EAX] = sweep.overflows;
	} else {
		sweep = (typeof(sweep)) { env, .interrupts = { env->regs[R_EAX], env->regs[R_EAX] } };
		sweep.visited = g_hash_table_new(NULL, NULL);
		sweep.timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, step_done, NULL);
		look_after(1);
	}
	return true;
}
