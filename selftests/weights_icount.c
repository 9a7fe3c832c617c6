// SPDX-License-Identifier: GPL-2.0-only
/* Samples weigh the time that passed, also when their trigger is late. */
#include "lib/harness.h"

#define THREADS 300

/* Sixteen timers that expire together keep interrupts off for several of the clock's periods. */
static void hold_up_interrupts(void)
{
	struct session *session = session_of(TIMER, 4 * MS, SAMPLER(STACKCOPY),
					     U32(STACKCOPY_SIZE, PMUSAMPLE_MAX_STACKCOPY));

	for (int i = 1; i < PMUSAMPLE_MAX_TRIGGERS; i++)
		add_trigger(session, TIMER, 4 * MS, 1);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
}

static void be_late(void *unused)
{
	const __u64 period = PMUSAMPLE_MIN_CLOCK_PERIOD;
	struct session *session = session_of(CPU_CLOCK, period, 0, U32(TID, gettid()));
	struct stream *stream;
	__u64 begin, end;

	hold_up_interrupts();
	start(session);
	begin = now();
	burn(100 * MS);
	end = now();
	stream = finish(session);

	require(count_samples(stream, s->period > period) > 10, "few ticks were late");
	require_between(weight_of(stream, s->time > begin && s->time <= end), (end - begin) * 0.99,
			(end - begin) * 1.01);
}

CASE(a_late_clock_sample_weighs_the_ticks_that_were_skipped)
{
	need("icount");
	have_the_cpu_alone();
	on_deep_stack(be_late);
}

/* The ticks that fall in the other mode must not be taken for late ones. */
CASE(the_clock_of_one_mode_weighs_that_mode_alone)
{
	struct session *session = session_of(with_flags(CPU_CLOCK, PMUSAMPLE_EVENT_EXCLUDE_KERNEL),
					     70 * US, 0, U32(TID, gettid()));
	int zero = sys(open("/dev/zero", O_RDONLY));
	static char buffer[MIB];
	struct stream *stream;
	__u64 in_user = 0;

	need("icount");
	have_the_cpu_alone();
	start(session);
	for (int i = 0; i < 40; i++) {
		in_user -= now();
		spin(500000);
		in_user += now();
		for (__u64 end = now() + MS; now() < end;)
			sys(read(zero, buffer, sizeof(buffer)));
	}
	stream = finish(session);
	require_between(weight_of(stream, true), in_user * 0.95, in_user * 1.05);
}

static void spin_briefly(void *unused)
{
	burn(10 * MS);
}

CASE(an_idle_cpu_is_not_throttled)
{
	struct session *session = session_private();
	struct stream *stream;

	need("icount");
	set_action(session, 1, 0);
	add_trigger(session, CPU_CLOCK, 0, 1, U64(FREQUENCY, 999));
	add_trigger(session, ticks(), 0, 1, U64(FREQUENCY, 999));
	start(session);
	/* perf finds a PMU's period by trial, and may throttle the first attempts. */
	burn(20 * MS);
	set_max_sample_rate(3000);
	nap(SECOND);
	stream = finish(session);

	EXPECT_EQ(0, stream_books(stream, ALL_TRIGGERS).throttle_episodes);
	for (int id = 1; id <= 2; id++)
		require_between(weight_of(stream, s->trigger == id && !s->tid), 0.95 * SECOND, 1.05 * SECOND);
}

/* Each sample outlasts the period, so the counter wraps again before the throttle stops it. */
CASE(a_counter_that_wraps_while_it_is_throttled_comes_back)
{
	struct session *session;

	need("icount");
	need("pmu");
	session = session_of(CYCLES, PMUSAMPLE_MIN_CYCLES_PERIOD, SAMPLER(STACKCOPY),
			     U32(STACKCOPY_SIZE, PMUSAMPLE_MAX_STACKCOPY));
	set_max_sample_rate(1000);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	on_deep_stack(spin_briefly);
	await(books_of(session, 1).throttle_episodes >= 3);
}

CASE(jittered_ticks_that_fall_close_together_are_not_throttled)
{
	struct session *session = session_private();
	struct stream *stream;

	need("icount");
	set_action(session, 1, SAMPLER(THREAD));
	add_trigger(session, with_flags(WALL, PMUSAMPLE_EVENT_JITTER), MS, 1);
	start(session, U32(RING_SIZE, 4 * MIB));
	nap(SECOND);
	stream = finish(session);
	EXPECT_GT(count_samples(stream, s->tid == gettid()), 990);
	EXPECT_EQ(0, stream_books(stream, 1).throttle_episodes);
}

