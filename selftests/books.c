// SPDX-License-Identifier: GPL-2.0-only
/* Loss, throttling and hotplug: whatever happens is in the books and the stream. */
#include "lib/harness.h"

static __u64 lost_to(struct session *session, int reason)
{
	return books_of(session, ALL_TRIGGERS).lost[reason];
}

static void await_loss(struct session *session)
{
	__u64 before = lost_to(session, PMUSAMPLE_LOST_FULL);

	await(lost_to(session, PMUSAMPLE_LOST_FULL) > before + 50);
}

CASE(a_reader_that_stalls_in_the_middle_and_at_the_end)
{
	struct session *session = session_private();
	const struct pmusample_lost_record *first, *last;
	struct stream *stream;
	__u64 kept;

	set_action(session, 1, SAMPLER(THREAD) | SAMPLER(TASK));
	add_trigger(session, ticks(), MS / 4, 1, STRING(CPUS, "0"));
	spawn_spinner(0);
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	await_loss(session);
	kept = books_of(session, 1).pending;
	while (books_of(session, 1).delivered < 3 * kept)
		ASSERT_GT(read_some(session, 4096), 0);
	await_loss(session);
	stream = finish(session);

	first = find_record(stream, lost, LOST, r->reason == PMUSAMPLE_LOST_FULL);
	last = first;
	for_each_record(r, stream, lost, LOST)
		last = r;
	EXPECT_GT(count_samples(stream, s->time < first->since), 0);
	EXPECT_GT(count_samples(stream, s->time > first->record.time), 0);
	/* On POWER the two lanes of a CPU fill up at different times. */
	if (!has("powerpc")) {
		require_equal(count_samples(stream, s->time > first->since && s->time < first->record.time), 0);
		EXPECT_GE(last->record.time, last_sample(stream)->time);
	}
	EXPECT_GT(last->record.time, first->record.time);
	EXPECT_GT(stream_books(stream, 1).lost[PMUSAMPLE_LOST_FULL], 100);
}

/* The trigger fires a known number of times, so the books can be held to a count from outside. */
CASE(a_full_ring_counts_every_firing)
{
	struct session *session = session_of(tracepoint("syscalls", "sys_enter_getppid"), 1, 0,
					     U32(TID, gettid()));
	struct pmusample_books books;

	pin(0);
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	for (int i = 0; i < 1000; i++)
		syscall(SYS_getppid);
	books = stream_books(finish(session), 1);
	EXPECT_EQ(1000, books.delivered + books.lost[PMUSAMPLE_LOST_FULL]);
	require_between(books.delivered * sizeof(struct pmusample_sample_record),
			PMUSAMPLE_MIN_RING_SIZE / 2, PMUSAMPLE_MIN_RING_SIZE);
}

CASE(throttling_by_perf)
{
	struct session *session = session_private();
	struct pmusample_books books;
	struct stream *stream;
	__u64 lowered;

	set_action(session, 1, 0);
	add_trigger(session, ticks(), MS / 10, 1, STRING(CPUS, "0"));
	spawn_spinner(0);
	drain(session);
	/* A PMI on another CPU could overwrite the limit after it has been read back. */
	pin(0);
	start(session);
	await_samples(session, 1, 100);
	EXPECT_EQ(0, books_of(session, 1).throttle_episodes);
	lowered = now();
	set_max_sample_rate(1000);
	await(books_of(session, 1).throttle_episodes >= 20);
	stream = finish(session);

	books = stream_books(stream, 1);
	EXPECT_EQ(0, count_records(stream, throttle, THROTTLE, r->record.time < lowered));
	require_between(books.throttle_duration, books.throttle_episodes * US, now() - lowered);
}

