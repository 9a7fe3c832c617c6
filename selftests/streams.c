// SPDX-License-Identifier: GPL-2.0-only
/* The ways to read a stream, and who may read it when. */
#include "lib/harness.h"

#include <elf.h>
#include <poll.h>
#include <sys/utsname.h>

static struct session *named(const char *name, __u64 samplers)
{
	struct session *session = session_named(name);

	set_action(session, 1, samplers);
	add_trigger(session, TIMER, MS, 1);
	return session;
}

static void read_bytes(struct session *session, size_t size)
{
	while (session->bytes.size < size)
		require(sys(read_some(session, size - session->bytes.size)), "an early end of file");
}

/* One READ. Return whether more is to come. */
static bool read_netlink(struct session *session, __u32 size)
{
	const struct message *message;
	const struct nlattr *data;

	session_fd(session);
	message = ask(NULL, READ, U64(TOKEN, session->token), size ? U32(SIZE, size) : NOTHING);
	data = message->attrs[PMUSAMPLE_A_DATA];
	if (data) {
		require(!has_attr(message, END), "both data and the end");
		require_between(mnl_attr_get_payload_len(data), 1, size ?: PMUSAMPLE_MAX_READ);
		bytes_append(&session->bytes, mnl_attr_get_payload(data), mnl_attr_get_payload_len(data));
	}
	return !has_attr(message, END);
}

static int poll_now(struct session *session, int timeout)
{
	struct pollfd device = { .fd = session_fd(session), .events = POLLIN };

	sys(poll(&device, 1, timeout));
	return device.revents;
}

static void set_nonblocking(struct session *session)
{
	sys(fcntl(session_fd(session), F_SETFL, O_NONBLOCK));
}

CASE(the_header_describes_the_machine_and_the_run)
{
	struct session *session = named(OWN, SAMPLER(THREAD));
	const struct pmusample_header_record *header;
	__u64 before[3], after[3];
	struct utsname system;
	const char *boot_id;

	for (int i = 0; i < 2; i++) {
		__u64 *clocks = i ? after : before;

		if (i)
			start(session, U32(RING_SIZE, 100000));
		clocks[0] = now();
		clocks[1] = read_clock(CLOCK_REALTIME);
		clocks[2] = read_clock(CLOCK_BOOTTIME);
	}
	header = finish(session)->header;

	sys(uname(&system));
	EXPECT_STREQ(system.release, header->release);
	EXPECT_STREQ(OWN, header->session);
	EXPECT_EQ(0, header->record.flags);
	EXPECT_EQ(has("x86") ? EM_X86_64 : has("arm64") ? EM_AARCH64 : EM_PPC64, header->machine);
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_CONF), header->cpus);
	EXPECT_EQ(getpagesize(), header->page_size);
	EXPECT_EQ(128 * KIB, header->ring_size);
	require_between(header->record.time, before[0], after[0]);
	require_between(header->realtime, before[1], after[1]);
	require_between(header->boottime, before[2], after[2]);
	boot_id = read_file("/proc/sys/kernel/random/boot_id");
	for (int i = 0; i < sizeof(header->boot_id); i++, boot_id += 2) {
		boot_id += *boot_id == '-';
		EXPECT_EQ(strtol((char[]){ boot_id[0], boot_id[1], 0 }, NULL, 16), header->boot_id[i]);
	}
}

static int save(struct session *session, int file, __u64 offset, __u32 size)
{
	return ioctl(session_fd(session), PMUSAMPLE_IOC_SAVE,
		     &(struct pmusample_save){ offset, file, size });
}

/* The file takes a part of each long run of samples, and read(2) gets the rest. */
CASE(a_save_that_fails_loses_nothing)
{
	struct session *session = named(OWN, STACKS);
	int file = sys(memfd_create("trace", 0)), got, ends[2], kept_errors = 0;
	static char piece[16 * KIB];
	struct rlimit limit;

	start(session);
	await_samples(session, 1, 400);
	stop(session);
	sys(pipe(ends));
	require_errno(save(session, ends[1], 0, KIB), EINVAL);
	require_errno(save(session, file, 0, 0), EINVAL);
	require_errno(save(session, file, -1, KIB), EINVAL);
	require_errno(save(session, sys(open(text("/proc/self/fd/%d", file), O_RDONLY)), 0, KIB), EBADF);
	require_errno(save(session, -1, 0, KIB), EBADF);

	signal(SIGXFSZ, SIG_IGN);
	sys(getrlimit(RLIMIT_FSIZE, &limit));
	sys(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 5001, limit.rlim_max }));
	while ((got = sys(save(session, file, 0, sizeof(piece))))) {
		require_between(got, 1, 5001);
		require_equal(pread(file, piece, got, 0), got);
		bytes_append(&session->bytes, piece, got);
		if (got == 5001) {
			/* This call could succeed, but the last one's error is still owed. */
			if (kept_errors++ == 0)
				require_errno(save(session, file, 0, KIB), EFBIG);
			else
				require(save(session, file, got, KIB) <= 0, "the file grew past its limit");
			if (!sys(read_some(session, 100)))
				break;
		}
	}
	sys(setrlimit(RLIMIT_FSIZE, &limit));
	EXPECT_GT(kept_errors, 0);
	EXPECT_EQ(books_of(session, 1).fired, stream_check(&session->bytes)->sample_count);
}

