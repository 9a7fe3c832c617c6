// SPDX-License-Identifier: GPL-2.0-only
/* The wall trigger: every thread, asleep or not. Its shares are in shares_icount.c. */
#include "lib/harness.h"
#include "lib/hungfs.h"

#include <glob.h>
#include <sched.h>
#include <sys/epoll.h>

static volatile int interruptions;
static int wakeup[2];

/* epoll_wait(2) ends with EINTR on any signal or stop, even one with no handler. */
SPANNED(sleep_in_epoll)(void *unused)
{
	int fd = sys(epoll_create1(0));
	struct epoll_event event;

	for (;; interruptions++)
		framed_syscall(SYS_epoll_pwait, fd, (long)&event, 1, -1);
}

SPANNED(sleep_in_read)(void)
{
	char byte;

	framed_syscall(SYS_read, wakeup[0], (long)&byte, 1, 0);
}

static void sleep_twice(void *unused)
{
	sleep_in_read();
	sleep_in_epoll(NULL);
}

SPANNED(compute)(void *cpu)
{
	pin((long)cpu);
	for (;;)
		spin(1000);
}

static pid_t spawn_sleeper(work_fn *function, void *argument)
{
	pid_t tid = spawn_thread(function, argument);

	/* Only a thread that is off its CPU shows its system call. */
	await(thread_state(tid) == 'S' &&
	      strncmp(read_file("/proc/self/task/%d/syscall", tid), "running", 7));
	nap(20 * MS);
	return tid;
}

static bool has_kernel_frame(const struct sample *sample, const char *function)
{
	for (int i = 0; i < sample->kstack->section.count; i++) {
		if (strstr(kernel_symbol(sample->kstack->frames[i]), function))
			return true;
	}
	return false;
}

CASE(a_sleeper_has_its_state_and_stacks_and_is_not_disturbed)
{
	pid_t sleeper = spawn_sleeper(sleep_in_epoll, NULL);
	struct session *session = session_of(WALL, 5 * MS, SAMPLER(THREAD) | STACKS, U32(TID, sleeper));
	const struct sample *first;
	struct stream *stream;

	start(session);
	await_samples(session, 1, 20);
	stream = finish(session);

	first = &stream->samples[0];
	EXPECT_EQ(0, interruptions);
	EXPECT_EQ(stream->sample_count - 1, count_samples(stream, s->repeat));
	EXPECT_EQ(sleeper, first->tid);
	EXPECT_EQ(5 * MS, first->period);
	EXPECT_EQ(PMUSAMPLE_THREAD_SLEEPING, first->state);
	EXPECT_EQ(PMUSAMPLE_MODE_KERNEL, first->mode);
	EXPECT_EQ(stat_field(sleeper, 39), first->observed->cpu);
	EXPECT_TRUE(stack_has(first->ustack, SPAN(sleep_in_epoll)));
	EXPECT_TRUE(has_kernel_frame(first, "epoll_pwait"));
	EXPECT_EQ(PMUSAMPLE_STACK_END, first->kstack->section.info);
}

CASE(running_and_runnable_threads_have_their_stacks)
{
	long cpu = has("smp");
	pid_t tids[] = { spawn_thread(compute, (void *)cpu), spawn_thread(compute, (void *)cpu) };
	struct session *session = session_of(WALL, 5 * MS, STACKS, U32(TID, tids[0]), U32(TID, tids[1]));
	struct stream *stream;

	await(stat_field(tids[0], 14) && stat_field(tids[1], 14));
	start(session);
	for (int i = 0; i < 2; i++)
		await_matching(session, 10, s->tid == tids[i] && s->state == PMUSAMPLE_THREAD_RUNNABLE);
	if (cpu)
		await_matching(session, 10, s->state == PMUSAMPLE_THREAD_RUNNING);
	stream = finish(session);

	for_each_sample(s, stream) {
		ASSERT_LE(s->state, PMUSAMPLE_THREAD_RUNNABLE);
		ASSERT_EQ(cpu, s->observed->cpu);
		ASSERT_TRUE(s->ustack->section.count && within(SPAN(compute), s->ustack->frames[0]));
	}
}

