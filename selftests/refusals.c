// SPDX-License-Identifier: GPL-2.0-only
/* Bad requests: each is refused with its cause, and leaves the session as it was. */
#include "lib/harness.h"

#define NO_SUCH_PID 0x3fffffff
#define MULTIPLEX U32(START_FLAGS, PMUSAMPLE_START_MULTIPLEX)

static struct session *configured(void)
{
	return session_of(TIMER, MS, SAMPLER(THREAD), U64(TAG, 7));
}

static struct event encoded(__u32 type, __u64 config)
{
	return (struct event){ .name = "odd", .type = type, .config = config };
}

CASE(sessions)
{
	refuse(session_named(OWN), "session", START);
	refuse(session_named(OWN), "session", SESSION_GET);
	refuse(session_named(OWN), "session", BOOKS_GET);
	refuse(session_named(OWN), "session", TRIGGER_ADD, TRIGGER(TIMER, MS, 1));
	refuse(session_named(OWN), "sampler", ACTION_SET, U32(ACTION, 1), U64(SAMPLERS, 1));
	refuse(session_named(OWN " b"), "name", ACTION_SET, U32(ACTION, 1));
	refuse(session_named(OWN "\033"), "name", ACTION_SET, U32(ACTION, 1));
	refuse(session_named(""), "name", ACTION_SET, U32(ACTION, 1));
	refuse(session_named(OWN "901234567890123456789012"), "", ACTION_SET, U32(ACTION, 1));
	refuse(NULL, "token", START, U64(TOKEN, 12345));
	refuse(NULL, "token", READ, U64(TOKEN, 0));
	refuse(NULL, "token", READ);
	refuse(session_private(), "token", STOP, STRING(SESSION, PMUSAMPLE_DEFAULT_SESSION));
}

CASE(attributes)
{
	struct session *session = configured();
	__u64 zero = 0;

	refuse(session, "unknown attribute", START, BYTES(PMUSAMPLE_A_MAX + 1, &zero, 4));
	refuse(session, "attribute", START, U64(PERIOD, MS));
	refuse(session, "attribute", ACTION_GET, BYTES(PMUSAMPLE_A_MAX + 1, &zero, 4));
	refuse(session, "", ACTION_SET, BYTES(PMUSAMPLE_A_ACTION, &zero, 2));
	refuse(session, "", ACTION_SET, U32(ACTION, 1), U32(TAG, 1));
	refuse(session, "unknown attribute", TRIGGER_ADD, U32(ACTION, 1), U64(PERIOD, MS),
	       NEST(EVENT, STRING(EVENT_NAME, "x"), BYTES(PMUSAMPLE_A_EVENT_MAX + 1, &zero, 4)));
	refuse(session, "twice", ACTION_SET, U32(ACTION, 1), U64(TAG, 1), U64(TAG, 2));
	refuse(session, "twice", TRIGGER_ADD, TRIGGER(TIMER, MS, 1), EVENT(TIMER));
	refuse(session, "twice", TRIGGER_ADD, U32(ACTION, 1), U32(KIND, PMUSAMPLE_KIND_MARK),
	       NEST(EVENT, STRING(EVENT_NAME, "x"), STRING(EVENT_NAME, "y")));
	EXPECT_EQ(EINVAL, request(PMUSAMPLE_CMD_SESSION_GET, true, session_attr(session)));
	refuse(session, "", READ, U32(SIZE, 0));
	refuse(session, "", READ, U32(SIZE, PMUSAMPLE_MAX_READ + 1));
	EXPECT_EQ(EOPNOTSUPP, request(PMUSAMPLE_CMD_STATE_NTF, false, NOTHING));
	EXPECT_EQ(EOPNOTSUPP, request(200, false, NOTHING));
}

