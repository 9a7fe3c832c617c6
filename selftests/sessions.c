// SPDX-License-Identifier: GPL-2.0-only
/* The life of sessions, what netlink tells of them, and their limits. */
#include "lib/harness.h"

static __u32 state_of(struct session *session)
{
	return get(ask(session, SESSION_GET), STATE);
}

static __u32 flags_of(struct session *session)
{
	return get(ask(session, SESSION_GET), SESSION_FLAGS);
}

CASE(the_default_session_is_always_there)
{
	const struct message *info = ask(NULL, INFO_GET);

	EXPECT_EQ(samplers_for(TIMER) | SAMPLER(WAKER) | SAMPLER(FIELDS),
		  get(info, SAMPLERS) & ~SAMPLER(BRANCHES));
	EXPECT_EQ(100, get(info, BUDGET));
	EXPECT_STREQ(PMUSAMPLE_DEFAULT_SESSION, get_string(ask(NULL, SESSION_GET), SESSION));
	set_action(NULL, 1, 0);
	add_trigger(NULL, TIMER, MS, 1);
	start(NULL);
	ask(NULL, RESET);
	EXPECT_EQ(PMUSAMPLE_STATE_CONFIGURED, state_of(NULL));
	ask(NULL, ACTION_GET);
	EXPECT_EQ(0, reply.count);
	ask(NULL, TRIGGER_GET);
	EXPECT_EQ(0, reply.count);
}

CASE(states)
{
	struct session *session = session_named(OWN);
	__u64 before, after, fired;

	set_action(session, 1, 0);
	add_trigger(session, TIMER, MS, 1);
	EXPECT_EQ(PMUSAMPLE_STATE_CONFIGURED, state_of(session));
	stop(session);
	EXPECT_EQ(PMUSAMPLE_STATE_CONFIGURED, state_of(session));

	before = now();
	start(session);
	EXPECT_EQ(PMUSAMPLE_STATE_RUNNING, state_of(session));
	EXPECT_EQ(PMUSAMPLE_DEFAULT_RING_SIZE, get(reply.messages, RING_SIZE));
	require_between(get(reply.messages, START_TIME), before, now());
	await_samples(session, 1, 20);
	stop(session);
	after = now();
	EXPECT_EQ(PMUSAMPLE_STATE_STOPPED, state_of(session));
	require_between(get(reply.messages, DURATION), 5 * MS, after - before);
	EXPECT_EQ(PMUSAMPLE_SESSION_UNREAD, flags_of(session));

	fired = books_of(session, 1).fired;
	refuse(session, "unread", START);
	EXPECT_EQ(fired, books_of(session, 1).fired);
	ask(session, TRIGGER_DEL, U32(TRIGGER, 1));
	add_trigger(session, MARKS, 0, 1);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_DISCARD));
	EXPECT_EQ(0, books_of(session, ALL_TRIGGERS).fired);
	EXPECT_EQ(0, finish(session)->sample_count);
	EXPECT_EQ(0, flags_of(session) & PMUSAMPLE_SESSION_UNREAD);
	start(session);
}

CASE(a_prepared_run_begins_at_its_launch)
{
	struct session *session = session_of(TIMER, MS, 0);
	__u64 before;

	start(session, U32(START_FLAGS, PMUSAMPLE_START_PREPARE));
	usleep(50000);
	EXPECT_EQ(PMUSAMPLE_STATE_CONFIGURED, state_of(session));
	refuse(session, "about to start", START);
	refuse(session, "about to start", TRIGGER_DEL, U32(TRIGGER, 1));
	before = now();
	start(session, U32(START_FLAGS, PMUSAMPLE_START_LAUNCH));
	EXPECT_EQ(PMUSAMPLE_STATE_RUNNING, state_of(session));
	require_between(get(reply.messages, START_TIME), before, now());
	await_samples(session, 1, 5);
	EXPECT_GE(finish(session)->samples[0].time, before);
}

/* Tables that are loaded in between may take all that is left. */
CASE(a_launch_needs_no_more_memory)
{
	struct session *session = session_of(WAIT, MS, STACKS | SAMPLER(WAKER), U32(PID, getpid()),
					     U32(ACTION_FLAGS, PMUSAMPLE_ACTION_TABLES));
	__u64 memory;

	start(session, U32(START_FLAGS, PMUSAMPLE_START_PREPARE));
	memory = memory_used();
	start(session, U32(START_FLAGS, PMUSAMPLE_START_LAUNCH));
	EXPECT_LE(memory_used(), memory + 64 * KIB);
}

