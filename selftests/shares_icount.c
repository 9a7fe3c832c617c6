// SPDX-License-Identifier: GPL-2.0-only
/* Shares of time and of counts, against what each workload measures of itself. */
#include "lib/harness.h"

#include <linux/futex.h>

#define SAMPLES 2000

static struct session *session;
static int futex_word, data[2], orders[2];

SPANNED(block_on_futex)(void *unused)
{
	framed_syscall(SYS_futex, (long)&futex_word, FUTEX_WAIT_PRIVATE, 0, 0);
	die("a thread that should sleep was woken: %m");
}

SPANNED(compute)(void *unused)
{
	do_nothing(NULL);
	for (;;)
		spin(1000);
}

CASE(a_sleeper_and_a_spinner_are_sampled_equally)
{
	__u64 asleep, awake;
	struct stream *stream;
	pid_t sleeper, spinner;

	need("icount");
	sleeper = spawn_thread(block_on_futex, NULL);
	await(thread_state(sleeper) == 'S');
	spinner = spawn_thread(compute, NULL);
	await(stat_field(spinner, 14));
	session = session_of(WALL, MS, SAMPLER(THREAD) | STACKS, U32(TID, sleeper), U32(TID, spinner));
	start(session, U32(RING_SIZE, 4 * MIB));
	await_samples(session, 1, SAMPLES);
	stream = finish(session);

	asleep = weight_of(stream, s->tid == sleeper && s->state == PMUSAMPLE_THREAD_SLEEPING &&
			   stack_has(s->ustack, SPAN(block_on_futex)));
	awake = weight_of(stream, s->tid == spinner && s->state <= PMUSAMPLE_THREAD_RUNNABLE &&
			  stack_has(s->ustack, SPAN(compute)));
	note("%llu ms asleep, %llu ms awake", asleep / MS, awake / MS);
	EXPECT_EQ(weight_of(stream, true), asleep + awake);
	require_between(asleep, awake - MS, awake + MS);
	require_between(asleep, 0.99 * (last_sample(stream)->time - stream->samples[0].time), 1e12);
}

SPANNED(in_computing)(void)
{
	for (__u64 end = now() + 15 * MS; now() < end;)
		spin(20000);
}

SPANNED(in_nanosleep)(void)
{
	framed_syscall(SYS_nanosleep, (long)&(struct timespec){ 0, 40 * MS }, 0, 0, 0);
}

/* The system call of a contended mutex. The C library's own has no frame pointer on x86. */
SPANNED(on_mutex)(void)
{
	futex_word = 1;
	sys(write(orders[1], "m", 1));
	framed_syscall(SYS_futex, (long)&futex_word, FUTEX_WAIT_PRIVATE, 1, 0);
}

SPANNED(in_pipe_read)(void)
{
	char byte;

	sys(write(orders[1], "p", 1));
	framed_syscall(SYS_read, data[0], (long)&byte, 1, 0);
}

static void serve_orders(void *unused)
{
	char order;

	while (sys(read(orders[0], &order, 1))) {
		nap(order == 'm' ? 25 * MS : 20 * MS);
		futex_word = 0;
		sys(order == 'm' ? syscall(SYS_futex, &futex_word, FUTEX_WAKE_PRIVATE, 1) :
				   write(data[1], "", 1));
	}
}

CASE(wall_gives_the_shares_of_computing_and_of_each_wait)
{
	struct {
		const char *name;
		void (*function)(void);
		struct span span;
		__u64 time;
	} phases[] = {
		{ "computing", in_computing, SPAN(in_computing), 0 },
		{ "nanosleep", in_nanosleep, SPAN(in_nanosleep), 0 },
		{ "mutex", on_mutex, SPAN(on_mutex), 0 },
		{ "pipe", in_pipe_read, SPAN(in_pipe_read), 0 },
	};
	struct stream *stream;
	__u64 begin = 0, end = 0;
	size_t total;

	need("icount");
	sys(pipe(data));
	sys(pipe(orders));
	spawn_thread(serve_orders, NULL);
	session = session_of(WALL, MS, STACKS, U32(TID, gettid()));
	start(session, U32(RING_SIZE, 4 * MIB));
	/* Round -1 pages the code in. */
	for (int round = -1; round < 21; round++) {
		begin = round ? begin : now();
		for (size_t i = 0; i < ARRAY_SIZE(phases); i++) {
			__u64 before = now();

			phases[i].function();
			end = now();
			phases[i].time += round < 0 ? 0 : end - before;
		}
	}
	stream = finish(session);

	total = count_samples(stream, s->time >= begin && s->time < end);
	EXPECT_GE(total, SAMPLES);
	for (size_t i = 0; i < ARRAY_SIZE(phases); i++) {
		double measured = 100.0 * phases[i].time / (end - begin);
		double sampled = 100.0 * count_samples(stream, s->time >= begin && s->time < end &&
						       stack_has(s->ustack, phases[i].span) &&
						       (s->state >= PMUSAMPLE_THREAD_SLEEPING) == !!i) / total;

		note("%s: measured %.1f%%, sampled %.1f%%", phases[i].name, measured, sampled);
		require_between(sampled, measured - 3, measured + 3);
	}
}

