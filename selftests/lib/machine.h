/* SPDX-License-Identifier: GPL-2.0-only */
/* What the machine has, its settings, and what it says of itself without the module. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <linux/capability.h>
#include <linux/perf_event.h>

#include "check.h"

#define BUDGET		"/sys/module/pmusample/parameters/budget"
#define CGROUP_ROOT	"/sys/fs/cgroup"

/* Features are named as in tools/vm/guests.py. */
bool has(const char *feature);

/* The start of a small file, until this thread's next call. */
__attribute__((format(printf, 1, 2))) char *read_file(const char *format, ...);
/* The number that follows the key in a text. */
long long number_after(const char *contents, const char *key);
/* Field N of a thread's stat file, as proc(5) counts them, from the fourth on. */
long long stat_field(pid_t tid, int field);
char thread_state(pid_t tid);
bool try_write(const char *path, const char *value);

/* Change a setting until restore_settings(), which a parent process may call. */
void set(const char *path, long long value);
void restore_settings(void);
/* Set perf's limit, and keep perf from lowering it by itself. */
void set_max_sample_rate(int rate);
/* Give a line to tracefs's kprobe_events. */
void change_kprobes(const char *command);
/* Drop all of this thread's capabilities but these. */
void keep_only(__u64 capabilities);
void set_online(int cpu, bool online);

/* A new cgroup, which remove_cgroups() removes. Its path is from CGROUP_ROOT. */
const char *make_cgroup(const char *name);
void join_cgroup(const char *cgroup, pid_t pid);
void remove_cgroups(void);

/* The PMU's line in /proc/interrupts. */
__u64 pmi_count(int cpu);
int perf_open(struct perf_event_attr attr, pid_t pid, int cpu);
__u64 perf_read(int fd);

/* The kernel's function around an address, followed by its module as in kallsyms. */
const char *kernel_symbol(__u64 address);
__u64 kernel_address(const char *name);

#endif