/* The second session shows that perf does throttle the CPU meanwhile. */
CASE(throttling_counts_only_while_the_filter_passes)
{
	pid_t target = spawn_held(spin_forever, NULL);
	struct session *sessions[] = { session_private(), session_private() };

	pin(0);
	spawn_spinner(0);
	sys(sched_setaffinity(target, sizeof(long), (cpu_set_t *)&(long){ 1 }));
	for (int i = 0; i < 2; i++) {
		set_action(sessions[i], 1, 0, i ? NOTHING : U32(PID, target));
		add_trigger(sessions[i], ticks(), MS / 10, 1, STRING(CPUS, "0"));
		start(sessions[i], U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	}
	set_max_sample_rate(1000);
	await(books_of(sessions[1], 1).throttle_episodes >= 20);
	EXPECT_EQ(0, books_of(sessions[0], 1).throttle_episodes);
	resume(target);
	await(books_of(sessions[0], 1).throttle_episodes >= 20);
	kill_and_reap(target);
}

static void spin_on_cpu_1(void *unused)
{
	pin(1);
	spin_forever(NULL);
}

CASE(cpus_come_and_go)
{
	struct session *session = session_private();
	const int rounds = 2;
	struct stream *stream;
	bool online = false;
	__u64 since = 0;

	need("hotplug");
	set_online(1, false);
	set_action(session, 1, SAMPLER(THREAD) | SAMPLER(COUNTERS));
	add_trigger(session, ticks(), MS, 1);
	add_trigger(session, TIMER, MS, 1);
	add_trigger(session, SWITCHES, 1, 1);
	add_trigger(session, tracepoint("timer", "hrtimer_expire_entry"), 1, 1);
	start(session, U32(RING_SIZE, 4 * MIB), EVENT(CPU_CLOCK));
	for (int round = 0; round < rounds; round++) {
		pid_t spinner;

		set_online(1, true);
		spinner = spawn(spin_on_cpu_1, NULL);
		for (int id = 1; id <= 4; id++) {
			__u64 before = books_on(session, id, 1).pending;

			await(books_on(session, id, 1).pending > before);
		}
		kill_and_reap(spinner);
		set_online(1, false);
	}
	stream = finish(session);

	EXPECT_EQ(2 * rounds, count_records(stream, cpu, CPU, true));
	for_each_record(r, stream, cpu, CPU) {
		EXPECT_EQ(1, r->cpu);
		EXPECT_EQ(!online, r->online);
		for (int id = 1; id <= 4 && online; id++)
			EXPECT_GT(count_samples(stream, s->cpu == 1 && s->trigger == id &&
						s->time > since && s->time < r->record.time), 0);
		online = r->online;
		since = r->record.time;
	}
	EXPECT_EQ(0, stream_books(stream, ALL_TRIGGERS).error);

	/* A CPU's totals go on from where they were. An NMI can overtake the sample that it interrupts. */
	since = 0;
	for_each_sample(s, stream) {
		if (s->cpu != 1 || !s->counters->section.valid || s->flags & PMUSAMPLE_SAMPLE_NMI)
			continue;
		ASSERT_GE(s->counters->values[0], since);
		since = s->counters->values[0];
	}
	EXPECT_GT(since, 0);
}

/* The session has more events than counters, but only on a CPU that is offline at first. */
CASE(a_counter_that_cannot_come_back_is_reported)
{
	const struct pmusample_error_record *error;
	struct session *session;

	need("pmu");
	need("hotplug");
	set_online(1, false);
	session = session_of(CYCLES, MS, 0);
	for (int i = 1; i < PMUSAMPLE_MAX_TRIGGERS; i++)
		add_trigger(session, CYCLES, SECOND, 1, STRING(CPUS, "1"));
	start(session);
	set_online(1, true);
	await(books_on(session, ALL_TRIGGERS, 1).error);
	EXPECT_EQ(0, books_on(session, ALL_TRIGGERS, 0).error);
	error = find_record(finish(session), error, ERROR, true);
	EXPECT_EQ(EBUSY, error->error);
	EXPECT_EQ(1, error->cpu);
	EXPECT_EQ(EBUSY, books_on(session, error->trigger, 1).error);
}

TEST_HARNESS_MAIN
