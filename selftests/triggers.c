// SPDX-License-Identifier: GPL-2.0-only
/* Counters, timers, tracepoints and marks as triggers. */
#include "lib/harness.h"

#define PAGES 200

SPANNED(touch_pages)(volatile char *memory, size_t page)
{
	for (int i = 0; i < PAGES; i++)
		memory[i * page] = 1;
}

static void fault_pages(void)
{
	sys(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	touch_pages(map_pages(PAGES * getpagesize(), PROT_READ | PROT_WRITE), getpagesize());
}

CASE(several_triggers_with_their_own_actions)
{
	struct session *session = session_private();
	struct stream *stream;

	set_action(session, 1, SAMPLER(THREAD), U64(TAG, 11));
	set_action(session, 7, STACKS, U64(TAG, 77));
	add_trigger(session, ticks(), MS, 7);
	add_trigger(session, CPU_CLOCK, 2 * MS, 1);
	add_trigger(session, TIMER, 3 * MS, 7);
	add_trigger(session, ticks(), 0, 1, U64(FREQUENCY, 500));
	spawn(spin_forever, NULL);
	drain(session);
	start(session);
	for (int id = 1; id <= 4; id++)
		await_samples(session, id, 10);
	stream = finish(session);

	for_each_sample(s, stream) {
		ASSERT_EQ(s->trigger % 2 ? 7 : 1, s->action);
		/* A clock's sample that is late weighs several periods. */
		if (s->trigger == 2 || (s->trigger == 1 && !has("pmu")))
			require_equal(s->period % (s->trigger * MS), 0);
		else if (s->trigger < 4)
			require_equal(s->period, s->trigger * MS);
	}
	EXPECT_EQ(500, stream->triggers[4]->frequency);
	EXPECT_EQ(0, stream->triggers[4]->period);
	EXPECT_EQ(has("pmu") ? PMUSAMPLE_UNIT_EVENTS : PMUSAMPLE_UNIT_NANOSECONDS,
		  stream->triggers[1]->unit);
	EXPECT_EQ(PMUSAMPLE_KIND_TIMER, stream->triggers[3]->kind);
	EXPECT_EQ(0, stream_books(stream, 3).flags & PMUSAMPLE_BOOKS_HAS_EVENTS);
}

CASE(a_raw_event)
{
	struct session *session;
	struct stream *stream;

	need("pmu");
	/* Cycles, on each architecture; on x86 they are Intel's and then AMD's. */
	session = session_of(RAW(has("arm64") ? 0x11 : has("powerpc") ? 0x2001e :
				 strstr(read_file("/proc/cpuinfo"), "AMD") ? 0x76 : 0x3c),
			     MS, 0, U32(TID, gettid()));
	start(session);
	burn_for_samples(session, 1, 10);
	stream = finish(session);
	EXPECT_GE(stream_books(stream, 1).events, stream->sample_count * MS);
	if (has("nmi"))
		require(count_samples(stream, s->flags & PMUSAMPLE_SAMPLE_NMI), "no sample is of an NMI");
}

CASE(chosen_cpus)
{
	struct session *session = session_private();
	struct stream *stream;

	need("smp");
	set_action(session, 1, 0);
	add_trigger(session, ticks(), MS, 1, STRING(CPUS, "1"));
	add_trigger(session, TIMER, MS, 1, STRING(CPUS, "0"));
	/* As for an event that only one kind of core has. */
	ask(session, TRIGGER_ADD, U32(ACTION, 1), U64(PERIOD, MS), NEST(EVENT, STRING(EVENT_NAME, "big"),
		NEST(EVENT_ENCODING, U32(ENCODING_TYPE, ticks().type),
		     U64(ENCODING_CONFIG, ticks().config), STRING(ENCODING_CPUS, "1"))));
	spawn_spinner(0);
	spawn_spinner(1);
	start(session);
	for (int id = 1; id <= 3; id++)
		await_samples(session, id, 10);
	stream = finish(session);
	EXPECT_EQ(0, count_samples(stream, s->cpu != s->trigger % 2));
}

CASE(modes)
{
	struct session *session = session_of(with_flags(ticks(), PMUSAMPLE_EVENT_EXCLUDE_KERNEL), MS, 0);
	struct stream *stream;

	add_trigger(session, with_flags(ticks(), PMUSAMPLE_EVENT_EXCLUDE_USER), MS, 1);
	add_trigger(session, with_flags(TIMER, PMUSAMPLE_EVENT_EXCLUDE_KERNEL), MS, 1);
	add_trigger(session, with_flags(TIMER, PMUSAMPLE_EVENT_EXCLUDE_USER), MS, 1);
	start(session);
	for (int id = 1; id <= 4; id++)
		burn_for_samples(session, id, 5);
	stream = finish(session);
	EXPECT_EQ(0, count_samples(stream, s->mode != s->trigger % 2));
	EXPECT_GE(stream_books(stream, 3).filtered[PMUSAMPLE_FILTERED_MODE], 1);
	EXPECT_GE(stream_books(stream, 4).filtered[PMUSAMPLE_FILTERED_MODE], 1);
}

CASE(a_software_event_fires_at_every_nth)
{
	struct session *session = session_of(PAGE_FAULTS, 1, SAMPLER(USTACK), U32(TID, gettid()));
	struct stream *stream;

	add_trigger(session, PAGE_FAULTS, 10, 1);
	pin(0);
	start(session);
	fault_pages();
	stream = finish(session);
	require_between(count_samples(stream, s->trigger == 1 && within(SPAN(touch_pages), s->ip)),
			PAGES, PAGES + 1);
	EXPECT_EQ(books_on(session, 2, 0).events / 10, books_on(session, 2, 0).fired);
	EXPECT_EQ(0, count_samples(stream, s->period != (s->trigger == 1 ? 1 : 10)));
}

/* When the module's timer on a CPU is next due. 0 while it is being served. */
static __u64 deadline_on(int cpu)
{
	FILE *list = fopen("/proc/timer_list", "r");
	__u64 deadline = 0;
	bool ours = false;
	char line[256];
	int listed = -1;

	require(list, "/proc/timer_list: %m");
	while (fgets(line, sizeof(line), list)) {
		if (!strncmp(line, "cpu:", 4))
			listed = number_after(line, "cpu:");
		if (ours)
			deadline = number_after(line, "expires at");
		ours = listed == cpu && strstr(line, "timer_expired [pmusample]");
	}
	fclose(list);
	return deadline;
}

/* A tick is a picture of the whole machine, even if one CPU is late for some. */
CASE(a_timer_has_one_deadline_for_all_cpus)
{
	const __u64 period = 10 * MS;
	struct session *session = session_of(TIMER, period, 0);
	__u64 deadlines[2];

	need("smp");
	start(session);
	for (int cpu = 0; cpu < 2; cpu++) {
		await_samples_on(session, cpu, 20);
		await((deadlines[cpu] = deadline_on(cpu)));
	}
	finish(session);
	EXPECT_EQ(deadlines[0] % period, deadlines[1] % period);
}

SPANNED(ask_for_parent)(int times)
{
	while (times--)
		framed_syscall(SYS_getppid, 0, 0, 0, 0);
}

CASE(a_tracepoint_fires_at_each_hit)
{
	struct session *session = session_of(tracepoint("syscalls", "sys_enter_getppid"), 1, STACKS,
					     U32(TID, gettid()));
	struct stream *stream;

	add_trigger(session, tracepoint("sched", "sched_switch"), 1, 1);
	start(session);
	ask_for_parent(100);
	for (int i = 0; i < 10; i++)
		nap(MS);
	stream = finish(session);

	EXPECT_EQ(100, count_samples(stream, s->trigger == 1));
	EXPECT_EQ(100, count_samples(stream, s->trigger == 1 && s->period == 1 &&
				     stack_has(s->ustack, SPAN(ask_for_parent))));
	EXPECT_GT(count_samples(stream, s->trigger == 2), 0);
	EXPECT_EQ(0, count_samples(stream, s->trigger == 2 && s->kstack->section.count < 3));
}

CASE(a_minimum_gap_spaces_samples_out)
{
	const __u64 gap = 5 * MS;
	struct session *session = session_private();
	struct pmusample_books books;
	struct stream *stream;
	int calls = 0;

	pin(0);
	set_action(session, 1, 0, U32(TID, gettid()));
	add_trigger(session, tracepoint("syscalls", "sys_enter_getppid"), 1, 1, U64(MIN_GAP, gap));
	start(session);
	for (; books_of(session, 1).pending < 10; calls += 100)
		ask_for_parent(100);
	stream = finish(session);

	books = stream_books(stream, 1);
	EXPECT_EQ(calls, books.delivered + books.filtered[PMUSAMPLE_FILTERED_GAP]);
	EXPECT_GT(books.filtered[PMUSAMPLE_FILTERED_GAP], 0);
	for (size_t i = 1; i < stream->sample_count; i++)
		require_between(stream->samples[i].time - stream->samples[i - 1].time, gap, 1e12);
}

SPANNED(spin_in_hole)(void *unused)
{
	do_nothing(NULL);
	for (;;)
		spin(1000);
}

static void forge_hole(void *hole)
{
	below_forged_frame(hole, spin_in_hole);
}

/* A walk that faults, the module's timers, its wakeups and its worker all hit these. */
CASE(tracepoints_that_sampling_itself_hits)
{
	static const char *const names[][2] = {
		{ "exceptions", "page_fault_kernel" }, { "timer", "hrtimer_start" },
		{ "timer", "hrtimer_expire_entry" }, { "sched", "sched_waking" },
		{ "workqueue", "workqueue_queue_work" }, { "irq_vectors", "irq_work_entry" },
		{ "ipi", "ipi_raise" }, { "rcu", "rcu_utilization" }, { "kmem", "kmalloc" },
	};
	char *stack = map_pages(512 * KIB, PROT_READ | PROT_WRITE);
	struct session *session = session_of(TIMER, MS, STACKS | SAMPLER(STACKCOPY),
					     U32(STACKCOPY_SIZE, 64));
	int armed = 0;

	set(BUDGET, 25);
	sys(mprotect(stack + 256 * KIB, 256 * KIB, PROT_NONE));
	set_action(session, 2, STACKS, U32(TID, spawn_thread_on(stack, 256 * KIB, forge_hole,
								 stack + 256 * KIB)));
	add_trigger(session, with_flags(TIMER, PMUSAMPLE_EVENT_EXCLUDE_KERNEL), 5 * MS, 2);
	add_trigger(session, PAGE_FAULTS, 1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (access(text("/sys/kernel/tracing/events/%s/%s", names[i][0], names[i][1]), F_OK))
			continue;
		add_trigger(session, tracepoint(names[i][0], names[i][1]), 1, 1);
		armed++;
	}
	EXPECT_GE(armed, 5);
	drain(session);
	start(session);
	await_samples(session, 1, 100);
	await_samples(session, 2, 5);
	EXPECT_GT(count_samples(finish(session), s->ustack->section.info == PMUSAMPLE_STACK_FAULT), 0);
}

SPANNED(mark_here)(int fd, __u64 value, __u32 flags)
{
	struct pmusample_mark marker = { .value = value, .flags = flags };

	sys(framed_syscall(SYS_ioctl, fd, PMUSAMPLE_IOC_MARK, (long)&marker, 0));
}

CASE(marks)
{
	struct session *fired = session_of(MARKS, 0, SAMPLER(USTACK));
	struct session *plain = session_of(TIMER, SECOND, 0);
	const __u64 values[] = { ~0ULL, 2, 3, 4 };
	struct stream *stream;
	int seen = 0;

	pin(0);
	start(fired);
	start(plain);
	mark_here(fired->fd, values[0], 0);
	mark_here(plain->fd, values[1], PMUSAMPLE_MARK_ALL);
	ask(fired, MARK, U64(VALUE, values[2]));
	ask(NULL, MARK, U64(VALUE, values[3]));

	stream = finish(fired);
	for_each_record(r, stream, mark, MARK) {
		ASSERT_LT(seen, 4);
		EXPECT_EQ(values[seen++], r->value);
		EXPECT_TRUE(r->pid == getpid() && r->tid == gettid() && r->cpu == 0);
	}
	EXPECT_EQ(4, seen);
	ASSERT_EQ(4, stream->sample_count);
	EXPECT_EQ(2, count_samples(stream, stack_has(s->ustack, SPAN(mark_here))));

	stream = finish(plain);
	EXPECT_EQ(2, count_records(stream, mark, MARK, true));
	EXPECT_EQ(2, count_records(stream, mark, MARK, r->value == 2 || r->value == 4));
}

static __u64 perf_counts(int fd)
{
	__u64 before = perf_read(fd);

	burn(20 * MS);
	return perf_read(fd) - before;
}

CASE(after_stop_no_interrupt_comes_and_perf_still_works)
{
	struct event event = ticks();
	struct session *session = session_of(event, MS, STACKS);
	int fd = sys(perf_open((struct perf_event_attr){ .type = event.type, .config = event.config,
							 .pinned = 1 }, 0, -1));
	bool watchdog = !access("/proc/sys/kernel/nmi_watchdog", F_OK) &&
			number_after(read_file("/proc/sys/kernel/nmi_watchdog"), "");
	__u64 interrupts, fired;

	pin(0);
	start(session);
	/* No CPU that the module runs on is slower than 100 MHz. */
	EXPECT_GT(perf_counts(fd), 2 * MS);
	burn_for_samples(session, 1, 10);
	stop(session);
	EXPECT_GT(perf_counts(fd), 2 * MS);
	close(fd);

	fired = books_of(session, 1).fired;
	interrupts = has("pmu") ? pmi_count(0) : 0;
	burn(100 * MS);
	if (has("pmu") && !watchdog)
		require_equal(pmi_count(0), interrupts);
	EXPECT_EQ(fired, stream_books(finish(session), 1).fired);
}

TEST_HARNESS_MAIN
