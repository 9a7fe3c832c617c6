// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fail each allocation and each copy of each operation in turn. The operation
 * must say so and change nothing, or else do all of its work. What it leaks,
 * the guest's kmemleak scan finds.
 */
#include "lib/harness.h"

#define DEBUGFS "/sys/kernel/debug/"

static struct session *session;
static int fail_nth;

/* Rings and tables take hundreds of pages in a row, so only one page in this many is failed. */
#define PAGE_STRIDE 17

static int stride = 1;

static void choose_faults(bool objects, bool pages)
{
	/* By default only allocations that cannot wait are failed. */
	require(try_write(DEBUGFS "failslab/ignore-gfp-wait", objects ? "N" : "Y") &&
		try_write(DEBUGFS "fail_page_alloc/ignore-gfp-wait", pages ? "N" : "Y") &&
		try_write(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "N") &&
		try_write(DEBUGFS "fail_page_alloc/min-order", "0"), "no fault injection: %m");
	stride = objects ? 1 : PAGE_STRIDE;
}

static void prepare(void)
{
	need("debug-kernel");
	choose_faults(true, true);
	fail_nth = sys(open("/proc/thread-self/fail-nth", O_RDWR));
	/* A page fault of the test itself must not be what fails. */
	sys(mlockall(MCL_CURRENT));
}

static void arm(int nth)
{
	char number[16];

	sys(pwrite(fail_nth, number, snprintf(number, sizeof(number), "%d", nth), 0));
}

/* Return whether the fault was injected. */
static bool disarm(void)
{
	char number[16] = "";
	int error = errno;

	/* This reading is itself a copy that can be the one to fail. */
	bool read = pread(fail_nth, number, sizeof(number) - 1, 0) > 0;

	while (pwrite(fail_nth, "0", 1, 0) < 0)
		;
	errno = error;
	return read && !strcmp(number, "0\n");
}

/* Send a request, and let the nth fault hit it. Return whether one did. */
static bool request_with_fault(int nth, int command, struct attr attrs)
{
	long buffer[REQUEST_SIZE / sizeof(long)];
	struct nlmsghdr *message = request_build(buffer, command, is_dump(command),
						 LIST(session_attr(session), attrs));
	ssize_t sent;
	bool hit;

	arm(nth);
	sent = request_post(message);
	hit = disarm();
	request_collect(sent);
	return hit;
}