static void spawn_sleepers(pid_t *tids)
{
	for (int i = 0; i < THREADS; i++)
		tids[i] = spawn_thread_on(map_pages(256 * KIB, PROT_READ | PROT_WRITE), 256 * KIB,
					  sleep_forever, NULL);
	await(thread_state(tids[THREADS - 1]) == 'S');
}

static void require_whole_lives(const struct stream *stream, const pid_t *tids)
{
	__u64 length = stream->summary->record.time - stream->header->record.time;
	struct pmusample_books books = stream_books(stream, 1);
	__u64 first = weight_of(stream, s->tid == tids[0]);

	note("%llu ms of %llu, with %llu ms of passes missed", first / MS, length / MS,
	     books.throttle_duration / MS);
	require_equal(lost_sum(&books), 0);
	require_between(books.throttle_duration, length / 2, length);
	/* The last pass covers the time up to its own beginning. */
	require_between(first, length * 0.9, length);
	for (int i = 1; i < THREADS; i += 13)
		require_equal(weight_of(stream, s->tid == tids[i]), first);
}

CASE(a_wall_pass_waits_for_a_budget_that_another_trigger_spends)
{
	struct session *session = session_private();
	pid_t tids[THREADS];
	struct stream *stream;

	need("icount");
	spawn_sleepers(tids);
	set_action(session, 1, SAMPLER(USTACK) | SAMPLER(SYSMEM), U32(PID, getpid()));
	set_action(session, 2, SAMPLER(KSTACK));
	add_trigger(session, WALL, 10 * MS, 1);
	add_trigger(session, CPU_CLOCK, 200 * US, 2);
	set(BUDGET, 2);
	start(session, U32(RING_SIZE, 16 * MIB));
	nap(SECOND);
	stream = finish(session);
	EXPECT_GT(stream_books(stream, 2).lost[PMUSAMPLE_LOST_BUDGET], 0);
	EXPECT_EQ(0, stream_books(stream, 1).lost[PMUSAMPLE_LOST_BUDGET]);
}

/* Once with repeats, and once as a flight recorder, which has none. */
CASE(slow_wall_passes_give_each_thread_the_whole_time)
{
	struct session *session = session_named(OWN);
	struct stream *stream;
	pid_t tids[THREADS], late;
	__u64 born;

	need("icount");
	spawn_sleepers(tids);
	set_action(session, 1, SAMPLER(USTACK), U32(PID, getpid()));
	add_trigger(session, WALL, MS, 1);
	set(BUDGET, 3);
	start(session, U32(RING_SIZE, 16 * MIB));
	nap(600 * MS);
	born = now();
	late = spawn_thread(sleep_forever, NULL);
	nap(400 * MS);
	stream = finish(session);
	require_whole_lives(stream, tids);
	EXPECT_GT(count_samples(stream, s->repeat), stream->sample_count / 2);
	require_between(weight_of(stream, s->tid == tids[0]) - weight_of(stream, s->tid == late),
			born - stream->header->record.time - 2 * MS,
			born - stream->header->record.time + 30 * MS);

	start(session, U32(RING_SIZE, 16 * MIB), U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	nap(SECOND);
	stop(session);
	require_whole_lives(dump(session), tids);
}

CASE(a_wall_pass_that_cannot_end_counts_the_rest_and_favours_none)
{
	struct session *session = session_of(WALL, SECOND, SAMPLER(THREAD) | SAMPLER(TASK) | SAMPLER(SCHED),
					     U32(PID, getpid()));
	struct stream *stream;
	pid_t tids[THREADS];
	size_t older;

	need("icount");
	spawn_sleepers(tids);
	start(session, U32(RING_SIZE, 32 * KIB));
	await_samples(session, 1, 1);
	nap(10 * MS);
	stream = finish(session);

	require_between(stream->sample_count, THREADS / 4, THREADS / 2);
	EXPECT_EQ(THREADS + 1, stream->sample_count + stream_books(stream, 1).lost[PMUSAMPLE_LOST_FULL]);
	older = count_samples(stream, s->tid < tids[THREADS / 2]);
	require_between(older, stream->sample_count * 0.3, stream->sample_count * 0.7);
}

TEST_HARNESS_MAIN
