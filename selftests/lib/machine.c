// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "machine.h"

#define OWN_CGROUP "/pmusample-selftest"

static struct {
	int count;
	struct {
		char path[96];
		char value[32];
	} changes[128];
} *undo;

__attribute__((constructor)) static void share_undo_log(void)
{
	undo = mmap(NULL, sizeof(*undo), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(undo != MAP_FAILED, "mmap: %m");
}

int perf_open(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

__u64 perf_read(int fd)
{
	__u64 value = 0;

	require_equal(read(fd, &value, sizeof(value)), sizeof(value));
	return value;
}

static bool perf_samples_cycles(__u64 branch_filter)
{
	int fd = perf_open((struct perf_event_attr){
		.config = PERF_COUNT_HW_CPU_CYCLES, .sample_period = SECOND, .disabled = 1,
		.sample_type = branch_filter ? PERF_SAMPLE_BRANCH_STACK : 0,
		.branch_sample_type = branch_filter,
	}, 0, -1);

	return fd >= 0 && !close(fd);
}

static bool guest_lists(const char *feature)
{
	char list[512], word[32];

	snprintf(list, sizeof(list), " %s ", getenv("PMUSAMPLE_FEATURES") ?: "");
	snprintf(word, sizeof(word), " %s ", feature);
	return strstr(list, word);
}

bool has(const char *feature)
{
	struct utsname system;

	sys(uname(&system));
	if (!strcmp(feature, "pmu"))
		return perf_samples_cycles(0);
	if (!strcmp(feature, "branches") && !getenv("PMUSAMPLE_GUEST"))
		return perf_samples_cycles(PERF_SAMPLE_BRANCH_ANY);
	if (!strcmp(feature, "smp"))
		return sysconf(_SC_NPROCESSORS_ONLN) > 1;
	if (!strcmp(feature, "hotplug"))
		return !access("/sys/devices/system/cpu/cpu1/online", W_OK);
	if (!strcmp(feature, "x86"))
		return !strcmp(system.machine, "x86_64");
	if (!strcmp(feature, "arm64"))
		return !strcmp(system.machine, "aarch64");
	if (!strcmp(feature, "arm64-kvm"))
		return !strcmp(system.machine, "aarch64") && !access("/dev/kvm", W_OK);
	if (!strcmp(feature, "powerpc"))
		return !strncmp(system.machine, "ppc64", 5);
	if (!strcmp(feature, "dump-reasons"))
		return strverscmp(system.release, "6.5") >= 0;
	if (!strcmp(feature, "preempt-rcu"))
		return kernel_address("__rcu_read_lock");
	if (!strcmp(feature, "debug-kernel"))
		return !access("/proc/self/fail-nth", W_OK);
	return guest_lists(feature);
}

char *read_file(const char *format, ...)
{
	static __thread char contents[16384];
	size_t size = 0, got;
	va_list arguments;
	char path[256];
	int fd;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	fd = open(path, O_RDONLY);
	require(fd >= 0, "%s: %m", path);
	while ((got = sys(read(fd, contents + size, sizeof(contents) - 1 - size))))
		size += got;
	close(fd);
	contents[size] = '\0';
	return contents;
}

long long number_after(const char *contents, const char *key)
{
	const char *at = strstr(contents, key);

	require(at, "no \"%s\" in \"%.60s\"", key, contents);
	return strtoll(at + strlen(key), NULL, 10);
}

static const char *stat_from_state(pid_t tid)
{
	const char *end_of_name = strrchr(read_file("/proc/%d/task/%d/stat", tid, tid), ')');

	require(end_of_name, "thread %d has no name", tid);
	return end_of_name + 2;
}

long long stat_field(pid_t tid, int field)
{
	const char *at = stat_from_state(tid);

	for (int i = 3; i < field; i++)
		at += strcspn(at, " ") + 1;
	return strtoll(at, NULL, 10);
}

char thread_state(pid_t tid)
{
	return *stat_from_state(tid);
}

bool try_write(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, value, strlen(value)) >= 0;
	close(fd);
	return written;
}

void set(const char *path, long long value)
{
	char number[32];

	require(undo->count < ARRAY_SIZE(undo->changes), "too many settings");
	snprintf(undo->changes[undo->count].path, sizeof(undo->changes[0].path), "%s", path);
	snprintf(undo->changes[undo->count].value, sizeof(undo->changes[0].value), "%.31s",
		 read_file("%s", path));
	undo->count++;
	snprintf(number, sizeof(number), "%lld", value);
	require(try_write(path, number), "cannot set %s to %s: %m", path, number);
}

void restore_settings(void)
{
	while (undo->count) {
		int i = --undo->count;

		if (!try_write(undo->changes[i].path, undo->changes[i].value))
			note("cannot restore %s: %m", undo->changes[i].path);
	}
}

void set_max_sample_rate(int rate)
{
	static const char limit[] = "/proc/sys/kernel/perf_event_max_sample_rate";

	/* It cannot be written while the percentage is 0, and else a slow PMI may overwrite it. */
	do {
		set("/proc/sys/kernel/perf_cpu_time_max_percent", 99);
		set(limit, rate);
		set("/proc/sys/kernel/perf_cpu_time_max_percent", 0);
	} while (strtol(read_file("%s", limit), NULL, 10) != rate);
}

void change_kprobes(const char *command)
{
	int fd = sys(open("/sys/kernel/tracing/kprobe_events", O_WRONLY | O_APPEND));

	sys(write(fd, command, strlen(command)));
	close(fd);
}

void set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	set(path, online);
}

