// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress consume|flight RUNS: the module's own lane.c and merge.c, between real
 * threads. Each run has small lanes whose indices start just short of wrapping,
 * records of every length, a clock that steps back, and writers that stall.
 */
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ring/merge.h"

#define LANES		5
#define LEADERS		2
#define RECORDS		2000	/* of each lane, in each run */
#define MAX_WORDS	20

struct record {
	struct pmusample_record record;
	u64 number;
	u64 words[];
};

#define LONGEST		(sizeof(struct record) + MAX_WORDS * sizeof(u64))

struct writer {
	struct pms_lane lane;
	pthread_t thread;
	unsigned int id, seed;
	u64 next_read;		/* the reader's */
};

static struct writer writers[LANES];
static struct pms_lane *lanes[LANES];
static unsigned int seed, writers_left;
static bool flight;
static u64 ticks, checked;

/* Relaxed, so that it lends the lanes no ordering. Many readings are equal. */
static u64 read_clock(unsigned int *state)
{
	return 100 + __atomic_add_fetch(&ticks, 1, __ATOMIC_RELAXED) / 4 - rand_r(state) % 8;
}

static void stall_sometimes(unsigned int *state)
{
	if (rand_r(state) % 64 == 0)
		sched_yield();
}

static u64 word_of(unsigned int lane, u64 number, unsigned int index)
{
	return (number * LANES + lane) * 0x9e3779b97f4a7c15 + index;
}

static unsigned int length_of(unsigned int lane, u64 number)
{
	return sizeof(struct record) + (word_of(lane, number, 0) >> 40) % (MAX_WORDS + 1) * 8;
}

static void check(const struct record *record, unsigned int lane, u64 number)
{
	assert(record->record.type == lane && record->number == number);
	assert(record->record.length == length_of(lane, number));
	for (unsigned int i = 0; i < (record->record.length - sizeof(*record)) / 8; i++)
		assert(record->words[i] == word_of(lane, number, i));
	checked++;
}

static bool write_record(struct writer *writer, u64 number)
{
	unsigned int length = length_of(writer->id, number);
	struct pms_lane *lane = &writer->lane;
	bool entered = pms_lane_enter(lane), nested = pms_lane_enter(lane), room;
	struct record *record;
	u64 time;

	assert(entered && !nested);
	time = read_clock(&writer->seed);
	stall_sometimes(&writer->seed);
	time = pms_lane_stamp(lane, time);
	stall_sometimes(&writer->seed);
	while (flight && !pms_lane_has_room(lane, length))
		pms_lane_evict(lane);
	room = pms_lane_has_room(lane, length);
	if (room) {
		record = pms_lane_next(lane);
		record->record = (struct pmusample_record){ length, writer->id, 0, time };
		record->number = number;
		stall_sometimes(&writer->seed);
		for (unsigned int i = 0; i < (length - sizeof(*record)) / 8; i++)
			record->words[i] = word_of(writer->id, number, i);
		pms_lane_commit(lane, length);
	}
	pms_lane_leave(lane);
	return room;
}

static void *write_records(void *writer)
{
	for (u64 number = 0; number < RECORDS; number++)
		while (!write_record(writer, number))
			sched_yield();
	__atomic_sub_fetch(&writers_left, 1, __ATOMIC_RELAXED);
	return NULL;
}

/* By time, and of equal times the leaders' first. */
static unsigned int take(const struct pmusample_record *record, u64 *last_key)
{
	u64 key = 2 * record->time + (record->type >= LEADERS);

	assert(record->type < LANES && key >= *last_key);
	*last_key = key;
	check((const struct record *)record, record->type, writers[record->type].next_read++);
	return record->length;
}

/* One record at a time or a span at a time; with @whole, to the end of the round. */
static void read_round(struct pms_merge *merge, u64 *last_key, bool whole)
{
	const void *first;

	while ((first = pms_merge_peek(merge)) && (whole || rand_r(&seed) % 32)) {
		u64 before;
		unsigned long span = pms_merge_span(merge, &before), length = take(first, last_key);

		while (rand_r(&seed) % 8 && length < span &&
		       ((const struct pmusample_record *)(first + length))->time < before)
			length += take(first + length, last_key);
		pms_merge_consume(merge, length);
	}
}

static void join_writers(void)
{
	for (unsigned int i = 0; i < LANES; i++)
		pthread_join(writers[i].thread, NULL);
}

static void consume(void)
{
	struct pms_merge_entry heap[LANES];
	struct pms_merge merge = { .lanes = lanes, .heap = heap, .count = LANES, .leaders = LEADERS };
	u64 last_key = 0;

	while (READ_ONCE(writers_left)) {
		pms_merge_begin(&merge, pms_lanes_seal(lanes, LANES, read_clock(&seed)));
		read_round(&merge, &last_key, false);
		sched_yield();
	}
	join_writers();
	pms_merge_begin(&merge, U64_MAX);
	read_round(&merge, &last_key, true);
	for (unsigned int i = 0; i < LANES; i++)
		assert(writers[i].next_read == RECORDS && !pms_lane_used(lanes[i]));
}

/* A copy must be a run of whole records that ends no sooner than the last copy did. */
static void dump(struct writer *writer, struct pms_lane *copy)
{
	const struct record *record;
	u64 number;

	pms_lane_copy(copy, &writer->lane);
	assert(pms_lane_used(copy) <= copy->size);
	if (!pms_lane_used(copy))
		return;
	record = (const struct record *)pms_lane_at(copy, copy->tail);
	number = record->number;
	for (unsigned long at = copy->tail; at != copy->head; at += record->record.length) {
		record = (const struct record *)pms_lane_at(copy, at);
		check(record, writer->id, number++);
	}
	assert(number >= writer->next_read);
	writer->next_read = number;
}

static void dump_all(void)
{
	struct pms_lane copy = { .size = lanes[0]->size, .slack = LONGEST };

	copy.data = malloc(copy.size + copy.slack);
	while (READ_ONCE(writers_left)) {
		dump(&writers[rand_r(&seed) % LANES], &copy);
		stall_sometimes(&seed);
	}
	join_writers();
	for (unsigned int i = 0; i < LANES; i++) {
		dump(&writers[i], &copy);
		assert(writers[i].next_read == RECORDS && pms_lane_used(&copy) > copy.size - LONGEST);
	}
	free(copy.data);
}

static void run(void)
{
	unsigned long size = 256UL << rand_r(&seed) % 5;

	writers_left = LANES;
	for (unsigned int i = 0; i < LANES; i++) {
		unsigned long start = -8UL * (1 + rand_r(&seed) % (RECORDS * 3));

		writers[i] = (struct writer){ .id = i, .seed = rand_r(&seed) };
		writers[i].lane = (struct pms_lane){ .data = malloc(size + LONGEST), .size = size,
						     .slack = LONGEST, .head = start, .tail = start };
		lanes[i] = &writers[i].lane;
		if (pthread_create(&writers[i].thread, NULL, write_records, &writers[i]))
			abort();
	}
	if (flight)
		dump_all();
	else
		consume();
	for (unsigned int i = 0; i < LANES; i++) {
		assert((long)lanes[i]->tail > 0);
		free(lanes[i]->data);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	flight = !strcmp(argv[1], "flight");
	for (unsigned long runs = strtoul(argv[2], NULL, 0); runs; runs--)
		run();
	printf("%llu records checked\n", checked);
	return 0;
}
