/* SPDX-License-Identifier: GPL-2.0-only */
/* Chains, in plain words or as JSON. With a @limit of 0 all are given. */
#ifndef ANALYSIS_OUTPUT_WHY_H
#define ANALYSIS_OUTPUT_WHY_H

#include <stdio.h>

#include "analysis/profile/chains.h"

void why_text(FILE *out, const struct history *history, const struct chains *chains, unsigned int limit);
void why_json(FILE *out, const struct history *history, const struct chains *chains, unsigned int limit);

#endif
