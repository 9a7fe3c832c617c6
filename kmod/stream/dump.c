// SPDX-License-Identifier: GPL-2.0-only
/* Dumps a flight recorder. Context: may sleep. */

#include "base/clock.h"
#include "names/maps.h"
#include "ring/lane_memory.h"
#include "stream/dump.h"
#include "stream/preamble.h"

void pms_dump_free(struct pms_dump *dump)
{
	unsigned int i;

	if (!dump)
		return;
	for (i = 0; dump->copies && i < dump->merge.count; i++)
		pms_lane_free(&dump->copies[i]);
	pms_free(dump->copies);
	pms_free(dump->merge.lanes);
	pms_free(dump->merge.heap);
	pms_free(dump->books);
	pms_free(dump->reported);
	pms_memory_destroy(&dump->memory);
	pms_free(dump);
}

static struct pms_dump *dump_alloc(const struct pms_run *run)
{
	unsigned int lanes = num_possible_cpus() * PMS_LANES, sites = pms_sites_length(&run->sites);
	struct pms_dump *dump = pms_alloc_for_reader(sizeof(*dump));

	if (!dump)
		return NULL;
	pms_memory_init(&dump->memory);
	dump->merge.count = lanes;
	dump->merge.leaders = run->rings.merge.leaders;
	dump->merge.lanes = pms_alloc_for_reader(lanes * sizeof(*dump->merge.lanes));
	dump->merge.heap = pms_alloc_for_reader(lanes * sizeof(*dump->merge.heap));
	dump->copies = pms_alloc_for_reader(lanes * sizeof(*dump->copies));
	dump->books = pms_alloc_for_reader(sites * sizeof(*dump->books));
	dump->reported = pms_alloc_for_reader(sites * sizeof(*dump->reported));
	if (dump->merge.lanes && dump->merge.heap && dump->copies && dump->books && dump->reported)
		return dump;
	pms_dump_free(dump);
	return NULL;
}

/* A lane that is empty gets no memory. */
static int alloc_copy(struct pms_dump *dump, const struct pms_run *run, unsigned int index)
{
	const struct pms_lane *lane = run->rings.merge.lanes[index];
	struct pms_lane *copy = &dump->copies[index];

	dump->merge.lanes[index] = copy;
	if (!pms_lane_published(lane))
		return 0;
	copy->size = lane->size;
	copy->slack = lane->slack;
	return pms_lane_alloc(copy, &dump->memory, NUMA_NO_NODE);
}

/*
 * Read the books of the @nth CPU, whose lanes have been copied. False if a copied
 * sample was overwritten meanwhile, and so may be in both. The copies only shrink.
 */
static bool copy_books(struct pms_dump *dump, const struct pms_run *run, unsigned int cpu,
		       unsigned int nth)
{
	const struct pms_site *site;
	bool trimmed = false;
	unsigned int i;

	for (i = pms_site_index(&run->sites, 1, cpu);
	     (site = pms_sites_next(&run->sites, &i)) && site->cpu == cpu; i++)
		pms_site_read_books(site, &dump->books[i]);
	for (i = nth; i < dump->merge.count; i += dump->merge.leaders)
		trimmed |= pms_lane_trim(&dump->copies[i], run->rings.merge.lanes[i]);
	return !trimmed;
}

static int copy_rings(struct pms_dump *dump, const struct pms_run *run)
{
	unsigned int cpu, nth = 0, i;
	int err;

	for_each_possible_cpu(cpu) {
		for (i = nth; i < dump->merge.count; i += dump->merge.leaders) {
			err = alloc_copy(dump, run, i);
			if (err)
				return err;
		}
		for (i = nth; i < dump->merge.count; i += dump->merge.leaders)
			if (dump->copies[i].data)
				pms_lane_copy(&dump->copies[i], run->rings.merge.lanes[i]);
		/* Whatever is overwritten before the books are read is trimmed from the copy. */
		while (!copy_books(dump, run, cpu, nth))
			cond_resched();
		cond_resched();
		nth++;
	}
	return 0;
}

