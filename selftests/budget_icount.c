// SPDX-License-Identifier: GPL-2.0-only
/* The budget: what sampling takes from a job, and how sessions share it. */
#include "lib/harness.h"

#define WHOLE_STACK U32(STACKCOPY_SIZE, PMUSAMPLE_MAX_STACKCOPY)

/* One copy: inlined twice, its loop can compile to different lengths. */
INTACT static __u64 time_job(unsigned long turns)
{
	__u64 begin = now();

	spin(turns);
	return now() - begin;
}

static void start_flight(struct session *session)
{
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT | PMUSAMPLE_START_DISCARD));
}

static struct session *greedy_session(void)
{
	return session_of(TIMER, PMUSAMPLE_MIN_CLOCK_PERIOD, STACKS | SAMPLER(STACKCOPY), WHOLE_STACK);
}

static bool was_held_back(struct session *session)
{
	struct pmusample_books books = books_of(session, 1);

	return books.lost[PMUSAMPLE_LOST_BUDGET] || books.throttle_episodes;
}

/* The budget is for the samples. What is left is the cost of the interrupts that are turned away. */
static void bound_the_cost(void *unused)
{
	struct session *session = greedy_session();
	__u64 alone = time_job(30000000), sampled[2];

	for (int i = 0; i < 2; i++) {
		set(BUDGET, i ? 5 : 100);
		start_flight(session);
		sampled[i] = time_job(30000000);
		stop(session);
		require(i ? was_held_back(session) : !books_of(session, 1).lost[PMUSAMPLE_LOST_BUDGET],
			"the books do not match a budget of %d%%", i ? 5 : 100);
	}
	note("the job takes %.3f of its time with no budget, and %.3f with 5%%",
	     (double)sampled[0] / alone, (double)sampled[1] / alone);
	require_between(sampled[0], alone * 1.2, 1e18);
	require_between(sampled[1], alone, alone * 1.15);
}

CASE(the_budget_bounds_the_cost)
{
	need("icount");
	have_the_cpu_alone();
	on_deep_stack(bound_the_cost);
}

/* A wall pass is charged for 32 threads at a time, which on x86 here takes over 2 ms. */
CASE(long_work_is_charged_in_full)
{
	struct session *session = session_of(WALL, MS, STACKS | SAMPLER(STACKCOPY), WHOLE_STACK,
					     U32(PID, getpid()));
	__u64 alone, sampled;

	need("icount");
	sys(mlockall(MCL_CURRENT));
	for (int i = 0; i < 63; i++) {
		pid_t tid = spawn_thread(on_deep_stack, sleep_forever);

		await(thread_state(tid) == 'S');
	}
	alone = time_job(100000000);
	set(BUDGET, 10);
	start_flight(session);
	/* Spend the credit first. */
	nap(100 * MS);
	sampled = time_job(100000000);
	note("with a budget of 10%%, the passes take %.1f%%", 100 - 100.0 * alone / sampled);
	require_between(100 - 100.0 * alone / sampled, 7, 12);
}

static void share_the_budget(void *unused)
{
	struct session *greedy = greedy_session(), *modest = session_of(TIMER, 2 * MS, STACKS);

	set(BUDGET, 5);
	start_flight(greedy);
	start(modest);
	burn(200 * MS);
	stop(greedy);
	require(was_held_back(greedy), "the greedy session kept within the budget");
	require(!was_held_back(modest), "the modest session lost samples");
	require_between(finish(modest)->sample_count, 99, 1e6);
}

CASE(a_session_within_its_share_loses_nothing)
{
	need("icount");
	have_the_cpu_alone();
	on_deep_stack(share_the_budget);
}

TEST_HARNESS_MAIN
