// SPDX-License-Identifier: GPL-2.0-only
/* Counters that only count: over netlink, and in samples, for a CPU and for a thread. */
#include "lib/harness.h"

static struct session *session;

static const struct message *counter_on(int counter, int cpu)
{
	ask(session, COUNTER_GET);
	for_each_message(message) {
		if (get(message, COUNTER) == counter && get(message, CPU) == cpu)
			return message;
	}
	die("counter %d is not on CPU %d", counter, cpu);
}

/* Each page is one fault. */
static void fault(size_t pages)
{
	size_t page = getpagesize();
	volatile char *memory = map_pages(pages * page, PROT_READ | PROT_WRITE);

	madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap((void *)memory, pages * page);
}

static int perf_faults(pid_t tid, int cpu)
{
	return sys(perf_open((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						       .config = PERF_COUNT_SW_PAGE_FAULTS }, tid, cpu));
}

CASE(no_counter_is_zero_stuck_or_falling)
{
	static __u64 last[CPU_SETSIZE][2][3];
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);

	session = session_private();
	for (int cpu = 0; cpu < cpus; cpu++)
		spawn_spinner(cpu);
	start(session, EVENT(ticks()), EVENT(CPU_CLOCK));
	for (__u64 end = now() + 5 * SECOND; now() < end;) {
		nap(10 * MS);
		ask(session, COUNTER_GET);
		ASSERT_EQ(2 * cpus, reply.count);
		for_each_message(message) {
			__u64 values[] = { get(message, VALUE), get(message, TIME_ENABLED),
					   get(message, TIME_RUNNING) };
			__u64 *before = last[get(message, CPU)][get(message, COUNTER)];

			ASSERT_FALSE(has_attr(message, ERROR));
			ASSERT_EQ(values[1], values[2]);
			for (int i = 0; i < 3; i++)
				require(values[i] > before[i], "value %d went from %llu to %llu", i,
					before[i], values[i]);
			memcpy(before, values, sizeof(values));
		}
	}
	EXPECT_STREQ("cpu-clock", finish(session)->counters[1]->name);
	EXPECT_GT(get(counter_on(1, 0), VALUE), last[0][1][0]);
}

CASE(totals_of_a_cpu_agree_with_perf)
{
	int fd = perf_faults(-1, 0);
	__u64 outer, inner, total;
	struct stream *stream;

	pin(0);
	session = session_of(MARKS, 0, SAMPLER(COUNTERS));
	outer = perf_read(fd);
	start(session, EVENT(CPU_CLOCK), EVENT(PAGE_FAULTS));
	mark(session, 0);
	inner = perf_read(fd);
	fault(500);
	inner = perf_read(fd) - inner;
	mark(session, 0);
	stop(session);
	outer = perf_read(fd) - outer;
	total = get(counter_on(1, 0), VALUE);
	fault(10);
	stream = finish(session);

	ASSERT_EQ(2, stream->sample_count);
	EXPECT_GE(inner, 500);
	require_between(total, inner, outer);
	EXPECT_EQ(total, get(counter_on(1, 0), VALUE));
	EXPECT_EQ(0x3, stream->samples[1].counters->section.valid);
	require_between(stream->samples[1].counters->values[1] - stream->samples[0].counters->values[1],
			inner, total);
	EXPECT_EQ(PMUSAMPLE_UNIT_NANOSECONDS, stream->counters[0]->unit);
	EXPECT_EQ(PMUSAMPLE_UNIT_EVENTS, stream->counters[1]->unit);
}

CASE(a_counter_is_read_inside_the_interrupt)
{
	struct stream *stream;
	__u64 last = 0;

	pin(0);
	session = session_private();
	set_action(session, 1, SAMPLER(COUNTERS));
	add_trigger(session, ticks(), MS, 1, STRING(CPUS, "0"));
	start(session, EVENT(ticks()));
	burn_for_samples(session, 1, 50);
	stream = finish(session);
	for_each_sample(s, stream) {
		ASSERT_EQ(1, s->counters->section.valid);
		ASSERT_GT(s->counters->values[0], last);
		last = s->counters->values[0];
	}
	/* The trigger counts the same event, and overflowed once for each sample. */
	require_between(last, (stream->sample_count - 1) * MS, get(counter_on(0, 0), VALUE));
}

static void fault_forever(void *cpu)
{
	pin((long)cpu);
	for (;;) {
		fault(20);
		sched_yield();
	}
}

