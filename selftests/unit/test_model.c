// SPDX-License-Identifier: GPL-2.0-only
/* Threads and address spaces by time: each rule alone, and then against a naive model. */
#include <stdlib.h>
#include <string.h>

#include "resolve/model.h"
#include "tap.h"
#include "util/util.h"

static struct model model;
static char files[8];

static void reset(void)
{
	model_free(&model);
	model = (struct model){};
}

#define EVENT(TYPE, ...)	event(PMUSAMPLE_RECORD_##TYPE, __VA_ARGS__)

static void event(unsigned int type, uint64_t time, uint32_t pid, uint32_t tid, uint64_t start,
		  const char *comm, uint32_t parent)
{
	struct pmusample_thread_record record = { { .type = type, .time = time }, start, pid, tid,
						  .parent_pid = parent };

	snprintf(record.comm, sizeof(record.comm), "%s", comm);
	model_apply(&model, &record);
}

static void map(uint64_t time, uint32_t pid, uint64_t start, uint64_t end, int file)
{
	model_map(&model, pid, time, &(struct extent){ start, end, file, &files[file] });
}

static const char *name(uint32_t tid, uint64_t time)
{
	const struct thread_state *state = model_find_thread(&model, tid, time);

	return state ? state->comm : "none";
}

static struct thread *thread(uint32_t tid, uint64_t time)
{
	const struct thread_state *state = model_find_thread(&model, tid, time);

	return state ? state->thread : NULL;
}

/* 0 if nothing is mapped. */
static int file_at(uint32_t pid, uint64_t time, uint64_t address)
{
	const struct process_state *state = model_find_process(&model, pid, time);
	const struct extent *extent = state ? space_find(state->space, address) : NULL;

	return extent ? (int)((char *)extent->owner - files) : 0;
}

static void a_thread_is_found_from_its_start_and_after_its_exit(void)
{
	reset();
	EVENT(THREAD, 100, 5, 5, 40, "old", 1);
	EVENT(RENAME, 150, 5, 5, 40, "new", 1);
	EVENT(EXIT, 200, 5, 5, 40, "new", 1);
	CHECK(!thread(5, 39) && !thread(6, 100));
	CHECK(!strcmp(name(5, 40), "old") && !strcmp(name(5, 149), "old"));
	CHECK(!strcmp(name(5, 150), "new") && !strcmp(name(5, 900), "new"));
}

static void a_reused_tid_is_a_new_thread(void)
{
	reset();
	EVENT(FORK, 100, 5, 5, 100, "same", 1);
	map(110, 5, 10, 20, 1);
	EVENT(EXIT, 200, 5, 5, 100, "same", 1);
	EVENT(FORK, 300, 5, 5, 300, "same", 1);
	CHECK(thread(5, 299) == thread(5, 100) && thread(5, 300) != thread(5, 100));
	CHECK(thread(5, 300)->process != thread(5, 100)->process);
	CHECK(file_at(5, 299, 10) == 1 && !file_at(5, 300, 10));
}

static void fork_inherits_maps_and_exec_replaces_them(void)
{
	reset();
	EVENT(THREAD, 100, 5, 5, 1, "parent", 1);
	map(100, 5, 10, 20, 1);
	EVENT(FORK, 100, 6, 6, 100, "parent", 5);
	map(100, 5, 10, 15, 2);
	map(120, 6, 15, 20, 3);
	EVENT(EXEC, 130, 6, 6, 100, "child", 5);
	CHECK(file_at(5, 200, 10) == 2 && file_at(5, 200, 15) == 1);
	CHECK(file_at(6, 129, 10) == 1 && file_at(6, 129, 15) == 3 && file_at(6, 119, 15) == 1);
	CHECK(!file_at(6, 130, 10) && thread(6, 130) == thread(6, 100));
}