/* A dump consumes nothing, so a stopped flight recorder has the same bytes for every reader. */
CASE(every_way_of_reading_gives_the_same_bytes)
{
	static const struct {
		bool netlink;
		size_t size;
	} ways[] = { { false, 1 }, { false, 7 }, { false, 4096 }, { true, 0 }, { true, 61 } };
	struct session *session = session_named(OWN);
	struct stream *reference;

	set_action(session, 1, SAMPLER(THREAD) | SAMPLER(TASK) | STACKS, U32(PID, getpid()));
	add_trigger(session, ticks(), MS, 1);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	burn_for_samples(session, 1, 30);
	stop(session);
	reference = dump(session);
	ASSERT_GE(reference->sample_count, 30);

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		while (ways[i].netlink ? read_netlink(session, ways[i].size) :
					 sys(read_some(session, ways[i].size)))
			;
		ASSERT_EQ(reference->bytes.size, session->bytes.size);
		for (size_t at = 0; at < session->bytes.size; at++)
			require(reference->bytes.data[at] == session->bytes.data[at],
				"way %zu differs at byte %zu of %zu", i, at, session->bytes.size);
		session_close(session);
	}
}

CASE(a_live_stream_can_be_read_in_mixed_ways)
{
	struct session *session = session_of(ticks(), MS, SAMPLER(THREAD) | STACKS);
	static const size_t sizes[] = { 1, 7, 4096 };
	struct stream *stream;

	spawn(spin_forever, NULL);
	start(session);
	for (int i = 0; books_of(session, 1).delivered < 200; i++) {
		ASSERT_GT(read_some(session, sizes[i % 3]), 0);
		ASSERT_TRUE(read_netlink(session, sizes[i / 3 % 3]));
	}
	stop(session);
	while (read_netlink(session, 0))
		;
	EXPECT_FALSE(read_netlink(session, 0));
	stream = finish(session);
	EXPECT_GE(stream->sample_count, 200);
}

CASE(poll_and_nonblocking_reads)
{
	struct session *session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	size_t size;

	set_nonblocking(session);
	EXPECT_EQ(0, poll_now(session, 0));
	require_errno(read_some(session, 4096), EAGAIN);
	EXPECT_TRUE(read_netlink(session, 0));
	EXPECT_EQ(0, session->bytes.size);

	start(session);
	ASSERT_EQ(POLLIN, poll_now(session, 60000) & POLLIN);
	while (read_some(session, 4096) > 0)
		;
	ASSERT_EQ(EAGAIN, errno);
	size = session->bytes.size;
	EXPECT_GT(size, sizeof(struct pmusample_header_record));

	/* One small record must wake the reader by itself. */
	mark(session, 1);
	while (session->bytes.size == size) {
		ASSERT_EQ(POLLIN, poll_now(session, 60000) & POLLIN);
		read_some(session, 4096);
	}

	stop(session);
	do {
		ASSERT_NE(0, poll_now(session, 60000) & (POLLIN | POLLHUP));
	} while (sys(read_some(session, 4096)));
	EXPECT_NE(0, poll_now(session, 0));
	EXPECT_EQ(0, read_some(session, 4096));
	EXPECT_EQ(1, finish(session)->sample_count);
}

static void ignore(int signal)
{
}

CASE(a_waiting_read_can_be_interrupted)
{
	struct session *session = session_of(TIMER, MS, 0);
	struct sigaction action = { .sa_handler = ignore };
	struct itimerspec often = { { 0, 20 * MS }, { 0, 20 * MS } };
	timer_t timer;

	sys(sigaction(SIGUSR1, &action, NULL));
	sys(timer_create(CLOCK_MONOTONIC, &(struct sigevent){ .sigev_notify = SIGEV_SIGNAL,
							       .sigev_signo = SIGUSR1 }, &timer));
	sys(timer_settime(timer, 0, &often, NULL));
	require_errno(read_some(session, 4096), EINTR);
	sys(timer_delete(timer));
	start(session);
	await_samples(session, 1, 1);
	EXPECT_GE(finish(session)->sample_count, 1);
}

CASE(a_bad_buffer_loses_nothing)
{
	struct session *session = session_of(TIMER, MS, STACKS);
	size_t page = getpagesize();
	char *edge = (char *)map_pages(2 * page, PROT_READ | PROT_WRITE) + page;
	ssize_t got;

	sys(mprotect(edge, page, PROT_NONE));
	start(session);
	await_samples(session, 1, 20);
	stop(session);
	EXPECT_EQ(0, read(session->fd, edge, 0));
	require_errno(read(session->fd, edge, 100), EFAULT);
	got = read(session->fd, edge - 100, page);
	if (got > 0)
		bytes_append(&session->bytes, edge - 100, got);
	EXPECT_GE(finish(session)->sample_count, 20);
}

