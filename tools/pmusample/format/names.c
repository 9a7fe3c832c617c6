// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <stddef.h>

#include "format/names.h"
#include "pmusample.h"
#include "util/util.h"

/* The word at @index of a list that is given in place. */
#define WORD(index, ...) ({					\
	static const char *const words[] = { __VA_ARGS__ };	\
								\
	(index) < ARRAY_SIZE(words) ? words[index] : NULL;	\
})

#define TEN(prefix)	prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", \
			prefix "5", prefix "6", prefix "7", prefix "8", prefix "9"

const char *trace_unit_name(unsigned int unit)
{
	return WORD(unit, "events", "nanoseconds");
}

const char *trace_filter_name(unsigned int filter)
{
	return WORD(filter, "none", "process", "thread", "cgroup");
}

const char *trace_context_name(unsigned int context)
{
	return WORD(context, "task", "irq", "softirq");
}

const char *trace_state_name(unsigned int state)
{
	if (state == TRACE_STATE_IDLE)
		return "idle";
	return WORD(state, "running", "runnable", "sleeping", "uninterruptible", "stopped");
}

const char *trace_policy_name(unsigned int policy)
{
	return WORD(policy, "other", "fifo", "rr", "batch", NULL, "idle", "deadline", "ext");
}

const char *trace_filtered_name(unsigned int reason)
{
	return WORD(reason, "task", "mode", "gap");
}

const char *trace_lost_name(unsigned int reason)
{
	return WORD(reason, "full", "busy", "budget", "gone", "overwritten", "frozen");
}

const char *trace_stack_end_name(unsigned int end)
{
	if (end >= TRACE_STACK_COPY)
		return WORD(end - TRACE_STACK_COPY, "copy", "no_cfi", "no_root", "no_python");
	return WORD(end, "end", "depth", "fault", "bad_frame", "unverified", "no_table");
}

const char *trace_machine_name(unsigned int machine)
{
	return WORD(machine, [EM_PPC64] = "ppc64", [EM_X86_64] = "x86_64", [EM_AARCH64] = "arm64");
}

const char *trace_register_name(unsigned int machine, unsigned int number)
{
	switch (machine) {
	case EM_X86_64:
		return WORD(number, "ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9",
			    "r10", "r11", "r12", "r13", "r14", "r15", "ip", "flags", "cs", "ss");
	case EM_AARCH64:
		return WORD(number, TEN("x"), TEN("x1"), TEN("x2"), "x30", "sp", "pc", "pstate");
	case EM_PPC64:
		return WORD(number, TEN("r"), TEN("r1"), TEN("r2"), "r30", "r31", "nip", "msr",
			    "ctr", "lr", "xer", "cr", "mmcr0", "mmcr1", "mmcr2", "mmcra", "siar",
			    "sdar", "sier", "pmc1", "pmc2", "pmc3", "pmc4", "pmc5", "pmc6");
	}
	return NULL;
}
