/* SPDX-License-Identifier: GPL-2.0-only */
/* Helper processes, and messages to them. */
#ifndef SYMBOLS_WORKER_CHILD_H
#define SYMBOLS_WORKER_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/* Waits are counted in steps this long. The clock could leap, as when a machine is suspended. */
#define STEP_MS		2
/* After this many steps without progress, a file system is taken to be hung. */
#define PATIENCE	1500
/* And after this many, if the progress is very slow. */
#define LONG_PATIENCE	(5 * PATIENCE)

/*
 * As fork(). The child has only the @count descriptors in @keep, runs no exit handler, and
 * ignores the signals that end a recording: it must end when its socket does.
 */
pid_t child_fork(const char *name, const int *keep, size_t count);
/* Become the user nobody if possible, with no capability and limited memory. Exits on failure. */
void child_drop_privilege(void);
/* Reap it if it ends within so many steps. */
bool child_wait(pid_t pid, unsigned int steps);
/* Kill it, and reap it unless it is stuck in the kernel. */
void child_kill(pid_t pid);
void child_sleep_a_step(void);

/* One message on a SOCK_SEQPACKET socket, with @fd unless that is negative. */
bool child_send(int socket, const void *data, size_t size, int fd);
/* Returns whether @size bytes came. *@fd, if given, is -1 if no descriptor did. */
bool child_receive(int socket, void *data, size_t size, int *fd);

#endif
