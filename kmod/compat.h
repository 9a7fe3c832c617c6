/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module is written for the newest kernel. This file, which Kbuild includes
 * ahead of every source, brings the older ones up to it.
 *
 * Distributions backport features under old version numbers, so nothing here tests
 * the version. PMS_HAVE_* and PMS_EXPORTED_* come from the probes in features/.
 */
#ifndef PMS_COMPAT_H
#define PMS_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#if !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_TRACEPOINTS) || \
	!defined(CONFIG_STACKTRACE) || !defined(CONFIG_CGROUPS) || !defined(CONFIG_SMP)
#error "pmusample needs PERF_EVENTS, TRACEPOINTS, STACKTRACE, CGROUPS and SMP"
#endif

#if !PMS_HAVE_BASELINE || !defined(CONFIG_64BIT)
#error "pmusample needs a 64-bit kernel with the features of Linux 6.1 or later"
#endif

#include <linux/instrumented.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#if PMS_HAVE_EXTACK_BUFFER
#define pms_extack_buffer(extack) ((extack)->_msg_buf)
#else
#define NETLINK_MAX_FMTMSG_LEN 80
#define pms_extack_buffer(extack) ((void)(extack), NULL)
#endif

#ifdef CONFIG_PPC
#include <asm/ptrace.h>
#ifndef STACK_INT_FRAME_MARKER_LONGS
#define STACK_INT_FRAME_MARKER_LONGS STACK_FRAME_MARKER
#endif
#ifndef STACK_INT_FRAME_REGS
#define STACK_INT_FRAME_REGS STACK_FRAME_OVERHEAD
#endif
#if !PMS_HAVE_KERNEL_ARGUMENT
#define regs_get_kernel_argument(regs, n) ((regs)->gpr[3 + (n)])
#endif
#endif

/*
 * Copy user memory in any context, and return how many bytes were not copied.
 *
 * copy_from_user_nofault() will not do. Under HARDENED_USERCOPY some kernels take
 * a lock in it to check a vmalloc destination, and no header shows which. These
 * copies leave that check out.
 */
#ifdef CONFIG_X86
#define pms_copy_from_user_nmi copy_from_user_nmi
#else
static inline unsigned long pms_copy_from_user_nmi(void *to, const void __user *from,
						   unsigned long size)
{
	unsigned long left;

	if (!__access_ok(from, size))
		return size;
	instrument_write(to, size);
	pagefault_disable();
	left = raw_copy_from_user(to, from, size);
	pagefault_enable();
	return left;
}
#endif

#if PMS_HAVE_MODULE_MEMORY
#define pms_module_text(mod) ((mod)->mem[MOD_TEXT].base)
#define pms_module_text_size(mod) ((mod)->mem[MOD_TEXT].size)
#else
#define pms_module_text(mod) ((mod)->core_layout.base)
#define pms_module_text_size(mod) ((mod)->core_layout.text_size)
#endif

#if !PMS_HAVE_INODE_GET_CTIME
#define inode_get_ctime(inode) ((inode)->i_ctime)
#endif

#if !PMS_HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#if !PMS_HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#if !PMS_HAVE_FILE_USER_INODE
#define file_user_inode(file) d_inode(file_user_path(file)->dentry)
#endif

#if !PMS_HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode) ({	\
	struct hrtimer *__timer = (timer);		\
	hrtimer_init(__timer, clock, mode);		\
	__timer->function = (callback);			\
})
#endif

/* Where probes are known to run with preemption off, one quick grace period covers them. */
#if PMS_HAVE_NONPREEMPTIBLE_TRACEPOINTS
#define pms_probes_synchronize() synchronize_rcu_expedited()
#else
#define pms_probes_synchronize() ({		\
	tracepoint_synchronize_unregister();	\
	synchronize_rcu_expedited();		\
})
#endif

#if PMS_HAVE_EXIT_GROUP_DEAD
#define PMS_EXIT_PROBE_ARGS struct task_struct *task, bool group_dead
#else
#define PMS_EXIT_PROBE_ARGS struct task_struct *task
#endif

#if PMS_HAVE_NEWTASK_U64_FLAGS
#define PMS_NEWTASK_PROBE_ARGS struct task_struct *task, u64 clone_flags
#else
#define PMS_NEWTASK_PROBE_ARGS struct task_struct *task, unsigned long clone_flags
#endif

/*
 * perf_allow_kernel() asks the security modules whether the caller may profile the
 * kernel. Older kernels have it inline, over two symbols that they may not export.
 */
#if !PMS_EXPORTED_perf_allow_kernel && \
	!(PMS_EXPORTED_security_perf_event_open && PMS_EXPORTED_sysctl_perf_event_paranoid)
#define pms_perf_allow_kernel() 0
#elif PMS_HAVE_PERF_ALLOW_ATTR
#define pms_perf_allow_kernel() \
	perf_allow_kernel(&(struct perf_event_attr) { .size = sizeof(struct perf_event_attr) })
#else
#define pms_perf_allow_kernel() perf_allow_kernel()
#endif

#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER PF_IO_WORKER
#endif

#endif /* PMS_COMPAT_H */