const char *make_cgroup(const char *name)
{
	char path[128];

	require(!mkdir(CGROUP_ROOT OWN_CGROUP, 0755) || errno == EEXIST, "no cgroup v2: %m");
	snprintf(path, sizeof(path), CGROUP_ROOT OWN_CGROUP "/%s", name);
	sys(mkdir(path, 0755));
	return text(OWN_CGROUP "/%s", name);
}

void join_cgroup(const char *cgroup, pid_t pid)
{
	char path[128], number[16];

	snprintf(path, sizeof(path), CGROUP_ROOT "%s/cgroup.procs", cgroup);
	snprintf(number, sizeof(number), "%d", pid);
	require(try_write(path, number), "%s: %m", path);
}

static int remove_cgroup(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	if (type == FTW_DP)
		await(!rmdir(path));
	return 0;
}

void remove_cgroups(void)
{
	nftw(CGROUP_ROOT OWN_CGROUP, remove_cgroup, 8, FTW_DEPTH);
}

__u64 pmi_count(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	bool found = false;
	char *line = NULL;
	size_t size = 0;
	__u64 count = 0;

	require(file, "/proc/interrupts: %m");
	while (getline(&line, &size, file) > 0) {
		char *at = line + strcspn(line, ":") + 1;

		if (!strstr(line, "PMI:") && !strstr(line, "arm-pmu"))
			continue;
		for (int i = 0; i < cpu; i++)
			strtoull(at, &at, 10);
		count += strtoull(at, NULL, 10);
		found = true;
	}
	free(line);
	fclose(file);
	require(found, "/proc/interrupts has no line for the PMU");
	return count;
}

static struct symbol {
	__u64 address;
	char *name;
} *symbols;
static size_t symbol_count;

static int by_address(const void *a, const void *b)
{
	const struct symbol *first = a, *second = b;

	return (first->address > second->address) - (first->address < second->address);
}

static void load_symbols(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[1024], *at;

	require(file, "/proc/kallsyms: %m");
	while (fgets(line, sizeof(line), file)) {
		__u64 address = strtoull(line, &at, 16);

		if (!strchr("tTwW", at[1]))
			continue;
		if (!symbols || symbol_count % 4096 == 0)
			symbols = resize(symbols, (symbol_count + 4096) * sizeof(*symbols));
		symbols[symbol_count++] = (struct symbol){ address,
							   strndup(at + 3, strcspn(at + 3, "\n")) };
	}
	fclose(file);
	require(symbols && symbols[symbol_count - 1].address, "kallsyms hides its addresses");
	qsort(symbols, symbol_count, sizeof(*symbols), by_address);
}

/* 0 if the kernel's text has no such label. */
__u64 kernel_address(const char *name)
{
	if (!symbols)
		load_symbols();
	for (size_t i = 0; i < symbol_count; i++)
		if (!strcmp(symbols[i].name, name))
			return symbols[i].address;
	return 0;
}

const char *kernel_symbol(__u64 address)
{
	size_t low = 0, high;

	if (!symbols)
		load_symbols();
	for (high = symbol_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? symbols[low - 1].name : "?";
}

void keep_only(__u64 capabilities)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[2] = {
		{ capabilities, capabilities, 0 }, { capabilities >> 32, capabilities >> 32, 0 },
	};

	sys(syscall(SYS_capset, &header, sets));
}
