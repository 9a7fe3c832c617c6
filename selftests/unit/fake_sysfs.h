/* SPDX-License-Identifier: GPL-2.0-only */
/* A hybrid machine's sysfs and tracefs, in a folder that goes when the program does. */
#ifndef UNIT_FAKE_SYSFS_H
#define UNIT_FAKE_SYSFS_H

#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "control/event.h"
#include "util/util.h"

#define PMUS	"bus/event_source/devices/"
#define TRACING	"kernel/tracing/"

static char fake_root[] = "/tmp/pmusample-sysfs.XXXXXX";

static inline void fake_file(const char *name, const char *line)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", fake_root, name);
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "w");
	if (!file || fprintf(file, "%s\n", line) < 0 || fclose(file))
		err(1, "%s", path);
}

static inline int fake_remove(const char *path, const struct stat *status, int kind,
			      struct FTW *place)
{
	return remove(path);
}

static inline void fake_sysfs_remove(void)
{
	nftw(fake_root, fake_remove, 16, FTW_DEPTH | FTW_PHYS);
}

static inline void fake_sysfs_make(void)
{
	static const char *const files[][2] = {
		{ PMUS "cpu_atom/type", "10" },
		{ PMUS "cpu_atom/cpus", "4-7" },
		{ PMUS "cpu_atom/format/event", "config:0-7" },
		{ PMUS "cpu_atom/format/umask", "config:8-15" },
		{ PMUS "cpu_atom/events/mem-stores", "event=0xd0,umask=0x6" },
		{ PMUS "cpu_atom/events/cpu-cycles", "event=0x3c" },
		{ PMUS "cpu_core/events/cpu-cycles", "event=0x3c" },
		{ PMUS "cpu_core/type", "4" },
		{ PMUS "cpu_core/cpus", "0-3" },
		{ PMUS "cpu_core/format/event", "config:0-7,32-35" },
		{ PMUS "cpu_core/format/umask", "config:8-15" },
		{ PMUS "cpu_core/format/edge", "config:18" },
		{ PMUS "cpu_core/format/ldlat", "config1:0-15" },
		{ PMUS "cpu_core/format/newer", "config3:0-7" },
		{ PMUS "cpu_core/events/mem-stores", "event=0xcd,umask=0x2" },
		{ PMUS "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
		{ PMUS "cpu_core/events/mem-loads.scale", "2" },
		{ PMUS "cpu_core/events/PM_RUN_CYC", "event=0xf4" },
		{ PMUS "uncore_imc/type", "20" },
		{ PMUS "uncore_imc/cpumask", "0" },
		{ PMUS "uncore_imc/events/data_reads", "event=1" },
		{ TRACING "available_events", "sched:sched_switch\nkvm:kvm_exit" },
		{ TRACING "events/sched/sched_switch/id", "321" },
		{ TRACING "events/kvm/kvm_exit/id", "77" },
	};

	if (!mkdtemp(fake_root))
		err(1, "%s", fake_root);
	atexit(fake_sysfs_remove);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		fake_file(files[i][0], files[i][1]);
	event_sysfs = fake_root;
	/* The same vendor names on every host. */
	setenv("LIBPFM_FORCE_PMU", "spr", 1);
}

#endif