SPANNED(short_wait)(void)
{
	framed_syscall(SYS_nanosleep, (long)&(struct timespec){ 0, MS }, 0, 0, 0);
}

SPANNED(long_wait)(void)
{
	framed_syscall(SYS_nanosleep, (long)&(struct timespec){ 0, 50 * MS }, 0, 0, 0);
}

CASE(every_long_wait_is_sampled_and_no_short_one)
{
	__u64 measured = 0, weight = 0;
	struct stream *stream;

	need("icount");
	short_wait();
	long_wait();
	session = session_of(WAIT, 10 * MS, SAMPLER(USTACK), U32(TID, gettid()));
	start(session, U32(RING_SIZE, 4 * MIB));
	for (int i = 0; i < SAMPLES; i++) {
		short_wait();
		measured -= now();
		long_wait();
		measured += now();
	}
	stream = finish(session);

	for_each_sample(s, stream)
		weight += stack_has(s->ustack, SPAN(long_wait)) ? s->period : 0;
	EXPECT_EQ(SAMPLES, count_samples(stream, stack_has(s->ustack, SPAN(long_wait))));
	EXPECT_EQ(0, count_samples(stream, stack_has(s->ustack, SPAN(short_wait))));
	require_between(weight, 0.999 * measured, measured);
}

static void work_in_turns(void *units)
{
	mark(session, 0);
	for (int turn = 0; turn < 50; turn++) {
		spin((long)units * 500000);
		sched_yield();
	}
	mark(session, 0);
}

static double counted_by(const struct stream *stream, pid_t tid, int counter)
{
	__u64 count = 0;

	for_each_sample(s, stream) {
		if (s->tid == tid)
			count = s->thread_counters->values[counter] - count;
	}
	return count;
}

CASE(thread_counters_of_three_to_one)
{
	struct stream *stream;
	pid_t three, one;

	need("icount");
	session = session_of(MARKS, 0, SAMPLER(THREAD_COUNTERS));
	start(session, EVENT(ticks()), has("pmu") ? EVENT(INSTRUCTIONS) : NOTHING);
	three = spawn_thread(work_in_turns, (void *)3);
	one = spawn_thread(work_in_turns, (void *)1);
	await_thread(three);
	await_thread(one);
	stream = finish(session);

	ASSERT_EQ(4, stream->sample_count);
	/* They did take turns: the second began before the first ended. */
	EXPECT_NE(stream->samples[0].tid, stream->samples[1].tid);
	for (size_t i = 0; i < stream->counter_count; i++) {
		double ratio = counted_by(stream, three, i) / counted_by(stream, one, i);

		note("%s: %.4f to 1", stream->counters[i]->name, ratio);
		require_between(ratio, 2.94, 3.06);
	}
}

static __u64 nanoseconds(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * US;
}

static void work_in_both_modes(void *unused)
{
	static char buffer[64 * KIB];
	int fd = sys(open("/dev/zero", O_RDONLY));

	burn(100 * MS);
	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < 150 * MS)
		sys(read(fd, buffer, sizeof(buffer)));
}

CASE(the_time_of_ended_threads_agrees_with_getrusage)
{
	const struct pmusample_task_section *task;
	struct rusage process, thread;
	/* Two ticks for each ended thread, at the lowest tick rate. */
	const __u64 slack = 2 * 2 * 10 * MS;
	__u64 user, system;

	need("icount");
	for (int i = 0; i < 2; i++)
		await_thread(spawn_thread(work_in_both_modes, NULL));
	session = session_of(MARKS, 0, SAMPLER(TASK));
	start(session);
	mark(session, 0);
	sys(getrusage(RUSAGE_SELF, &process));
	sys(getrusage(RUSAGE_THREAD, &thread));
	task = last_sample(finish(session))->task;

	user = nanoseconds(process.ru_utime) - nanoseconds(thread.ru_utime);
	system = nanoseconds(process.ru_stime) - nanoseconds(thread.ru_stime);
	require_between(task->ended_user_time, user - slack, user + slack);
	require_between(task->ended_system_time, system - slack, system + slack);
}

TEST_HARNESS_MAIN
