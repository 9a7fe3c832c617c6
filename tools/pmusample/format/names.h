/* SPDX-License-Identifier: GPL-2.0-only */
/* The words for the stream's numbers. Each function returns NULL for an unknown one. */
#ifndef FORMAT_NAMES_H
#define FORMAT_NAMES_H

const char *trace_unit_name(unsigned int unit);		/* "events", "nanoseconds" */
const char *trace_filter_name(unsigned int filter);	/* "none", "process", ... */
const char *trace_state_name(unsigned int state);	/* "running", "sleeping", ... */
const char *trace_context_name(unsigned int context);	/* "task", "irq", "softirq" */
const char *trace_policy_name(unsigned int policy);	/* "other", "fifo", ... */
const char *trace_filtered_name(unsigned int reason);	/* "task", "mode", "gap" */
const char *trace_lost_name(unsigned int reason);	/* "full", "busy", ... */
const char *trace_stack_end_name(unsigned int end);	/* "end", "depth", ... */
const char *trace_machine_name(unsigned int machine);	/* "x86_64", "arm64", "ppc64" */
const char *trace_register_name(unsigned int machine, unsigned int number);

/* A state of the tool's own: a CPU's idle task, which the kernel reports as running. */
#define TRACE_STATE_IDLE	31

/* The tool's additions to enum pmusample_stack_end: why a stack is not whole. */
#define TRACE_STACK_COPY	128	/* the copy was too short */
#define TRACE_STACK_NO_CFI	129	/* this code has no unwind information */
#define TRACE_STACK_NO_ROOT	130	/* the frame pointers ended, but not in startup code */
#define TRACE_STACK_NO_PYTHON	131	/* it is in an interpreter, and lacks that one's frames */

#endif