static bool same(struct bytes a, struct bytes b)
{
	return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

/* undo() takes back a request that succeeded. */
static void fail_each(const char *name, int command, struct attr attrs, void (*undo)(void))
{
	int nth, failures = 0;
	bool hit = true;

	for (nth = 1; hit; nth += stride) {
		struct bytes before = describe(session);
		size_t sessions = session_count();
		__u64 memory = memory_used();
		int error;

		hit = request_with_fault(nth, command, attrs);
		error = reply.error;
		require(!error || hit, "%s failed by itself: %s", name, reply.text);
		require(!error || error == ENOMEM || error == ENOBUFS || error == EFAULT,
			"%s reports fault %d as error %d: %s", name, nth, error, reply.text);
		failures += !!error;
		/* ENOBUFS is netlink's own: the work was done, and the acknowledgement lost. */
		if (!error || (error == ENOBUFS && !same(before, describe(session)))) {
			if (undo)
				undo();
			continue;
		}
		require(same(before, describe(session)), "%s changed the session at fault %d", name, nth);
		require_equal(session_count(), sessions);
		await(memory_used() <= memory);
	}
	note("%s: %d faults, %d reported", name, (nth - 1) / stride - 1, failures);
	require(failures, "no fault reached %s", name);
}

#define FAIL_EACH(command, undo, ...) \
	fail_each(#command, PMUSAMPLE_CMD_##command, LIST(__VA_ARGS__), undo)

static void reset(void)
{
	ask(session, RESET);
}

static void delete_trigger(void)
{
	ask(session, TRIGGER_DEL, U32(TRIGGER, 1));
}

CASE(configuration)
{
	const char *cgroup = make_cgroup("faults");

	prepare();
	session = session_named(OWN);
	FAIL_EACH(ACTION_SET, reset, U32(ACTION, 1), U32(PID, getpid()), U32(PID, getppid()));
	FAIL_EACH(ACTION_SET, reset, U32(ACTION, 1), STRING(CGROUP, cgroup));
	set_action(session, 1, STACKS, STRING(CGROUP, cgroup));
	FAIL_EACH(TRIGGER_ADD, delete_trigger, TRIGGER(ticks(), MS, 1), STRING(CPUS, "0"));
	FAIL_EACH(TRIGGER_ADD, delete_trigger, TRIGGER(PAGE_FAULTS, 1, 1));
	FAIL_EACH(TRIGGER_ADD, delete_trigger, TRIGGER(TIMER, MS, 1));
	add_trigger(session, TIMER, MS, 1);
	start(session, EVENT(CPU_CLOCK));
	FAIL_EACH(SESSION_GET, NULL);
	FAIL_EACH(ACTION_GET, NULL);
	FAIL_EACH(TRIGGER_GET, NULL);
	FAIL_EACH(BOOKS_GET, NULL);
	FAIL_EACH(COUNTER_GET, NULL);
	session = NULL;
	FAIL_EACH(INFO_GET, NULL);
}

static void configure_everything(void)
{
	session = session_named(OWN);
	set_action(session, 1, SAMPLER(THREAD) | SAMPLER(THREAD_COUNTERS), U32(PID, getpid()));
	set_action(session, 2, STACKS, U32(PID, getpid()));
	add_trigger(session, ticks(), 10 * MS, 1);
	add_trigger(session, TIMER, 10 * MS, 1);
	add_trigger(session, WALL, 10 * MS, 2);
	add_trigger(session, WAIT, MS, 2);
	add_trigger(session, MARKS, 0, 2);
}

/* A run that started in spite of a fault must be whole, or say what it lacks. */
static void use_and_finish(void)
{
	struct pmusample_books marks;

	/* On a slow machine the other triggers have filled the ring by now. */
	do {
		stream_free(peek(session));
		attempt(session, MARK, U64(VALUE, 0));
		marks = books_of(session, 5);
	} while (marks.fired && marks.lost[PMUSAMPLE_LOST_FULL] == marks.fired);
	require(count_samples(finish(session), s->trigger == 5), "the run does not sample");
	session_close(session);
}

CASE(starting)
{
	prepare();
	configure_everything();
	for (int pages = 0; pages <= 1; pages++) {
		choose_faults(!pages, pages);
		FAIL_EACH(START, use_and_finish, U32(RING_SIZE, 32 * KIB), EVENT(CPU_CLOCK));
	}
}

static void restart(void)
{
	start(session, U32(START_FLAGS, PMUSAMPLE_START_DISCARD), EVENT(CPU_CLOCK));
}

CASE(stopping)
{
	prepare();
	configure_everything();
	restart();
	FAIL_EACH(STOP, restart);
}

static void fail_each_read(__u32 flags, bool netlink)
{
	bool hit = true;
	int nth;

	for (nth = 1; hit; nth += stride) {
		start(session, U32(START_FLAGS, flags | PMUSAMPLE_START_DISCARD), U32(RING_SIZE, 32 * KIB));
		mark(session, 0);
		stop(session);
		if (netlink) {
			struct session *named = session;
			const struct nlattr *data;

			session = NULL;
			hit = request_with_fault(nth, PMUSAMPLE_CMD_READ, U64(TOKEN, named->token));
			session = named;
			data = reply.count ? reply.messages->attrs[PMUSAMPLE_A_DATA] : NULL;
			if (data)
				bytes_append(&session->bytes, mnl_attr_get_payload(data),
					     mnl_attr_get_payload_len(data));
		} else {
			static char buffer[4096];
			ssize_t got;

			arm(nth);
			got = read(session->fd, buffer, sizeof(buffer));
			hit = disarm();
			require(got > 0 || errno == ENOMEM || errno == EFAULT, "read: %m");
			bytes_append(&session->bytes, buffer, got > 0 ? got : 0);
		}
		/* Whatever the first read did, the rest follows on. */
		require_equal(finish(session)->sample_count, 1);
		session_close(session);
	}
	note("read with flags %u%s: %d faults", flags, netlink ? " by netlink" : "", (nth - 1) / stride - 1);
	require(nth > 3, "no fault reached the read");
}

CASE(reading)
{
	prepare();
	session = session_named(OWN);
	set_action(session, 1, STACKS, U32(PID, getpid()));
	add_trigger(session, MARKS, 0, 1);
	fail_each_read(0, false);
	fail_each_read(0, true);
	for (int pages = 0; pages <= 1; pages++) {
		choose_faults(!pages, pages);
		fail_each_read(PMUSAMPLE_START_FLIGHT, false);
	}
}

CASE(offering)
{
	struct pmusample_offer offer;
	bool hit = true;
	int failures = 0;

	prepare();
	choose_faults(true, false);
	session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	start(session);
	for (int nth = 1; hit; nth++) {
		int offers, fd = -1;

		arm(nth);
		offers = ioctl(session->fd, PMUSAMPLE_IOC_OFFERS);
		if (offers >= 0 && read(offers, &offer, sizeof(offer)) > 0)
			fd = ioctl(offers, PMUSAMPLE_IOC_OPEN_OFFERED, &offer.serial);
		hit = disarm();
		require(fd >= 0 || hit, "it failed by itself: %m");
		failures += fd < 0;
		close(fd);
		close(offers);
	}
	EXPECT_GE(failures, 4);
}

CASE(opening)
{
	bool hit = true;
	int failures = 0;

	prepare();
	for (int nth = 1; hit; nth++) {
		int fd, result;

		arm(nth);
		fd = open(PMUSAMPLE_DEVICE, O_RDONLY);
		result = fd < 0 ? fd : ioctl(fd, PMUSAMPLE_IOC_PRIVATE);
		hit = disarm();
		require(!result || (hit && (errno == ENOMEM || errno == EFAULT)), "fault %d: %m", nth);
		ASSERT_EQ(self->fixture.sessions + !result, session_count());
		failures += !!result;
		close(fd);
	}
	EXPECT_GE(failures, 2);
}

TEST_HARNESS_MAIN
