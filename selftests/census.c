// SPDX-License-Identifier: GPL-2.0-only
/* How long the census keeps what has ended. These tests wait out its grace period. */
#include "lib/harness.h"

static struct session *session;

/* The first process of a PID namespace cannot finish its exit until the @other is reaped. */
static pid_t spawn_stuck_in_exit(pid_t *other)
{
	pid_t first;

	rename_self("stuck");
	sys(unshare(CLONE_NEWPID));
	first = spawn(sleep_forever, NULL);
	*other = spawn(sleep_forever, NULL);
	sys(kill(first, SIGKILL));
	await(thread_state(*other) == 'Z');
	return first;
}

static void require_stuck_samples(const struct stream *stream, pid_t stuck)
{
	require(count_samples(stream, s->tid == stuck && !strcmp(s->name->comm, "stuck")),
		"thread %d has no sample", stuck);
}

CASE(a_thread_stuck_in_its_exit_keeps_its_name)
{
	pid_t stuck, other;

	session = session_of(WALL, 50 * MS, 0, U32(PID, getpid()));
	start(session);
	stuck = spawn_stuck_in_exit(&other);
	/* The census tidies up when a record of a thread passes through it. */
	for (int i = 0; i < 30; i++) {
		nap(100 * MS);
		rename_self("awake");
		stream_free(peek(session));
	}
	sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
	collect(session);
	await_matching(session, 1, s->tid == stuck);
	require_stuck_samples(finish(session), stuck);
}

/* So many renames fill a lane. When it is half full, its oldest eighth goes to the census. */
#define LANE (PMUSAMPLE_DEFAULT_RING_SIZE / sizeof(struct pmusample_thread_record))

static void start_flight(void)
{
	pin(0);
	session = session_named(OWN);
	set_action(session, 1, 0, U32(PID, getpid()));
	add_trigger(session, WALL, 50 * MS, 1);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
}

/* A flight recorder's census lags: here it learns of the exit when the thread has long gone. */
CASE(an_ended_thread_is_kept_as_long_as_its_samples_and_no_longer)
{
	pid_t stuck, other;

	start_flight();
	stuck = spawn_stuck_in_exit(&other);
	nap(1500 * MS);
	flood_with_renames(LANE / 4);
	await_more_samples(session, 1, 10);
	kill_and_reap(other);
	kill_and_reap(stuck);

	flood_with_renames(LANE / 4);
	await(!count_records(dump(session), thread, FORK, r->tid == stuck));
	require_stuck_samples(dump(session), stuck);
	await((flood_with_renames(LANE / 4), !count_records(dump(session), thread, THREAD, r->tid == stuck)));
}

CASE(ended_processes_do_not_fill_a_census_that_lags)
{
	const size_t page = getpagesize(), maps = 1000;
	char *area = map_pages(maps * page, PROT_NONE);
	int fd = sys(memfd_create(text("%0240d", 0), 0));
	struct stream *stream;

	/* Each child inherits some 350 KiB of records. */
	for (size_t i = 0; i < maps; i++)
		sys((long)mmap(area + i * page, page, PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0));
	start_flight();
	for (int i = 0; i < 40; i++)
		reap(spawn(do_nothing, NULL));
	nap(1500 * MS);
	flood_with_renames(LANE / 2);

	await(!count_records(stream = dump(session), thread, EXIT, true));
	EXPECT_LT(count_records(stream, thread, THREAD, r->record.flags & PMUSAMPLE_THREAD_IS_EXITED), 20);
}

TEST_HARNESS_MAIN
