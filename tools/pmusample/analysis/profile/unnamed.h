/* SPDX-License-Identifier: GPL-2.0-only */
/* Which code of a ranking has no name. */
#ifndef ANALYSIS_PROFILE_UNNAMED_H
#define ANALYSIS_PROFILE_UNNAMED_H

#include "analysis/profile/ranking.h"

/* @file stands for all that have the same path and the same reason. */
struct unnamed_part {
	const struct trace_file *file;
	uint64_t weight;
};

/* Of struct unnamed_part, the heaviest first. Empty for a profile without stacks. */
GArray *unnamed_parts(const struct ranking *ranking);

#endif