CASE(a_late_reader_gets_the_names_of_the_dead)
{
	struct session *session = named(PMUSAMPLE_DEFAULT_SESSION, SAMPLER(THREAD));
	pid_t old = spawn(spin_forever, NULL), young;
	struct stream *stream;
	long before;

	start(session);
	young = spawn(spin_forever, NULL);
	/* To look at the samples would be to read early. */
	before = stat_field(old, 14);
	await(stat_field(old, 14) > before + 20 && stat_field(young, 14) > 20);
	kill_and_reap(old);
	kill_and_reap(young);
	stream = finish(session);
	EXPECT_GT(count_samples(stream, s->pid == old && s->map), 0);
	EXPECT_GT(count_samples(stream, s->pid == young && s->map), 0);
	EXPECT_STREQ(PMUSAMPLE_DEFAULT_SESSION, stream->header->session);
}

CASE(one_reader_at_a_time)
{
	struct session *first = named(OWN, SAMPLER(THREAD)), *second = session_named(OWN);
	struct stream *stream;
	pid_t child;

	start(first);
	child = spawn(spin_forever, NULL);
	await_more_samples(first, 1, 20);
	session_fd(second);
	while (!memmem(first->bytes.data ?: "", first->bytes.size, &child, sizeof(child)) ||
	       books_of(first, 1).delivered < 20)
		ASSERT_GT(read_some(first, 1001), 0);
	EXPECT_TRUE(get(ask(first, SESSION_GET), SESSION_FLAGS) & PMUSAMPLE_SESSION_HAS_READER);
	require_errno(read_some(second, 4096), EBUSY);
	EXPECT_EQ(EBUSY, attempt(NULL, READ, U64(TOKEN, second->token)));

	/* The first leaves in the middle of a record, having taken the child's FORK. */
	session_close(first);
	await_matching(second, 100, s->pid == child && s->map);
	stream = finish(second);
	EXPECT_EQ(PMUSAMPLE_HEADER_CONTINUED, stream->header->record.flags);
	EXPECT_EQ(0, books_of(second, 1).pending);
	require_between(stream->sample_count, 100, books_of(second, 1).delivered - 20);
}

CASE(a_reader_gets_one_run)
{
	struct session *first = named(OWN, 0), *second = session_named(OWN);
	struct stream *streams[2];

	drain(first);
	start(first);
	await_samples(first, 1, 5);
	streams[0] = finish(first);

	/* The last run is drained, so this one waits for the next. */
	set_nonblocking(second);
	require_errno(read_some(second, 4096), EAGAIN);
	sys(fcntl(second->fd, F_SETFL, 0));
	drain(second);
	start(second);
	await_samples(second, 1, 5);
	EXPECT_EQ(0, read_some(first, 4096));
	streams[1] = finish(second);
	EXPECT_GT(streams[1]->header->record.time, streams[0]->summary->record.time);
	EXPECT_EQ(0, streams[1]->header->record.flags);
}

CASE(reset_gives_the_reader_a_summary)
{
	struct session *session = named(OWN, SAMPLER(THREAD));

	start(session);
	await_samples(session, 1, 20);
	read_bytes(session, 10);
	drain(session);
	ask(session, RESET);
	EXPECT_GE(collect(session)->sample_count, 20);
	EXPECT_EQ(ENOENT, attempt(session, SESSION_GET));
}

CASE(rotation_leaves_no_gap)
{
	struct session *session = session_of(TIMER, MS, SAMPLER(THREAD));
	pid_t child = spawn(spin_forever, NULL);
	struct pmusample_books sum = {}, run;
	__u64 end = 0;

	require_errno(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE), EINVAL);
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	for (int i = 0; i < 4; i++) {
		struct pmusample_books books;
		struct stream *stream;

		await_matching(session, 1, s->pid == child);
		/* The ring overflows while nobody reads: loss must be shared out rightly too. */
		run = books_of(session, 1);
		await(books_of(session, 1).fired > run.fired + 300);
		if (i < 3)
			sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
		stream = i < 3 ? collect(session) : finish(session);

		EXPECT_EQ(i ? PMUSAMPLE_HEADER_CONTINUED : 0, stream->header->record.flags);
		EXPECT_EQ(i < 3 ? PMUSAMPLE_SUMMARY_RUNNING : 0, stream->summary->record.flags);
		EXPECT_EQ(end ?: stream->header->record.time, stream->summary->begin);
		end = stream->summary->record.time;
		books = stream_books(stream, 1);
		books_add(&sum, &books);
	}
	run = books_of(session, 1);
	EXPECT_GT(lost_sum(&run), 0);
	EXPECT_EQ(run.fired, sum.fired);
	EXPECT_EQ(run.delivered, sum.delivered);
	EXPECT_EQ(run.throttle_episodes, sum.throttle_episodes);
	EXPECT_EQ(0, read_some(session, 4096));
}

TEST_HARNESS_MAIN
