// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the kernel's headers offer. This file is no part of the module: Kbuild
 * compiles it once for each PROBE_NAME block, and defines PMS_HAVE_NAME as 1 if
 * the block compiles, or as 0 if it has an error. Warnings are off, so a block
 * must fail by a true error, such as an undeclared name.
 */

#ifdef PROBE_BASELINE
/* The newest things that compat.h cannot stand in for. Both came with Linux 6.1. */
#include <linux/perf_event.h>
int size = sizeof(struct vma_iterator) + sizeof(((struct perf_sample_data *)0)->sample_flags);
#endif

#ifdef PROBE_EXTACK_BUFFER
#include <linux/netlink.h>
int size = sizeof(((struct netlink_ext_ack *)0)->_msg_buf);
#endif

#ifdef PROBE_MODULE_MEMORY
#include <linux/module.h>
int size = sizeof(((struct module *)0)->mem[MOD_TEXT]);
#endif

#ifdef PROBE_KERNEL_ARGUMENT
#include <linux/ptrace.h>
void *function = regs_get_kernel_argument;
#endif

#ifdef PROBE_INODE_GET_CTIME
#include <linux/fs.h>
void *function = inode_get_ctime;
#endif

#ifdef PROBE_INODE_GET_MTIME
#include <linux/fs.h>
void *function = inode_get_mtime;
#endif

#ifdef PROBE_FILE_USER_PATH
#include <linux/fs.h>
void *function = file_user_path;
#endif

#ifdef PROBE_FILE_USER_INODE
#include <linux/fs.h>
void *function = file_user_inode;
#endif

#ifdef PROBE_HRTIMER_SETUP
#include <linux/hrtimer.h>
void *function = hrtimer_setup;
#endif

#ifdef PROBE_TASK_THROTTLED
#include <linux/sched.h>
int size = sizeof(((struct task_struct *)0)->throttled);
#endif

#ifdef PROBE_PERF_ALLOW_ATTR
#include <linux/perf_event.h>
int size = sizeof(perf_allow_kernel((struct perf_event_attr *)0));
#endif

#ifdef PROBE_EXEC_STATE
#include <linux/sched.h>
int size = sizeof(((struct task_struct *)0)->exec_state);
#endif

#ifdef PROBE_EXIT_GROUP_DEAD
#include <trace/events/sched.h>
int size = sizeof(__traceiter_sched_process_exit(NULL, NULL, true));
#endif

#ifdef PROBE_NEWTASK_U64_FLAGS
#include <linux/sched.h>
#include <trace/events/task.h>
_Static_assert(__same_type(__traceiter_task_newtask, int (void *, struct task_struct *, u64)), "");
#endif

#ifdef PROBE_NONPREEMPTIBLE_TRACEPOINTS
/*
 * Disabling preemption is made to declare a variable, and calling the probes to
 * use it. So this compiles only if a tracepoint always does the first before the
 * second. A tracepoint that is written in any other way counts as preemptible.
 */
#include <linux/tracepoint.h>
#if !defined(__DO_TRACE) || !defined(__DO_TRACE_CALL)
#error "tracepoints are written in another way"
#endif
#undef preempt_disable_notrace
#define preempt_disable_notrace() int preemption_is_off
#undef __DO_TRACE_CALL
#define __DO_TRACE_CALL(...) ((void)preemption_is_off)
DECLARE_TRACE(example, TP_PROTO(int value), TP_ARGS(value));
#endif