static void a_later_map_covers_an_earlier_one(void)
{
	reset();
	map(100, 5, 10, 40, 1);
	map(110, 5, 20, 30, 2);
	CHECK(file_at(5, 110, 19) == 1 && file_at(5, 110, 20) == 2 && file_at(5, 110, 29) == 2);
	CHECK(file_at(5, 110, 30) == 1 && !file_at(5, 110, 40) && file_at(5, 109, 20) == 1);
}

static void a_process_lives_until_its_last_thread_ends(void)
{
	reset();
	EVENT(THREAD, 100, 5, 6, 2, "worker", 1);
	EVENT(THREAD, 100, 5, 5, 1, "main", 1);
	map(100, 5, 10, 20, 1);
	EVENT(EXIT, 200, 5, 5, 1, "main", 1);
	CHECK(thread(6, 250)->process == thread(5, 100)->process);
	CHECK(thread(6, 250)->process->end_time == MODEL_UNKNOWN && file_at(5, 250, 10) == 1);
	EVENT(EXIT, 300, 5, 6, 2, "worker", 1);
	CHECK(thread(6, 300)->process->end_time == 300);
}

static void a_sample_of_another_thread_gets_no_names(void)
{
	const struct pmusample_sample_record sample = { { .time = 200 }, .pid = 5, .tid = 5 };
	const struct pmusample_thread_section section = {
		{ .valid = PMUSAMPLE_THREAD_HAS_START_TIME }, 150 };

	reset();
	EVENT(THREAD, 100, 5, 5, 1, "first", 1);
	map(100, 5, 10, 20, 1);
	CHECK(!strcmp(model_observe(&model, &sample, NULL)->comm, "first"));
	CHECK(!model_observe(&model, &sample, &section)->comm && !file_at(5, 200, 10));
}

static void many_maps_in_order_are_all_found(void)
{
	reset();
	for (uint64_t i = 1 << 17; i; i--)
		map(1, 5, 2 * i, 2 * i + 1, 1 + (int)(i % 7));
	for (uint64_t i = 1 << 17; i; i--)
		CHECK(file_at(5, 1, 2 * i) == 1 + (int)(i % 7) && !file_at(5, 1, 2 * i + 1));
}

#define NUMBERS		12
#define ADDRESSES	48
#define STEPS		300

/* A whole machine, copied at each step. Arrays are by number. */
struct world {
	struct {
		bool alive, known;
		uint32_t pid;
		uint64_t start;
		char comm[8];
	} threads[NUMBERS];
	uint8_t memory[NUMBERS][ADDRESSES];
};

static uint32_t pick(uint32_t count)
{
	return random() % count;
}

static bool is_free(const struct world *world, uint32_t number)
{
	for (uint32_t tid = 0; tid < NUMBERS; tid++)
		if (world->threads[tid].alive && (tid == number || world->threads[tid].pid == number))
			return false;
	return number;
}

static void tell(struct world *world, unsigned int type, uint64_t now, uint32_t tid, uint32_t parent)
{
	event(type, now, world->threads[tid].pid, tid, world->threads[tid].start,
	      world->threads[tid].comm, parent);
	world->threads[tid].known = true;
	world->threads[tid].alive = type != PMUSAMPLE_RECORD_EXIT;
}

static void do_fork(struct world *world, uint64_t now, uint32_t tid)
{
	uint32_t child = pick(NUMBERS), pid = world->threads[tid].pid;

	if (!is_free(world, child))
		return;
	world->threads[child] = world->threads[tid];
	world->threads[child].start = now;
	if (pick(2)) {
		world->threads[child].pid = child;
		memcpy(world->memory[child], world->memory[pid], ADDRESSES);
	}
	tell(world, PMUSAMPLE_RECORD_FORK, now, child, pid);
}

static void do_exec(struct world *world, uint64_t now, uint32_t tid)
{
	uint32_t pid = world->threads[tid].pid;

	for (uint32_t other = 0; other < NUMBERS; other++)
		if (other != tid && world->threads[other].alive && world->threads[other].pid == pid)
			tell(world, PMUSAMPLE_RECORD_EXIT, now, other, 0);
	world->threads[tid].alive = false;
	memset(world->memory[pid], 0, ADDRESSES);
	tell(world, PMUSAMPLE_RECORD_EXEC, now, pid, 0);
}

