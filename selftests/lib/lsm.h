/* SPDX-License-Identifier: GPL-2.0-only */
/* A security policy for tests, as a program for the kernel's BPF security module. */
#ifndef SELFTESTS_LSM_H
#define SELFTESTS_LSM_H

#include <sys/types.h>

/*
 * Refuse kernel profiling, with EACCES, to the processes of one real group. The
 * policy lasts until the returned descriptor is closed.
 */
int forbid_kernel_profiling(gid_t group);

#endif