CASE(a_thread_that_has_run_is_walked_again)
{
	struct session *session;
	struct stream *stream;
	__u64 moved;
	pid_t tid;

	sys(pipe(wakeup));
	tid = spawn_sleeper(sleep_twice, NULL);
	session = session_of(WALL, 2 * MS, SAMPLER(USTACK), U32(TID, tid));
	start(session);
	await_samples(session, 1, 10);
	sys(write(wakeup[1], "", 1));
	await(number_after(read_file("/proc/self/task/%d/syscall", tid), "") == SYS_epoll_pwait);
	await_more_samples(session, 1, 2);
	moved = now();
	await_more_samples(session, 1, 10);
	stream = finish(session);

	EXPECT_GE(count_samples(stream, s->repeat && stack_has(s->ustack, SPAN(sleep_in_read))), 9);
	EXPECT_GE(count_samples(stream, s->repeat && stack_has(s->ustack, SPAN(sleep_in_epoll))), 9);
	EXPECT_EQ(0, count_samples(stream, s->time > moved && stack_has(s->ustack, SPAN(sleep_in_read))));
}

CASE(what_changes_under_a_sleeper_is_not_repeated)
{
	const char *cgroup = make_cgroup("moved");
	pid_t sleeper = spawn(sleep_forever, NULL);
	struct session *session = session_of(WALL, 5 * MS, SAMPLER(TASK), U32(PID, sleeper));
	struct stat directory;

	sys(stat(text(CGROUP_ROOT "%s", cgroup), &directory));
	set_action(session, 2, SAMPLER(SYSMEM), U32(PID, sleeper));
	add_trigger(session, WALL, 5 * MS, 2);
	start(session);
	await_matching(session, 3, s->repeat);
	join_cgroup(cgroup, sleeper);
	await_matching(session, 3, s->task && s->task->cgroup_id == directory.st_ino);
	EXPECT_EQ(0, count_samples(finish(session), s->trigger == 2 && s->repeat));
}

/* The stream's checker demands that a repeat has its full sample in the same stream. */
CASE(each_stream_has_full_samples)
{
	struct session *session = session_named(OWN);

	set_action(session, 1, STACKS, U32(TID, spawn_sleeper(sleep_in_epoll, NULL)));
	add_trigger(session, WALL, 2 * MS, 1);
	start(session);
	for (int i = 0; i < 3; i++) {
		__u64 before = books_of(session, 1).delivered;

		while (books_of(session, 1).delivered < before + 5)
			ASSERT_GT(read_some(session, 4096), 0);
		/* These repeats wait in the ring while the stream changes. */
		await_more_samples(session, 1, 10);
		if (i == 1) {
			session_close(session);
			continue;
		}
		sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
		await_more_samples(session, 1, 10);
		EXPECT_GT(count_samples(collect(session), !s->repeat), 0);
	}
	await_more_samples(session, 1, 5);
	EXPECT_GT(count_samples(finish(session), !s->repeat), 0);

	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	await_samples(session, 1, 5);
	EXPECT_GE(count_samples(dump(session), !s->repeat), 5);
}

static void await_full_ring(struct session *session)
{
	__u64 before;

	await_samples(session, 1, 1);
	do {
		before = books_of(session, 1).fired;
		nap(100 * MS);
	} while (books_of(session, 1).fired != before);
}

static void drain_until_a_later_pass(struct session *session)
{
	__u64 before = books_of(session, 1).filtered[PMUSAMPLE_FILTERED_TASK];

	drain(session);
	await(books_of(session, 1).filtered[PMUSAMPLE_FILTERED_TASK] >
	      before + 2 * number_after(read_file("/proc/loadavg"), "/"));
}

CASE(a_pass_larger_than_the_ring_waits_for_room)
{
	struct session *session = session_of(WALL, 20 * MS, SAMPLER(THREAD) | SAMPLER(TASK) | STACKS,
					     U32(PID, getpid()));
	struct stream *stream;
	pid_t tids[150];
	__u64 stopped;

	for (size_t i = 0; i < ARRAY_SIZE(tids); i++)
		tids[i] = spawn_thread(sleep_forever, NULL);
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	/* With nobody reading, the pass is stuck. That must not hold up a stop. */
	await_full_ring(session);
	EXPECT_LT(finish(session)->sample_count, ARRAY_SIZE(tids));
	session_close(session);

	session = session_of(WALL, 20 * MS, SAMPLER(THREAD) | SAMPLER(TASK) | STACKS, U32(PID, getpid()));
	drain(session);
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	await_samples(session, 1, 3 * ARRAY_SIZE(tids));
	/* A stop waits only so long for a reader that the host keeps off its CPU. */
	stopped = now();
	stream = finish(session);
	for (size_t i = 0; i < ARRAY_SIZE(tids); i++)
		require(count_samples(stream, s->tid == tids[i]) >= 2, "thread %zu was left out", i);
	EXPECT_EQ(0, count_records(stream, lost, LOST, r->reason == PMUSAMPLE_LOST_FULL &&
				   r->since < stopped));
}

