/* SPDX-License-Identifier: GPL-2.0-only */
/* The parser: a worker's unprivileged process. */
#ifndef SYMBOLS_WORKER_PARSER_H
#define SYMBOLS_WORKER_PARSER_H

#include "symbols/worker/opener.h"

noreturn void parser_run(const struct job_setup *setup, int jobs, int opener);

#endif
