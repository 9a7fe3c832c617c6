// SPDX-License-Identifier: GPL-2.0-only
/* Rates, exactly: each needs a clock that counts instructions, and one CPU. */
#include "lib/harness.h"

#define SAMPLES	2000

static struct stream *record_spinning(struct session *session, __u64 duration)
{
	start(session, U32(RING_SIZE, 4 * MIB));
	burn(duration);
	return finish(session);
}

/* The firings between the first and the last, against the periods that fit there. */
static void require_rate(const struct stream *stream, int trigger, __u64 period)
{
	const struct sample *first = NULL, *last = NULL;
	size_t count = 0;
	double expected;

	for_each_sample(s, stream) {
		if (s->trigger != trigger)
			continue;
		first = first ?: s;
		last = s;
		count++;
	}
	require(count >= SAMPLES, "trigger %d has only %zu samples", trigger, count);
	expected = (double)(last->time - first->time) / period + 1;
	note("trigger %d: %zu samples, %.1f expected", trigger, count, expected);
	require_between(count, expected * 0.99, expected * 1.01);
}

CASE(samples_are_the_total_divided_by_the_period)
{
	const __u64 period = 100000;
	struct pmusample_books books;
	struct stream *stream;
	__u64 interrupts;

	need("icount");
	have_the_cpu_alone();
	interrupts = has("pmu") ? pmi_count(0) : 0;
	stream = record_spinning(session_of(ticks(), period, SAMPLER(THREAD) | SAMPLER(KSTACK)),
				 SAMPLES * period * 11 / 10);
	books = stream_books(stream, 1);
	note("%zu samples, %llu events", stream->sample_count, books.events);

	ASSERT_TRUE(books.flags & PMUSAMPLE_BOOKS_HAS_EVENTS);
	EXPECT_GE(stream->sample_count, SAMPLES);
	require_between(stream->sample_count, books.events / period - 1, books.events / period + 1);
	EXPECT_EQ(stream->sample_count, count_samples(stream, s->period == period));
	if (has("pmu"))
		require_between(pmi_count(0) - interrupts, books.fired, books.fired + 1);
}

CASE(a_frequency_is_reached_and_weights_add_up)
{
	struct session *session = session_private();
	struct stream *stream;
	__u64 weight = 0, end;

	need("icount");
	set_action(session, 1, 0);
	add_trigger(session, ticks(), 0, 1, U64(FREQUENCY, 10000));
	start(session);
	burn(400 * MS);
	end = now();
	stream = finish(session);

	/* perf finds the period by trial, so the start of the run does not count. */
	require_between(count_samples(stream, s->time > end - 200 * MS && s->time <= end), 1900, 2100);
	for_each_sample(s, stream)
		weight += s->period;
	require_between(weight, stream_books(stream, 1).events * 0.98,
			stream_books(stream, 1).events * 1.02);
}

CASE(timers_keep_their_rates)
{
	struct session *session = session_of(TIMER, 70 * US, 0);
	struct stream *stream;

	need("icount");
	add_trigger(session, TIMER, 0, 1, U64(FREQUENCY, 10000));
	add_trigger(session, with_flags(TIMER, PMUSAMPLE_EVENT_JITTER), 110 * US, 1);
	stream = record_spinning(session, 230 * MS);
	require_rate(stream, 1, 70 * US);
	require_rate(stream, 2, 100 * US);
	require_rate(stream, 3, 110 * US);
	require_between(count_samples(stream, s->trigger == 2) * 100 * US, 230 * MS,
			stream->summary->record.time - stream->header->record.time + 100 * US);
}

static inline __attribute__((always_inline)) void spin_until(__u64 time)
{
	while (now() < time)
		spin(300);
}

SPANNED(first_tenth)(__u64 end)
{
	spin_until(end);
}

SPANNED(other_tenths)(__u64 end)
{
	spin_until(end);
}

/* A loop and a timer of the same period. Without jitter the timer sees only one phase. */
CASE(jitter_breaks_lockstep)
{
	const __u64 period = 200 * US;
	struct session *session = session_of(with_flags(TIMER, PMUSAMPLE_EVENT_JITTER), period,
					     SAMPLER(USTACK), U32(TID, gettid()));
	__u64 round, in_first = 0, total;
	struct stream *stream;
	double shares[3];

	need("icount");
	add_trigger(session, TIMER, period, 1);
	start(session, U32(RING_SIZE, 4 * MIB));
	total = round = now();
	for (int i = 0; i < SAMPLES * 11 / 10; i++, round += period) {
		in_first -= now();
		first_tenth(round + period / 10);
		in_first += now();
		other_tenths(round + period);
	}
	total = now() - total;
	stream = finish(session);

	for (int id = 1; id <= 2; id++)
		shares[id] = 100.0 * count_samples(stream, s->trigger == id &&
						   stack_has(s->ustack, SPAN(first_tenth))) /
			     count_samples(stream, s->trigger == id);
	shares[0] = 100.0 * in_first / total;
	note("measured %.1f%%, with jitter %.1f%%, without %.1f%%", shares[0], shares[1], shares[2]);
	EXPECT_GE(count_samples(stream, s->trigger == 1), SAMPLES);
	require_between(shares[0], 9, 11);
	require_between(shares[1], shares[0] - 3, shares[0] + 3);
	EXPECT_TRUE(shares[2] < shares[0] - 3 || shares[2] > shares[0] + 3);
}

TEST_HARNESS_MAIN
