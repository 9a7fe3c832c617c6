/* SPDX-License-Identifier: GPL-2.0-only */
/* Who has the other end of a pipe or a socket, or holds a file's lock, as a recording ends. */
#ifndef SYMBOLS_PEERS_H
#define SYMBOLS_PEERS_H

#include "symbols/symbols.h"

enum peer_role { PEER_WRITER, PEER_READER, PEER_LOCKER };

/* Their pids, each with a space after it; or NULL. A socket's other end has no role. */
const char *peers_of(struct symbols *symbols, const struct pmusample_syscall_section *call,
		     enum peer_role role);
/* Whether this process sees pids as the stream has them. */
bool in_first_pid_namespace(void);

#endif