CASE(actions)
{
	struct session *session = configured();
	struct attr one = U32(ACTION, 1);

	refuse(session, "action", ACTION_SET);
	refuse(session, "action", ACTION_SET, U32(ACTION, 0));
	refuse(session, "action", ACTION_SET, U32(ACTION, PMUSAMPLE_MAX_ACTIONS + 1));
	refuse(session, "sampler", ACTION_SET, one, U64(SAMPLERS, 2ULL << LAST_SAMPLER));
	refuse(session, "sampler", ACTION_SET, one, U64(SAMPLERS, 1ULL << 63));
	refuse(session, "", ACTION_SET, one, U32(ACTION_FLAGS, 8));
	refuse(session, "depth", ACTION_SET, one, U32(KSTACK_DEPTH, 0));
	refuse(session, "depth", ACTION_SET, one, U32(USTACK_DEPTH, PMUSAMPLE_MAX_DEPTH + 1));
	refuse(session, "stack", ACTION_SET, one, U32(STACKCOPY_SIZE, PMUSAMPLE_MAX_STACKCOPY + 1));
	refuse(session, "stack", ACTION_SET, one, U32(STACKCOPY_SIZE, ~0U));
	refuse(session, "branch", ACTION_SET, one, U64(SAMPLERS, SAMPLER(BRANCHES)),
	       U32(BRANCH_FILTER, 1U << 31));
	refuse(session, "signal", ACTION_SET, one, U32(SIGNAL, 65));
	refuse(session, "trigger", ACTION_DEL, one);
	refuse(session, "action", ACTION_DEL, U32(ACTION, 2));
}

CASE(filters)
{
	struct session *session = configured();
	struct attr one = U32(ACTION, 1);

	refuse(session, "process", ACTION_SET, one, U32(PID, getpid()), U32(PID, NO_SUCH_PID));
	refuse(session, "process", ACTION_SET, one, U32(PID, 0));
	refuse(session, "thread", ACTION_SET, one, U32(TID, NO_SUCH_PID));
	refuse(session, "cgroup", ACTION_SET, one, STRING(CGROUP, "/no/such/group"));
	refuse(session, "cgroup", ACTION_SET, one, STRING(CGROUP, "/cgroup.procs"));
	refuse(session, "filter", ACTION_SET, one, U32(PID, getpid()), U32(TID, gettid()));
	refuse(session, "filter", ACTION_SET, one, U32(PID, getpid()), STRING(CGROUP, "/"));
	refuse(session, "exec", ACTION_SET, one, U32(ACTION_FLAGS, PMUSAMPLE_ACTION_FROM_EXEC));
}

CASE(periods)
{
	const struct {
		struct event event;
		__u64 least;
	} floors[] = {
		{ CPU_CLOCK, PMUSAMPLE_MIN_CLOCK_PERIOD },
		{ SOFTWARE("task-clock", TASK_CLOCK), PMUSAMPLE_MIN_CLOCK_PERIOD },
		{ TIMER, PMUSAMPLE_MIN_CLOCK_PERIOD },
		{ WALL, PMUSAMPLE_MIN_WALL_PERIOD },
		{ WAIT, PMUSAMPLE_MIN_WAIT_PERIOD },
		{ ticks(), has("pmu") ? PMUSAMPLE_MIN_CYCLES_PERIOD : PMUSAMPLE_MIN_CLOCK_PERIOD },
	};
	struct session *session = configured();

	for (size_t i = 0; i < ARRAY_SIZE(floors); i++) {
		struct event event = floors[i].event;

		refuse(session, "period", TRIGGER_ADD, TRIGGER(event, 1, 1));
		refuse(session, "period", TRIGGER_ADD, TRIGGER(event, floors[i].least - 1, 1));
		refuse(session, "period", TRIGGER_ADD, TRIGGER(event, PMUSAMPLE_MAX_PERIOD + 1, 1));
		refuse(session, "period", TRIGGER_ADD, TRIGGER(event, 0, 1));
		add_trigger(session, event, floors[i].least, 1);
		add_trigger(session, event, PMUSAMPLE_MAX_PERIOD, 1);
	}
	refuse(session, "period", TRIGGER_ADD, TRIGGER(PAGE_FAULTS, 0, 1), U64(PERIOD, 0));
	refuse(session, "period", TRIGGER_ADD, TRIGGER(MARKS, MS, 1));
	refuse(session, "frequency", TRIGGER_ADD, TRIGGER(TIMER, MS, 1), U64(FREQUENCY, 100));
	refuse(session, "timer", TRIGGER_ADD, TRIGGER(TIMER, 0, 1), U64(FREQUENCY, 0));
	refuse(session, "frequency", TRIGGER_ADD, TRIGGER(ticks(), 0, 1),
	       U64(FREQUENCY, PMUSAMPLE_MAX_FREQUENCY + 1));
	refuse(session, "", TRIGGER_ADD, TRIGGER(WALL, 0, 1), U64(FREQUENCY, 1001));
	refuse(session, "", TRIGGER_ADD, TRIGGER(WAIT, 0, 1), U64(FREQUENCY, 100));
}

