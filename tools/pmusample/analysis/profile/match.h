/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes two profiles comparable, though their programs were built anew, renamed or moved. */
#ifndef ANALYSIS_PROFILE_MATCH_H
#define ANALYSIS_PROFILE_MATCH_H

#include "analysis/profile/profile.h"

enum side { OLD, NEW, SIDES };

struct match;

/*
 * Replace the stacks and the threads' names in both, so that what is the same in the two is one
 * object, with the new one's name. No sample can be added afterwards. Free it after the profiles' last use.
 */
struct match *match_profiles(struct profile *const profiles[SIDES]);
void match_free(struct match *match);

#endif