CASE(a_thread_keeps_its_own_count_across_switches_and_migration)
{
	int cpus = has("smp") ? 2 : 1, fd = perf_faults(0, -1);
	__u64 by_perf[8];
	struct stream *stream;

	session = session_of(MARKS, 0, SAMPLER(THREAD_COUNTERS) | SAMPLER(COUNTERS));
	for (long cpu = 0; cpu < cpus; cpu++)
		spawn(fault_forever, (void *)cpu);
	start(session, EVENT(PAGE_FAULTS));
	for (size_t i = 0; i < ARRAY_SIZE(by_perf); i++) {
		pin(i % cpus);
		fault(10 + i);
		nap(5 * MS);
		fault(3);
		mark(session, 0);
		by_perf[i] = perf_read(fd);
	}
	stream = finish(session);

	ASSERT_EQ(ARRAY_SIZE(by_perf), stream->sample_count);
	/* The first round faults in the code between the mark and the reading. */
	for (size_t i = 2; i < ARRAY_SIZE(by_perf); i++) {
		const struct sample *s = &stream->samples[i];

		EXPECT_EQ(1, s->thread_counters->section.valid);
		EXPECT_GE(by_perf[i] - by_perf[i - 1], 13 + i);
		EXPECT_EQ(by_perf[i] - by_perf[i - 1],
			  s[0].thread_counters->values[0] - s[-1].thread_counters->values[0]);
	}
	EXPECT_GT(last_sample(stream)->counters->values[0],
		  last_sample(stream)->thread_counters->values[0]);
}

static void fault_with_child(void *depth)
{
	fault(300);
	if (depth)
		reap(spawn(fault_with_child, NULL));
}

CASE(a_filter_selects_what_is_matched)
{
	pid_t child = spawn_held(fault_with_child, (void *)1);
	int fd = sys(perf_open((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE, .inherit = 1,
				.config = PERF_COUNT_SW_PAGE_FAULTS }, child, -1));
	__u64 matched = 0, all = 0;

	session = session_private();
	set_action(session, 5, 0, U32(PID, child));
	start(session, EVENT(PAGE_FAULTS), U32(ACTION, 5));
	resume(child);
	fault(1000);
	reap(child);
	stop(session);

	ask(session, COUNTER_GET);
	for_each_message(message) {
		matched += get(message, MATCHED);
		all += get(message, VALUE);
	}
	EXPECT_GE(matched, 600);
	EXPECT_EQ(perf_read(fd), matched);
	EXPECT_GE(all, matched + 1000);
}

static void burn_a_while(void *unused)
{
	for (__u64 end = now() + 300 * MS; now() < end;)
		sched_yield();
}

/* Count an event so many times over on a child, which shares CPU 0 with a spinner. */
static void multiplex(struct event event, size_t count)
{
	struct attr counters[PMUSAMPLE_MAX_COUNTERS];
	pid_t child;

	pin(0);
	spawn_spinner(0);
	child = spawn_held(burn_a_while, NULL);
	for (size_t i = 0; i < count; i++)
		counters[i] = (struct attr){ ATTR_EVENT, PMUSAMPLE_A_EVENT, 0, &event };
	session = session_private();
	set_action(session, 1, 0, U32(PID, child));
	start(session, ARRAY(counters, count), U32(ACTION, 1),
	      U32(START_FLAGS, PMUSAMPLE_START_MULTIPLEX));
	resume(child);
	reap(child);
	stop(session);
}

CASE(a_multiplexed_counter_that_fits_counts_all_the_time)
{
	const struct message *counter;

	multiplex(ticks(), 1);
	counter = counter_on(0, 0);
	EXPECT_EQ(get(counter, TIME_ENABLED), get(counter, TIME_RUNNING));
	EXPECT_EQ(get(counter, MATCHED_ENABLED), get(counter, MATCHED_RUNNING));
	require_between(get(counter, MATCHED_ENABLED), 1, get(counter, TIME_ENABLED) - 1);
}

CASE(more_counters_than_the_pmu_has_take_turns)
{
	__u64 enabled = 0, running = 0;

	need("pmu");
	multiplex(CYCLES, PMUSAMPLE_MAX_COUNTERS);
	for (int i = 0; i < PMUSAMPLE_MAX_COUNTERS; i++) {
		const struct message *counter = counter_on(i, 0);

		EXPECT_FALSE(has_attr(counter, ERROR));
		EXPECT_LT(get(counter, TIME_RUNNING), get(counter, TIME_ENABLED));
		EXPECT_LE(get(counter, MATCHED_RUNNING), get(counter, MATCHED_ENABLED));
		EXPECT_LE(get(counter, MATCHED), get(counter, VALUE));
		enabled += get(counter, MATCHED_ENABLED);
		running += get(counter, MATCHED_RUNNING);
	}
	require_between(running, 1, enabled - 1);
}

TEST_HARNESS_MAIN