static void sleep_in_many_threads(void *unused)
{
	for (int i = 0; i < 150; i++)
		spawn_thread(sleep_forever, NULL);
	sleep_forever(NULL);
}

CASE(a_thread_that_ends_while_the_pass_waits_is_lost_and_not_sampled)
{
	pid_t pid = spawn(sleep_in_many_threads, NULL);
	struct session *session = session_of(WALL, 20 * MS, SAMPLER(THREAD) | SAMPLER(TASK) | STACKS,
					     U32(PID, pid));
	struct stream *stream;
	__u64 ended;

	await(stat_field(pid, 20) > 150);
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	await_full_ring(session);
	nap(40 * MS);
	kill_and_reap(pid);
	ended = now();
	drain_until_a_later_pass(session);
	stream = finish(session);
	EXPECT_EQ(0, count_samples(stream, s->time > ended));
	EXPECT_GE(stream->sample_count + stream_books(stream, 1).lost[PMUSAMPLE_LOST_GONE], 151);
}

CASE(a_thread_that_leaves_the_cgroup_while_the_pass_waits_is_not_sampled)
{
	const char *inside = make_cgroup("inside"), *outside = make_cgroup("outside");
	pid_t pid = spawn(sleep_in_many_threads, NULL);
	struct session *session = session_of(WALL, 20 * MS, SAMPLER(THREAD) | SAMPLER(TASK) | STACKS,
					     STRING(CGROUP, inside));
	__u64 left;

	await(stat_field(pid, 20) > 150);
	join_cgroup(inside, pid);
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	await_full_ring(session);
	join_cgroup(outside, pid);
	left = now();
	drain_until_a_later_pass(session);
	EXPECT_EQ(0, count_samples(finish(session), s->time > left));
}

static void pin_passes(int cpu)
{
	bool found = false;
	cpu_set_t cpus;
	glob_t names;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	require(!glob("/proc/[0-9]*", 0, NULL, &names), "no processes");
	for (size_t i = 0; i < names.gl_pathc; i++) {
		FILE *file = fopen(text("%s/comm", names.gl_pathv[i]), "r");
		char name[32];

		if (!file)
			continue;
		if (fgets(name, sizeof(name), file) && !strcmp(name, "pmusample-wall\n")) {
			sys(sched_setaffinity(number_after(names.gl_pathv[i], "/proc/"),
					      sizeof(cpus), &cpus));
			found = true;
		}
		fclose(file);
	}
	globfree(&names);
	require(found, "no thread makes the passes");
}

static void nap_often(void *unused)
{
	pin(1);
	for (;;)
		nap(MS / 2);
}

CASE(a_thread_that_wakes_while_it_is_read_is_read_again)
{
	struct session *session;

	need("smp");
	pin(0);
	session = session_of(WALL, 3 * MS, SAMPLER(THREAD) | SAMPLER(TASK) | STACKS,
			     U32(PID, spawn(nap_often, NULL)));
	drain(session);
	start(session);
	pin_passes(0);
	await_samples(session, 1, 500);
	EXPECT_LE(stream_books(finish(session), 1).lost[PMUSAMPLE_LOST_GONE], 1);
}

CASE(a_stop_loses_no_running_thread_that_the_pass_waits_for)
{
	struct session *session;
	__u64 gone;

	need("smp");
	pin(0);
	session = session_of(WALL, 2 * MS, SAMPLER(THREAD) | SAMPLER(TASK) | STACKS,
			     U32(PID, spawn_spinner(1)));
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	pin_passes(0);
	await_full_ring(session);
	gone = books_of(session, 1).lost[PMUSAMPLE_LOST_GONE];
	stop(session);
	EXPECT_EQ(gone, books_of(session, 1).lost[PMUSAMPLE_LOST_GONE]);
}

