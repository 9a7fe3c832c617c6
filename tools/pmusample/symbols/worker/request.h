/* SPDX-License-Identifier: GPL-2.0-only */
/* How the parser asks the opener for a file. */
#ifndef SYMBOLS_WORKER_REQUEST_H
#define SYMBOLS_WORKER_REQUEST_H

#include "symbols/worker/opener.h"

void request_connect(int opener);
/* Returns a descriptor or a negative errno. @path and @reply may be NULL. */
int request_open(enum request_kind kind, enum file_role role, const char *path, struct reply *reply);

#endif
