// SPDX-License-Identifier: GPL-2.0-only
/* The scaling of multiplexed counts. */
#include <errno.h>

#include "control/estimate.h"
#include "tap.h"
#include "util/util.h"

/* Counter 0 on a CPU. Its times are the CPU's, and then those of the filter's tasks. */
#define COUNT(on, events, cpu_enabled, cpu_running, task_enabled, task_running)			\
	{ .cpu = (on), .matched = (events), .enabled = (cpu_enabled), .running = (cpu_running),	\
	  .matched_enabled = (task_enabled), .matched_running = (task_running) }
#define WHOLE(on, events, enabled, running) COUNT(on, events, enabled, running, enabled, running)
#define TOTAL(filtered, counts) estimate_count(0, filtered, NULL, 0, counts, ARRAY_SIZE(counts))

static void a_full_count_is_exact(void)
{
	struct count counts[] = { WHOLE(0, (1ULL << 60) + 1, 7, 7), { .counter = 1, .matched = 5 } };
	struct estimate sum = TOTAL(false, counts);

	CHECK(sum.known && sum.value == (1ULL << 60) + 1 && sum.share == 1);
}

static void each_cpu_is_scaled_by_its_own_share(void)
{
	struct count counts[] = { WHOLE(0, 1000, 100, 25), WHOLE(1, 10, 100, 100) };
	struct estimate sum = TOTAL(false, counts);

	CHECK(sum.known && sum.value == 4010 && sum.counted == 1010 && sum.share == 0.625);
}

static void tasks_are_scaled_by_their_own_time(void)
{
	struct count counts[] = { COUNT(0, 300, 100, 50, 38, 10), COUNT(1, 0, 100, 50, 2, 0) };
	struct estimate sum = TOTAL(true, counts);

	CHECK(sum.known && sum.value == 1200 && sum.share == 0.25);
	CHECK(sum.enabled == 200 && sum.running == 100);
}

static void an_event_that_never_ran_is_unknown_and_not_zero(void)
{
	struct count missed[] = { COUNT(0, 0, 100, 50, 10, 0) }, asleep[] = { COUNT(0, 0, 100, 50, 0, 0) };
	struct count one_cpu[] = { WHOLE(0, 9, 100, 50), WHOLE(1, 0, 100, 0) };
	struct count failed[] = { { .cpu = 3, .error = EBUSY } };

	CHECK(!TOTAL(true, missed).known && TOTAL(true, missed).share == 0);
	CHECK(TOTAL(true, asleep).known && !TOTAL(true, asleep).value);
	CHECK(!TOTAL(false, one_cpu).known);
	CHECK(!TOTAL(false, failed).known && TOTAL(false, failed).cpu == 3);
}

static void an_interval_is_scaled_by_its_own_times_as_cpus_come(void)
{
	struct count before[] = { WHOLE(1, 1000, 100, 100) };
	struct count now[] = { WHOLE(0, 7, 10, 10), WHOLE(1, 1100, 200, 110) };
	struct estimate sum = estimate_count(0, false, before, 1, now, 2);

	CHECK(sum.known && sum.value == 1007 && sum.counted == 107);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_full_count_is_exact),
		TEST(each_cpu_is_scaled_by_its_own_share),
		TEST(tasks_are_scaled_by_their_own_time),
		TEST(an_event_that_never_ran_is_unknown_and_not_zero),
		TEST(an_interval_is_scaled_by_its_own_times_as_cpus_come),
	};

	return tap_run(tests, ARRAY_SIZE(tests));
}
