/* SPDX-License-Identifier: GPL-2.0-only */
/* The bound on a series' size. It counts the files of earlier runs too. */
#ifndef RECORD_QUOTA_H
#define RECORD_QUOTA_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

/* Call quota_enforce() whenever the current file has grown by this much. */
#define QUOTA_STEP(limit)	((limit) / 32)
/* And end a file when it is this large, so that there are always older ones to remove. */
#define QUOTA_FILE(limit)	((limit) / 4)

/* Remove the oldest files of @base until there is room for the next step. The newest finished one stays. */
/* Returns false if the files still do not fit. */
bool quota_enforce(const char *base, uint64_t limit, warn_fn *warn);

#endif