CASE(a_stop_drops_a_prepared_run)
{
	struct session *session = session_named(OWN);
	__u64 memory;

	set_action(session, 1, 0);
	add_trigger(session, TIMER, MS, 1);
	memory = memory_used();
	start(session, U32(START_FLAGS, PMUSAMPLE_START_PREPARE));
	EXPECT_GT(memory_used(), memory);
	stop(session);
	EXPECT_EQ(memory, memory_used());
	refuse(session, "prepared", START, U32(START_FLAGS, PMUSAMPLE_START_LAUNCH));
	start(session);
}

CASE(the_configuration_comes_back)
{
	struct session *session = session_private();
	const struct pmusample_trigger_record *trigger;
	const struct pmusample_action_record *action;
	const struct message *message;
	struct stream *stream;

	set_action(session, 32, SAMPLER(TASK), U32(TID, gettid()), U64(TAG, 1));
	set_action(session, 32, STACKS | SAMPLER(STACKCOPY), U64(TAG, ~1ULL), U32(KSTACK_DEPTH, 5),
		   U32(USTACK_DEPTH, 6), U32(STACKCOPY_SIZE, 1001), U32(PID, getpid()),
		   U32(ACTION_FLAGS, PMUSAMPLE_ACTION_FROM_EXEC));
	set_action(session, 3, 0);
	ask(session, ACTION_DEL, U32(ACTION, 3));
	add_trigger(session, with_flags(CPU_CLOCK, PMUSAMPLE_EVENT_EXCLUDE_KERNEL), 3 * MS, 32,
		    STRING(CPUS, "0"), U64(MIN_GAP, 77));

	message = ask(session, ACTION_GET);
	ASSERT_EQ(1, reply.count);
	EXPECT_EQ(32, get(message, ACTION));
	EXPECT_EQ(STACKS | SAMPLER(STACKCOPY), get(message, SAMPLERS));
	EXPECT_EQ(~1ULL, get(message, TAG));
	EXPECT_EQ(5, get(message, KSTACK_DEPTH));
	EXPECT_EQ(6, get(message, USTACK_DEPTH));
	EXPECT_EQ(1008, get(message, STACKCOPY_SIZE));
	EXPECT_EQ(PMUSAMPLE_FILTER_PROCESS, get(message, FILTER));
	EXPECT_EQ(getpid(), get(message, PID));
	EXPECT_EQ(PMUSAMPLE_ACTION_FROM_EXEC, get(message, ACTION_FLAGS));
	EXPECT_FALSE(has_attr(message, TID));

	message = ask(session, TRIGGER_GET);
	ASSERT_EQ(1, reply.count);
	EXPECT_EQ(1, get(message, TRIGGER));
	EXPECT_EQ(32, get(message, ACTION));
	EXPECT_EQ(3 * MS, get(message, PERIOD));
	EXPECT_EQ(77, get(message, MIN_GAP));
	EXPECT_EQ(PMUSAMPLE_UNIT_NANOSECONDS, get(message, UNIT));
	EXPECT_STREQ("0", get_string(message, CPUS));
	EXPECT_EQ(getpid(), get(ask(session, SESSION_GET), OWNER));

	start(session);
	stream = finish(session);
	action = stream->actions[32];
	trigger = stream->triggers[1];
	ASSERT_TRUE(action && trigger);
	EXPECT_EQ(~1ULL, action->tag);
	EXPECT_EQ(1008, action->stackcopy_size);
	EXPECT_EQ(PMUSAMPLE_FILTER_PROCESS, action->filter);
	EXPECT_EQ(PMUSAMPLE_ACTION_FROM_EXEC, action->record.flags);
	EXPECT_STREQ("cpu-clock", trigger->name);
	EXPECT_EQ(3 * MS, trigger->period);
	EXPECT_EQ(0, trigger->frequency);
	EXPECT_EQ(77, trigger->min_gap);
	EXPECT_EQ(PMUSAMPLE_UNIT_NANOSECONDS, trigger->unit);
	EXPECT_EQ(PMUSAMPLE_EVENT_EXCLUDE_KERNEL, trigger->record.flags);
	EXPECT_STREQ("", stream->header->session);
}