CASE(triggers)
{
	struct session *session = configured();
	__u32 neither = PMUSAMPLE_EVENT_EXCLUDE_USER | PMUSAMPLE_EVENT_EXCLUDE_KERNEL;

	refuse(session, "action", TRIGGER_ADD, TRIGGER(TIMER, MS, 2));
	refuse(session, "event", TRIGGER_ADD, U32(ACTION, 1), U64(PERIOD, MS));
	refuse(session, "", TRIGGER_ADD, U32(ACTION, 1), U32(KIND, PMUSAMPLE_KIND_MARK + 1),
	       EVENT(TIMER), U64(PERIOD, MS));
	refuse(session, "encoding", TRIGGER_ADD, U32(ACTION, 1), EVENT(TIMER), U64(PERIOD, MS));
	refuse(session, "encoding", TRIGGER_ADD, U32(ACTION, 1), U32(KIND, PMUSAMPLE_KIND_TIMER),
	       EVENT(CPU_CLOCK), U64(PERIOD, MS));
	refuse(session, "odd", TRIGGER_ADD, TRIGGER(encoded(PERF_TYPE_SOFTWARE, 999), MS, 1));
	refuse(session, "odd", TRIGGER_ADD, TRIGGER(encoded(PERF_TYPE_HARDWARE, 999), MS, 1));
	refuse(session, "odd", TRIGGER_ADD, TRIGGER(encoded(PERF_TYPE_TRACEPOINT, 0xfff0), 1, 1));
	refuse(session, "odd", TRIGGER_ADD, TRIGGER(encoded(PERF_TYPE_BREAKPOINT, 0), MS, 1));
	refuse(session, "odd", TRIGGER_ADD, TRIGGER(encoded(0x7fff0000, 0), MS, 1));
	refuse(session, "", TRIGGER_ADD, TRIGGER(with_flags(CPU_CLOCK, 8), MS, 1));
	refuse(session, "kernel", TRIGGER_ADD, TRIGGER(with_flags(CPU_CLOCK, neither), MS, 1));
	refuse(session, "jitter", TRIGGER_ADD, TRIGGER(with_flags(CPU_CLOCK, PMUSAMPLE_EVENT_JITTER), MS, 1));
	refuse(session, "cpu", TRIGGER_ADD, TRIGGER(TIMER, MS, 1), STRING(CPUS, "99999"));
	refuse(session, "cpu", TRIGGER_ADD, TRIGGER(TIMER, MS, 1), STRING(CPUS, "one"));
	refuse(session, "cpu", TRIGGER_ADD, TRIGGER(TIMER, MS, 1), STRING(CPUS, ""));
	refuse(session, "trigger", TRIGGER_DEL, U32(TRIGGER, 2));
	refuse(session, "trigger", TRIGGER_DEL, U32(TRIGGER, PMUSAMPLE_MAX_TRIGGERS + 1));
}

/* Their configuration holds addresses in the caller, which the kernel would follow. */
CASE(probe_pmus)
{
	static const char *const pmus[] = { "kprobe", "uprobe", "breakpoint" };
	struct session *session = configured();
	int tried = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++) {
		const char *path = text("/sys/bus/event_source/devices/%s/type", pmus[i]);

		if (access(path, R_OK))
			continue;
		refuse(session, "odd", TRIGGER_ADD, U32(ACTION, 1), U64(PERIOD, MS),
		       NEST(EVENT, STRING(EVENT_NAME, "odd"),
			    NEST(EVENT_ENCODING, U32(ENCODING_TYPE, number_after(read_file("%s", path), "")),
				 U64(ENCODING_CONFIG, 0), U64(ENCODING_CONFIG1, (unsigned long)"vfs_read"))));
		tried++;
	}
	EXPECT_GT(tried, 0);
}