static void do_map(struct world *world, uint64_t now, uint32_t pid)
{
	uint32_t start = pick(ADDRESSES), size = 1 + pick(1 + pick(ADDRESSES - start));
	int file = 1 + (int)pick(ARRAY_SIZE(files) - 1);

	memset(world->memory[pid] + start, file, size);
	map(now, pid, start, start + size, file);
}

/* Afterwards the threads that live are sent again, and the maps are not. */
static void do_loss(struct world *world, uint64_t now)
{
	model_forget(&model, now);
	memset(world->memory, 0, sizeof(world->memory));
	for (uint32_t tid = NUMBERS; tid--;) {
		world->threads[tid].known = false;
		if (world->threads[tid].alive)
			tell(world, PMUSAMPLE_RECORD_THREAD, now, tid, 0);
	}
}

static void step(struct world *world, uint64_t now)
{
	uint32_t tid, choice = pick(100);

	do
		tid = pick(NUMBERS);
	while (!world->threads[tid].alive);

	if (choice < 25) {
		do_fork(world, now, tid);
	} else if (choice < 45 && world->threads[tid].pid != 1) {
		tell(world, PMUSAMPLE_RECORD_EXIT, now, tid, 0);
	} else if (choice < 50) {
		do_exec(world, now, tid);
	} else if (choice < 60) {
		snprintf(world->threads[tid].comm, sizeof(world->threads[tid].comm), "n%u", pick(9));
		tell(world, PMUSAMPLE_RECORD_RENAME, now, tid, 0);
	} else if (choice < 61) {
		do_loss(world, now);
	} else {
		do_map(world, now, world->threads[tid].pid);
	}
}

static void compare(const struct world *world, uint64_t time)
{
	for (uint32_t tid = 0; tid < NUMBERS; tid++) {
		const struct thread *found = thread(tid, time);

		CHECK(!found == !world->threads[tid].known);
		if (found) {
			CHECK(found->start_time == world->threads[tid].start);
			CHECK(found->process->public.pid == world->threads[tid].pid);
			CHECK(!strcmp(name(tid, time), world->threads[tid].comm));
		}
		if (found && world->threads[tid].alive)
			CHECK(found->process ==
			      model_find_process(&model, world->threads[tid].pid, time)->process);
		for (uint32_t address = 0; address < ADDRESSES; address++)
			CHECK(file_at(tid, time, address) == world->memory[tid][address]);
	}
}

static void seeded_histories_match_a_naive_model(void)
{
	static struct world worlds[STEPS];

	for (unsigned int seed = 1; seed <= 40 && !tap_failed; seed++) {
		reset();
		srandom(seed);
		worlds[0] = (struct world){ .threads[1] = { .pid = 1, .comm = "init" } };
		tell(&worlds[0], PMUSAMPLE_RECORD_THREAD, 0, 1, 0);
		for (unsigned int now = 1; now < STEPS; now++) {
			worlds[now] = worlds[now - 1];
			step(&worlds[now], now);
		}
		for (unsigned int time = 0; time < STEPS && !tap_failed; time++) {
			compare(&worlds[time], time);
			if (tap_failed)
				printf("# seed %u, time %u\n", seed, time);
		}
	}
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_thread_is_found_from_its_start_and_after_its_exit),
		TEST(a_reused_tid_is_a_new_thread),
		TEST(fork_inherits_maps_and_exec_replaces_them),
		TEST(a_later_map_covers_an_earlier_one),
		TEST(a_process_lives_until_its_last_thread_ends),
		TEST(a_sample_of_another_thread_gets_no_names),
		TEST(many_maps_in_order_are_all_found),
		TEST(seeded_histories_match_a_naive_model),
	};

	return tap_run(tests, ARRAY_SIZE(tests));
}
