/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The writers' side of the lifecycle lanes, which carry every record that is not a
 * sample or a mark: threads, maps, CPUs and errors.
 */
#ifndef PMS_LIFECYCLE_H
#define PMS_LIFECYCLE_H

#include <linux/limits.h>

#include "ring/rings.h"

/* The longest lifecycle record is a map with the longest path. */
#define PMS_MAX_LIFECYCLE_RECORD (sizeof(struct pmusample_map_record) + PATH_MAX)

/**
 * struct pms_lifecycle - a run's lifecycle lanes, and the count of what they have lost
 * @rings: that hold the lanes
 * @marked_episode: for each CPU, the last episode of loss that it has marked in its lane
 * @lost: records, in all
 * @lost_in_lanes: the part of @lost that a LIFECYCLE_LOST record in a lane has counted.
 *	While the two differ, every new record is dropped
 * @lost_in_streams: the part of @lost that streams have reported; under the rings' lock
 */
struct pms_lifecycle {
	struct pms_rings *rings;
	u64 __percpu *marked_episode;
	atomic64_t lost;
	u64 lost_in_lanes;
	u64 lost_in_streams;
};

static inline struct pms_lane *pms_lifecycle_lane(const struct pms_lifecycle *lifecycle,
						  unsigned int cpu)
{
	return &pms_ring_of(lifecycle->rings, cpu)->lanes[PMS_LANE_LIFECYCLE];
}

void *pms_lifecycle_open(struct pms_lifecycle *lifecycle, size_t room, u64 *time);
void pms_lifecycle_close(struct pms_lifecycle *lifecycle, size_t length);
u64 pms_lifecycle_write(struct pms_lifecycle *lifecycle, const struct pmusample_record *record);
void pms_lifecycle_error(struct pms_lifecycle *lifecycle, unsigned int cpu, u8 trigger, u8 counter,
			 int err);

bool pms_lifecycle_losing(const struct pms_lifecycle *lifecycle);
bool pms_lifecycle_crowded(const struct pms_lifecycle *lifecycle);
bool pms_lifecycle_fuller_than(const struct pms_lifecycle *lifecycle, unsigned int eighths);
bool pms_lifecycle_recover(struct pms_lifecycle *lifecycle);

#endif /* PMS_LIFECYCLE_H */