static void refuse_pair(struct event event, __u64 period, __u64 sampler, const char *name)
{
	struct session *session = session_of(event, period, 0);

	/* Whichever of the two comes second is refused. */
	refuse(session, name, ACTION_SET, U32(ACTION, 1), U64(SAMPLERS, sampler));
	set_action(session, 2, sampler);
	refuse(session, name, TRIGGER_ADD, TRIGGER(event, period, 2));
	session_close(session);
}

CASE(pairs_that_cannot_work)
{
	refuse_pair(WALL, MS, SAMPLER(COUNTERS), "counters");
	refuse_pair(WALL, MS, SAMPLER(THREAD_COUNTERS), "thread-counters");
	refuse_pair(WALL, MS, SAMPLER(REGS), "regs");
	refuse_pair(WALL, MS, SAMPLER(BRANCHES), "branches");
	refuse_pair(WAIT, MS, SAMPLER(REGS), "regs");
	refuse_pair(WAIT, MS, SAMPLER(BRANCHES), "branches");
	refuse_pair(MARKS, 0, SAMPLER(BRANCHES), "branches");
	refuse_pair(TIMER, MS, SAMPLER(BRANCHES), "branches");
	refuse_pair(CPU_CLOCK, MS, SAMPLER(BRANCHES), "branch");
}

CASE(what_the_pmu_lacks)
{
	struct event absent = encoded(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_ITLB |
				      PERF_COUNT_HW_CACHE_OP_WRITE << 8);
	struct session *session = configured();

	if (!has("pmu")) {
		refuse(session, "cycles: this machine has no PMU", TRIGGER_ADD, TRIGGER(CYCLES, MS, 1));
		refuse(session, "cycles: this machine has no PMU", START, EVENT(CYCLES));
		return;
	}
	refuse(session, "has no such event", TRIGGER_ADD, TRIGGER(absent, MS, 1));
	refuse(session, "has no such event", START, EVENT(absent));
	set_action(session, 2, SAMPLER(BRANCHES));
	if (has("branches"))
		add_trigger(session, CYCLES, MS, 2);
	else
		refuse(session, "has no branch stack", TRIGGER_ADD, TRIGGER(CYCLES, MS, 2));
	if (!has("powerpc"))
		return;

	refuse(session, "EBB", TRIGGER_ADD, TRIGGER(RAW(1ULL << 63 | 0x1001e), MS, 1));
	refuse(session, "EBB", START, EVENT(RAW(1ULL << 63 | 0x1001e)));
	set_action(session, 3, SAMPLER(BRANCHES), U32(BRANCH_FILTER, PERF_SAMPLE_BRANCH_ANY_RETURN));
	refuse(session, "does not support this filter", TRIGGER_ADD, TRIGGER(CYCLES, MS, 3));
}

/* Its driver gives a bare EINVAL to whatever samples or excludes a mode. */
CASE(a_pmu_that_is_not_a_cores)
{
	struct session *session = configured();
	struct event tsc;

	need("x86");
	tsc = encoded(number_after(read_file("/sys/bus/event_source/devices/msr/type"), ""), 0);
	refuse(session, "not a core PMU", TRIGGER_ADD, TRIGGER(tsc, MS, 1));
	refuse(session, "not a core PMU", START, EVENT(tsc));
}

