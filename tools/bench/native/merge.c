// SPDX-License-Identifier: GPL-2.0-only
/*
 * What one reader pays for each record, with the module's own lane.c and merge.c:
 * the horizon, the heap, and the copy into a bounce buffer. Each CPU has three
 * lanes, and has sampled at 4 kHz for 250 ms, out of step with the others, so
 * that the records interleave.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ring/merge.h"

#define LANES_PER_RING	3
#define MAX_RINGS	512
#define RATE		4000
#define PERIOD		(1000000000 / RATE)
#define BATCH		(RATE / 4)
#define RECORD_SIZE	336	/* the default samplers, and 22 frames */
#define RECORDS		(4 * MAX_RINGS * BATCH)
#define TRIES		3
#define TARGET_CPUS	256

static struct pms_lane store[LANES_PER_RING * MAX_RINGS], *lanes[LANES_PER_RING * MAX_RINGS];
static struct pms_merge_entry heap[LANES_PER_RING * MAX_RINGS];
static char bounce[64 << 10];
static u64 now = 1;

static double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static void fill(unsigned int rings)
{
	for (unsigned int tick = 0; tick < BATCH; tick++, now += PERIOD) {
		for (unsigned int ring = 0; ring < rings; ring++) {
			struct pms_lane *lane = lanes[LANES_PER_RING * ring];
			struct pmusample_record *record = pms_lane_next(lane);

			if (!pms_lane_enter(lane) || !pms_lane_has_room(lane, RECORD_SIZE))
				abort();
			memset(record, 1, RECORD_SIZE);
			record->length = RECORD_SIZE;
			record->time = pms_lane_stamp(lane, now + ring * PERIOD / rings +
							    random() % (PERIOD / 2));
			pms_lane_commit(lane, RECORD_SIZE);
			pms_lane_leave(lane);
		}
	}
	now += PERIOD;
}

static void drain(struct pms_merge *merge, unsigned int expected)
{
	const struct pmusample_record *record;
	size_t used = 0;
	u64 last = 0;

	pms_merge_begin(merge, pms_lanes_seal(lanes, merge->count, now));
	for (; (record = pms_merge_peek(merge)); expected--) {
		if (record->time < last)
			abort();
		last = record->time;
		if (used + record->length > sizeof(bounce))
			used = 0;
		memcpy(bounce + used, record, record->length);
		__asm__ volatile("" : : "r"(bounce) : "memory");
		used += record->length;
		pms_merge_consume(merge, record->length);
	}
	if (expected)
		abort();
}

static double measure(unsigned int rings)
{
	struct pms_merge merge = { .lanes = lanes, .heap = heap, .count = LANES_PER_RING * rings };
	double spent = 0;

	for (unsigned int done = 0; done < RECORDS; done += rings * BATCH) {
		fill(rings);
		spent -= cpu_time();
		drain(&merge, rings * BATCH);
		spent += cpu_time();
	}
	return spent / RECORDS;
}

int main(void)
{
	double first = 0;

	for (unsigned int i = 0; i < LANES_PER_RING * MAX_RINGS; i++) {
		lanes[i] = &store[i];
		store[i].size = PMUSAMPLE_DEFAULT_RING_SIZE;
		store[i].slack = RECORD_SIZE;
		store[i].data = malloc(store[i].size + store[i].slack);
		if (!store[i].data)
			abort();
	}
	printf("\nThe merge, of %d-byte records\n%5s%11s%12s%15s%10s%8s\n", RECORD_SIZE, "rings",
	       "ns/record", "records/s", "CPUs at 4 kHz", "growth", "log2");
	for (unsigned int rings = 2; rings <= MAX_RINGS; rings *= 2) {
		double cost = INFINITY, cpus;

		for (unsigned int try = 0; try < TRIES; try++)
			cost = fmin(cost, measure(rings));
		first = first ?: cost;
		cpus = 1e9 / cost / RATE;
		printf("%5u%11.1f%12.0f%15.0f%10.2f%8.0f  %s\n", rings, cost, 1e9 / cost, cpus,
		       cost / first, log2(rings),
		       cost / first <= log2(rings) && cpus >= TARGET_CPUS ? "met" : "missed");
	}
	return 0;
}