CASE(sessions_run_side_by_side)
{
	struct session *sessions[] = { session_named(PMUSAMPLE_DEFAULT_SESSION),
				       session_named(OWN "_1.b-C"), session_private() };
	const __u64 samplers[] = { SAMPLER(THREAD), SAMPLER(TASK), STACKS };

	spawn(spin_forever, NULL);
	for (int i = 0; i < 3; i++) {
		set_action(sessions[i], 1, samplers[i]);
		add_trigger(sessions[i], i ? CPU_CLOCK : ticks(), (i + 1) * MS, 1);
		start(sessions[i]);
	}
	for (int i = 0; i < 3; i++) {
		struct stream *stream;

		await_samples(sessions[i], 1, 10);
		stream = finish(sessions[i]);
		EXPECT_EQ(samplers[i], stream->actions[1]->samplers);
		/* A clock's sample that is late weighs several periods. */
		EXPECT_EQ(0, count_samples(stream, s->period % ((i + 1) * MS)));
		EXPECT_GT(count_samples(stream, s->period == (i + 1) * MS), 0);
	}
}

static void record_forever(void *token)
{
	struct session *session = session_of(ticks(), MS, STACKS);

	drain(session);
	start(session);
	*(volatile __u64 *)token = session->token;
	spin_forever(NULL);
}

CASE(a_private_session_dies_with_its_owner)
{
	volatile __u64 *token = shared(sizeof(*token));
	pid_t owner = spawn(record_forever, (void *)token);

	await(*token);
	EXPECT_EQ(self->fixture.sessions + 1, session_count());
	EXPECT_GT(memory_used(), self->fixture.memory + PMUSAMPLE_DEFAULT_RING_SIZE);
	kill_and_reap(owner);
	EXPECT_EQ(self->fixture.sessions, session_count());
	EXPECT_NE(0, attempt(NULL, SESSION_GET, U64(TOKEN, *token)));
	await(memory_used() == self->fixture.memory);
}

/* A dying process has lost its root by the time that its files are closed. */
static void map_and_die(void *unused)
{
	int fd = sys(open("/proc/self/exe", O_RDONLY));

	start(session_of(TIMER, MS, 0));
	require(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED, "mmap: %m");
	raise(SIGKILL);
}

CASE(an_owner_dies_with_a_new_map_in_its_ring)
{
	int status;

	sys(waitpid(spawn(map_and_die, NULL), &status, 0));
	EXPECT_EQ(SIGKILL, WTERMSIG(status));
	EXPECT_EQ(self->fixture.sessions, session_count());
}

CASE(a_device_is_pointed_before_it_is_read)
{
	struct pmusample_attach attach = { OWN };
	struct session *session = session_of(MARKS, 0, 0);
	int fd = sys(open(PMUSAMPLE_DEVICE, O_RDONLY));

	require_errno(ioctl(fd, PMUSAMPLE_IOC_ATTACH, &attach), ENOENT);
	require_errno(ioctl(fd, PMUSAMPLE_IOC_ATTACH, NULL), EFAULT);
	require_errno(ioctl(fd, PMUSAMPLE_IOC_TOKEN, NULL), EFAULT);
	require_errno(ioctl(fd, _IO(PMUSAMPLE_IOC_TYPE, 99)), ENOTTY);
	require_errno(ioctl(fd, PMUSAMPLE_IOC_MARK, &(struct pmusample_mark){}), ESRCH);
	require_errno(lseek(fd, 0, SEEK_SET), ESPIPE);

	set_action(session_named(OWN), 1, 0);
	start(session);
	ASSERT_EQ(1, read_some(session, 1));
	require_errno(ioctl(session->fd, PMUSAMPLE_IOC_ATTACH, &attach), EBUSY);
	require_errno(ioctl(session->fd, PMUSAMPLE_IOC_PRIVATE), EBUSY);
	require_errno(ioctl(session->fd, PMUSAMPLE_IOC_MARK, &(struct pmusample_mark){ .flags = 2 }),
		      EINVAL);
	require_errno(ioctl(session->fd, PMUSAMPLE_IOC_MARK, &(struct pmusample_mark){ .padding = 1 }),
		      EINVAL);
	memset(attach.name, 'x', sizeof(attach.name));
	require_errno(ioctl(fd, PMUSAMPLE_IOC_ATTACH, &attach), EINVAL);
	EXPECT_EQ(0, finish(session)->sample_count);
}

CASE(the_limit_on_sessions)
{
	struct session *last = NULL;
	int fd = sys(open(PMUSAMPLE_DEVICE, O_RDONLY));

	for (size_t i = session_count(); i < PMUSAMPLE_MAX_SESSIONS; i++) {
		last = i % 2 ? session_private() : session_named(text(OWN "%zu", i));
		set_action(last, 1, 0);
	}
	EXPECT_EQ(PMUSAMPLE_MAX_SESSIONS, session_count());
	require_errno(ioctl(fd, PMUSAMPLE_IOC_PRIVATE), ENOSPC);
	refuse(session_named(OWN), "sessions", ACTION_SET, U32(ACTION, 1));
	session_close(last);
	sys(ioctl(fd, PMUSAMPLE_IOC_PRIVATE));
}