/* On a hybrid CPU an event has several encodings, and a generic one may name its PMU. */
CASE(the_least_period_of_cycles_holds_for_each_encoding)
{
	struct session *session = configured();

	refuse(session, "at least 10000", TRIGGER_ADD, U32(ACTION, 1), U64(PERIOD, 9999),
	       NEST(EVENT, STRING(EVENT_NAME, "cycles"),
		    NEST(EVENT_ENCODING, U32(ENCODING_TYPE, PERF_TYPE_RAW), U64(ENCODING_CONFIG, 1),
			 STRING(ENCODING_CPUS, "0")),
		    NEST(EVENT_ENCODING, U32(ENCODING_TYPE, PERF_TYPE_HARDWARE),
			 U64(ENCODING_CONFIG, 10ULL << 32 | PERF_COUNT_HW_CPU_CYCLES))));
}

CASE(more_events_than_counters)
{
	struct attr counters[PMUSAMPLE_MAX_COUNTERS];
	struct event cycles = CYCLES;
	struct session *session;

	need("pmu");
	session = configured();
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counters[i] = (struct attr){ ATTR_EVENT, PMUSAMPLE_A_EVENT, 0, &cycles };
	refuse(session, "cycles", START, ARRAY(counters, ARRAY_SIZE(counters)));
	for (int i = 1; i < PMUSAMPLE_MAX_TRIGGERS; i++)
		add_trigger(session, CYCLES, MS, 1);
	refuse(session, "cycles: no free counter", START);
	refuse(session, "cycles: no free counter", START, MULTIPLEX);
	EXPECT_EQ(self->fixture.memory, memory_used());
}

CASE(starts)
{
	struct session *session = session_private();

	refuse(session, "trigger", START);
	set_action(session, 1, 0);
	add_trigger(session, TIMER, MS, 1);
	refuse(session, "ring", START, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE - 1));
	refuse(session, "ring", START, U32(RING_SIZE, PMUSAMPLE_MAX_RING_SIZE + 1));
	refuse(session, "", START, U32(START_FLAGS, 32));
	refuse(session, "prepared", START, U32(START_FLAGS, PMUSAMPLE_START_LAUNCH));
	refuse(session, "no options", START, U32(START_FLAGS, PMUSAMPLE_START_LAUNCH), U32(RING_SIZE, MIB));
	refuse(session, "odd", START, EVENT(encoded(PERF_TYPE_SOFTWARE, 999)));
	refuse(session, "action", START, EVENT(CPU_CLOCK), U32(ACTION, 9));
	refuse(session, "running", MARK, U64(VALUE, 1));
	refuse(session, "", THAW);

	set_action(session, 1, SAMPLER(COUNTERS));
	refuse(session, "counters", START);
	refuse(session, "multiplexed", START, EVENT(CPU_CLOCK), MULTIPLEX);
	set_action(session, 1, SAMPLER(THREAD_COUNTERS));
	refuse(session, "multiplexed", START, EVENT(CPU_CLOCK), MULTIPLEX);
	set_action(session, 1, 0, U32(ACTION_FLAGS, PMUSAMPLE_ACTION_FREEZE));
	refuse(session, "flight", START);
	set_action(session, 1, SAMPLER(STACKCOPY), U32(STACKCOPY_SIZE, PMUSAMPLE_MAX_STACKCOPY));
	refuse(session, "ring", START, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
}

CASE(changes_to_a_running_session)
{
	struct session *session = configured();

	set_action(session, 2, 0);
	start(session);
	refuse(session, "running", ACTION_SET, U32(ACTION, 1));
	refuse(session, "running", ACTION_SET, U32(ACTION, 3));
	refuse(session, "running", ACTION_DEL, U32(ACTION, 2));
	refuse(session, "running", TRIGGER_ADD, TRIGGER(TIMER, MS, 1));
	refuse(session, "running", TRIGGER_DEL, U32(TRIGGER, 1));
	refuse(session, "running", START, U32(START_FLAGS, PMUSAMPLE_START_DISCARD));
	refuse(session, "flight", THAW);
	await_samples(session, 1, 5);
	EXPECT_GE(finish(session)->sample_count, 5);
}

CASE(budgets)
{
	EXPECT_FALSE(try_write(BUDGET, "0"));
	EXPECT_FALSE(try_write(BUDGET, "101"));
	EXPECT_EQ(100, get(ask(NULL, INFO_GET), BUDGET));
}

TEST_HARNESS_MAIN
