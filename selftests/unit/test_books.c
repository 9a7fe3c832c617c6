// SPDX-License-Identifier: GPL-2.0-only
/* Which books get a warning, and so fail --strict. */
#include "cmd/books.h"
#include "tap.h"
#include "util/util.h"

#define MS	1000000ULL

static bool warns(struct event event, uint64_t throttled_time)
{
	struct trigger trigger = { .id = 1, .event = event };
	struct session_books run = { .triggers = &trigger, .trigger_count = 1 };

	run.totals.triggers[1] = (struct pmusample_books){
		.trigger = 1, .throttle_episodes = 1, .throttle_duration = throttled_time,
	};
	return books_warn(&run, &run.totals);
}

static void throttling_of_under_five_periods_gets_no_warning(void)
{
	struct event cycles = { .frequency = 1000 };
	struct event timer = { .period = 10 * MS, .unit = PMUSAMPLE_UNIT_NANOSECONDS };

	CHECK(!warns(cycles, 4 * MS) && warns(cycles, 6 * MS));
	CHECK(!warns(timer, 40 * MS) && warns(timer, 50 * MS));
}

static void a_period_in_events_has_no_known_length(void)
{
	CHECK(warns((struct event){ .period = 10 * MS }, 1));
}

int main(void)
{
	static const struct test tests[] = {
		TEST(throttling_of_under_five_periods_gets_no_warning),
		TEST(a_period_in_events_has_no_known_length),
	};

	return tap_run(tests, ARRAY_SIZE(tests));
}