/* A dump has only one round, so it waits for any writer that would hold its horizon back. */
static u64 seal(const struct pms_dump *dump, const struct pms_run *run)
{
	u64 now = pms_now();

	while (pms_lanes_seal(run->rings.merge.lanes, dump->merge.count, now) < now)
		cond_resched();
	return now;
}

/* The census has moved past these samples, and would name them wrongly. */
static void drop_older(struct pms_dump *dump, const struct pms_run *run, struct pms_lane *lane)
{
	while (lane->tail != lane->head) {
		struct pmusample_sample_record *sample = (void *)pms_lane_at(lane, lane->tail);

		if (sample->record.time >= run->names.folded_until)
			break;
		if (sample->record.type == PMUSAMPLE_RECORD_SAMPLE)
			dump->books[pms_site_index(&run->sites, sample->trigger, sample->cpu)]
				.lost[PMUSAMPLE_LOST_OVERWRITTEN]++;
		lane->tail += sample->record.length;
	}
}

static u64 newest_time(const struct pms_lane *lane)
{
	unsigned long at;
	u64 time = 0;

	for (at = lane->tail; at != lane->head; at += pms_lane_at(lane, at)->length)
		time = pms_lane_at(lane, at)->time;
	return time;
}

/* Names go on being recorded after a freeze, but no sample needs them. */
static void drop_newer(struct pms_lane *lane, u64 time)
{
	unsigned long end = lane->tail;

	while (end != lane->head && pms_lane_at(lane, end)->time <= time)
		end += pms_lane_at(lane, end)->length;
	lane->head = end;
}

static int take(struct pms_dump *dump, struct pms_run *run)
{
	bool frozen = pms_flight_frozen(&run->rings.flight);
	u64 horizon, newest = 0;
	unsigned int i;
	int err;

	dump->running = !run->rings.stopped;
	horizon = dump->running ? seal(dump, run) : U64_MAX;
	pms_maps_resolve(&run->names);
	err = copy_rings(dump, run);
	if (err)
		return err;

	/* Other CPUs go on sampling until they see a freeze, however long that takes. */
	for (i = dump->merge.leaders; i < dump->merge.count; i++) {
		drop_older(dump, run, &dump->copies[i]);
		if (frozen)
			newest = max(newest, newest_time(&dump->copies[i]));
	}
	for (i = 0; frozen && i < dump->merge.leaders; i++)
		drop_newer(&dump->copies[i], newest);
	pms_merge_begin(&dump->merge, horizon);
	return 0;
}

static void *put_overwritten(void *at, struct pms_dump *dump, unsigned int sites, u64 time)
{
	unsigned int i;

	for (i = 0; i < sites; i++) {
		const struct pmusample_books *books = &dump->books[i];

		pms_books_lost_record(at, books->cpu, books->trigger, PMUSAMPLE_LOST_OVERWRITTEN,
				      books->lost[PMUSAMPLE_LOST_OVERWRITTEN], time);
		at += pms_reported_add_lost(&dump->reported[i], at);
	}
	return at;
}

/* Give a stream its dump and its preamble. Context: under the rings' lock. */
int pms_dump_begin(struct pms_stream *stream)
{
	struct pms_run *run = stream->run;
	unsigned int sites = pms_sites_length(&run->sites);
	struct pms_dump *dump = dump_alloc(run);
	void *end = NULL;
	int err;

	if (!dump)
		return -ENOMEM;
	stream->begin = max(run->rings.start_time, run->names.folded_until);
	stream->time = stream->begin;
	err = take(dump, run);
	if (!err)
		end = pms_preamble_write(stream, 0, sites * sizeof(struct pmusample_lost_record));
	if (!end) {
		pms_dump_free(dump);
		return err ?: -ENOMEM;
	}

	pms_stream_serve_block(stream, put_overwritten(end, dump, sites, stream->begin));
	stream->dump = dump;
	stream->merge = &dump->merge;
	stream->reported = dump->reported;
	return 0;
}