CASE(a_session_at_its_limits)
{
	struct attr tids[PMUSAMPLE_MAX_FILTER_IDS + 1], counters[PMUSAMPLE_MAX_COUNTERS + 1];
	struct session *session = session_private();
	struct event counter = PAGE_FAULTS;
	struct stream *stream;

	for (size_t i = 0; i < ARRAY_SIZE(tids); i++)
		tids[i] = U32(TID, i ? spawn_thread(sleep_forever, NULL) : gettid());
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counters[i] = (struct attr){ ATTR_EVENT, PMUSAMPLE_A_EVENT, 0, &counter };
	for (int id = 1; id <= PMUSAMPLE_MAX_ACTIONS; id++)
		set_action(session, id, SAMPLER(COUNTERS), ARRAY(tids, PMUSAMPLE_MAX_FILTER_IDS));
	for (int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		EXPECT_EQ(id, add_trigger(session, MARKS, 0, 2 * id));

	refuse(session, "64", ACTION_SET, U32(ACTION, 1), ARRAY(tids, ARRAY_SIZE(tids)));
	refuse(session, "16", TRIGGER_ADD, TRIGGER(MARKS, 0, 1));
	refuse(session, "16", START, ARRAY(counters, ARRAY_SIZE(counters)));
	ask(session, ACTION_GET);
	EXPECT_EQ(PMUSAMPLE_MAX_ACTIONS, reply.count);

	start(session, ARRAY(counters, PMUSAMPLE_MAX_COUNTERS));
	mark(session, 0);
	stream = finish(session);
	ASSERT_EQ(PMUSAMPLE_MAX_TRIGGERS, stream->sample_count);
	for (int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++)
		EXPECT_EQ(1, count_samples(stream, s->trigger == id && s->action == 2 * id &&
					   s->counters->section.valid == 0xffff));
}

CASE(the_limit_on_memory)
{
	struct session *session = session_of(MARKS, 0, 0);
	__u64 limit = get(ask(NULL, INFO_GET), MEMORY_LIMIT), used;
	__u64 ram = number_after(read_file("/proc/meminfo"), "MemTotal:") * KIB;
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	require_between(limit, ram / 4 - MIB, ram / 4 + MIB);
	start(session, U32(RING_SIZE, MIB));
	used = memory_used() - self->fixture.memory;
	require_between(used, 3 * MIB * cpus, 4 * MIB * sysconf(_SC_NPROCESSORS_CONF) + 4 * MIB);

	/* Only on a small machine can one request be too large. */
	if (used / MIB * PMUSAMPLE_MAX_RING_SIZE > limit) {
		refuse(session_of(MARKS, 0, 0), "memory", START, U32(RING_SIZE, PMUSAMPLE_MAX_RING_SIZE));
		EXPECT_EQ(self->fixture.memory + used, memory_used());
	}
}

CASE(a_flight_recorder_that_could_not_be_dumped_is_refused)
{
	__u64 room = get(ask(NULL, INFO_GET), MEMORY_LIMIT) - memory_used();
	__u64 lanes = 3 * sysconf(_SC_NPROCESSORS_ONLN), size = MIB;

	while (2 * lanes * size <= room)
		size *= 2;
	/* Only on a small machine can one request be too large. */
	if (size <= PMUSAMPLE_MAX_RING_SIZE)
		refuse(session_of(MARKS, 0, 0), "memory", START, U32(RING_SIZE, size),
		       U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
}

static __u64 kernel_memory_of(const char *cgroup)
{
	return number_after(read_file(CGROUP_ROOT "%s/memory.stat", cgroup), "\nkernel ");
}

static const char *join_memory_cgroup(void)
{
	const char *cgroup = make_cgroup("memory");

	require(try_write(CGROUP_ROOT "/cgroup.subtree_control", "+memory") &&
		try_write(text(CGROUP_ROOT "%s/../cgroup.subtree_control", cgroup), "+memory"),
		"no memory controller: %m");
	join_cgroup(cgroup, getpid());
	return cgroup;
}

/* The cgroup's own count is the independent one. The second CPU's ring comes from a worker. */
CASE(all_of_a_run_is_counted_and_charged_to_its_starter)
{
	const char *cgroup = join_memory_cgroup();
	struct session *session = session_of(WAIT, MS, SAMPLER(THREAD_COUNTERS), U32(PID, getpid()));
	__u64 before = kernel_memory_of(cgroup), used;

	need("hotplug");
	set_online(1, false);
	start(session, U32(RING_SIZE, 2 * MIB), EVENT(PAGE_FAULTS));
	join_cgroup("", getpid());
	set_online(1, true);

	/* Six lanes, two tables of threads, and two bitmaps of ids. */
	used = memory_used() - self->fixture.memory;
	require_between(used, (12 + 3 + 1) * MIB, 1e12);
	await(kernel_memory_of(cgroup) + MIB / 2 >= before + used);
	require_between(kernel_memory_of(cgroup) - before, 0, used + MIB);
}

CASE(the_census_counts_toward_the_limit)
{
	struct session *session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	char *pages = map_pages(4000 * getpagesize(), PROT_READ);
	__u64 used[2];

	for (int round = 0; round < 2; round++) {
		start(session);
		used[round] = memory_used();
		stop(session);
		for (int i = 0; i < 4000 && !round; i += 2)
			sys(mprotect(pages + i * getpagesize(), 1, PROT_READ | PROT_EXEC));
	}
	EXPECT_GE(used[1], used[0] + 2000 * sizeof(struct pmusample_map_record));
}

CASE(a_full_memory_cgroup_refuses_a_start_and_kills_nobody)
{
	struct session *session = session_of(MARKS, 0, 0);
	const char *cgroup = join_memory_cgroup();

	require(try_write(text(CGROUP_ROOT "%s/memory.max", cgroup), "16M"), "memory.max: %m");
	refuse(session, "memory cgroup", START, U32(RING_SIZE, 16 * MIB));
	EXPECT_EQ(self->fixture.memory, memory_used());
	start(session);
}

static void require_notice(struct mnl_socket *group, __u32 state, __u32 frozen)
{
	static const int harmless[] = {
		PMUSAMPLE_A_SESSION, PMUSAMPLE_A_STATE, PMUSAMPLE_A_SESSION_FLAGS,
		PMUSAMPLE_A_RING_SIZE, PMUSAMPLE_A_START_TIME, PMUSAMPLE_A_DURATION,
		PMUSAMPLE_A_LIFECYCLE_LOST, PMUSAMPLE_A_PAD,
	};
	struct message notice;

	await(group_receive(group));
	require_equal(reply.count, 1);
	notice = reply.messages[0];
	require_equal(notice.command, PMUSAMPLE_CMD_STATE_NTF);
	require(!strcmp(get_string(&notice, SESSION), OWN), "a notice of another session");
	require_equal(get(&notice, STATE), state);
	if (state == PMUSAMPLE_STATE_RUNNING)
		require_equal(get(&notice, SESSION_FLAGS) & PMUSAMPLE_SESSION_FROZEN, frozen);
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		notice.attrs[harmless[i]] = NULL;
	for (int type = 0; type <= PMUSAMPLE_A_MAX; type++)
		require(!notice.attrs[type], "a notice has attribute %d", type);
}

CASE(the_group_hears_of_each_change)
{
	struct session *session = session_named(OWN);
	struct mnl_socket *group = group_join();

	ASSERT_TRUE(group);
	set_action(session, 1, STACKS, U32(ACTION_FLAGS, PMUSAMPLE_ACTION_FREEZE));
	add_trigger(session, MARKS, 0, 1);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	require_notice(group, PMUSAMPLE_STATE_RUNNING, 0);
	mark(session, 0);
	require_notice(group, PMUSAMPLE_STATE_RUNNING, PMUSAMPLE_SESSION_FROZEN);
	ask(session, THAW);
	require_notice(group, PMUSAMPLE_STATE_RUNNING, 0);
	/* A listener that thaws at once must hear of the next freeze too. */
	mark(session, 0);
	require_notice(group, PMUSAMPLE_STATE_RUNNING, PMUSAMPLE_SESSION_FROZEN);
	stop(session);
	require_notice(group, PMUSAMPLE_STATE_STOPPED, 0);
	stop(session);
	ask(session, RESET);
	require_notice(group, PMUSAMPLE_STATE_DELETED, 0);
	EXPECT_FALSE(group_receive(group));
}

CASE(the_family_is_in_every_network_namespace)
{
	struct session *session = session_of(TIMER, MS, 0);

	sys(unshare(CLONE_NEWNET));
	netlink_reopen();
	start(session);
	await_samples(session, 1, 5);
	EXPECT_GE(finish(session)->sample_count, 5);
}

TEST_HARNESS_MAIN