CASE(without_a_filter_every_thread_is_sampled)
{
	struct session *session = session_of(WALL, 20 * MS, SAMPLER(THREAD) | STACKS);
	struct stream *stream;

	drain(session);
	start(session);
	await_samples(session, 1, 4 * number_after(read_file("/proc/loadavg"), "/"));
	stream = finish(session);
	for (int i = 0; i < 3; i++)
		EXPECT_GE(count_samples(stream, s->tid == (i < 2 ? i + 1 : gettid())), 2);
	EXPECT_EQ(0, count_samples(stream, !s->tid));
}

/* The kernel's workers come and go, but are few beside the sleepers. */
CASE(each_pass_counts_each_filtered_thread_once)
{
	struct pmusample_books books;
	struct session *session;
	struct stream *stream;
	double threads;

	for (int i = 0; i < 150; i++)
		spawn_thread(sleep_forever, NULL);
	session = session_of(WALL, 20 * MS, 0, U32(TID, spawn_sleeper(sleep_in_epoll, NULL)));
	start(session);
	await_samples(session, 1, 20);
	threads = number_after(read_file("/proc/loadavg"), "/");
	stream = finish(session);

	books = stream_books(stream, 1);
	require_between((double)books.filtered[PMUSAMPLE_FILTERED_TASK] / stream->sample_count,
			0.85 * threads, 1.15 * threads);
}

static char *hung_page;

/* A read of /proc/self/mem keeps the mmap lock while it waits for the page. */
static void hold_mmap_lock(void *unused)
{
	char byte;

	if (pread(sys(open("/proc/self/mem", O_RDONLY)), &byte, 1, (unsigned long)hung_page) > 0)
		die("the hung file was read");
}

static void sleep_below_hung_frame(void *unused)
{
	below_forged_frame(hung_page, sleep_in_epoll);
}

static void get_stuck(void *argument)
{
	const struct hungfs *fs = argument;
	const size_t size = 256 * KIB;
	char *stack = map_pages(2 * size, PROT_READ | PROT_WRITE);
	pid_t tid;

	hung_page = mmap(stack + size, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fs->fd, 0);
	require(hung_page != MAP_FAILED, "mmap: %m");
	tid = spawn_thread_on(stack, size, sleep_below_hung_frame, NULL);
	await(thread_state(tid) == 'S');
	spawn_thread(hold_mmap_lock, NULL);
	await(*fs->reads);
	/* A waiting writer keeps every further reader out. */
	map_pages(size, PROT_READ);
}

CASE(a_stuck_process_delays_nothing)
{
	struct hungfs fs = hungfs_open();
	pid_t stuck = spawn(get_stuck, &fs), sleeper = spawn_sleeper(sleep_in_epoll, NULL);
	struct session *session = session_of(WALL, 5 * MS, SAMPLER(THREAD) | SAMPLER(MEM) | STACKS |
					     SAMPLER(STACKCOPY));
	struct stream *stream;

	await(*fs.reads && thread_state(stuck) == 'D');
	drain(session);
	start(session, U32(RING_SIZE, 2 * MIB));
	await_samples(session, 1, 6 * number_after(read_file("/proc/loadavg"), "/"));
	stream = finish(session);
	EXPECT_EQ('D', thread_state(stuck));
	kill_and_reap(fs.server);

	/* Its maps could not be had, and the stream says so. */
	EXPECT_EQ(1, count_records(stream, lifecycle_lost, LIFECYCLE_LOST,
				   r->record.flags == PMUSAMPLE_LIFECYCLE_CENSUS && r->count));
	EXPECT_GE(count_samples(stream, s->tid == sleeper), 4);
	EXPECT_GE(count_samples(stream,
				s->tid == stuck && s->state == PMUSAMPLE_THREAD_UNINTERRUPTIBLE),
		  4);
	EXPECT_GE(count_samples(stream, s->pid == stuck && stack_has(s->ustack, SPAN(sleep_in_epoll)) &&
				s->ustack->section.info == PMUSAMPLE_STACK_FAULT), 4);
}

TEST_HARNESS_MAIN
