// SPDX-License-Identifier: GPL-2.0-only
/* Who may do what. Each test changes the credentials of its own process only. */
#include "lib/harness.h"

#include "lib/lsm.h"

/* The real group of the processes that the test's security module confines. */
#define CONFINED 54321

static struct session *victim;

static void require_refused(int error, const char *cause)
{
	for (int command = PMUSAMPLE_CMD_INFO_GET; command <= PMUSAMPLE_CMD_THAW; command++) {
		for (int dump = 0; dump < 2; dump++) {
			bool exists = dump == is_dump(command) || command == PMUSAMPLE_CMD_SESSION_GET;

			request(command, dump, NOTHING);
			require(reply.error == (exists ? error : EOPNOTSUPP) && !reply.count,
				"command %d, dump %d, gives error %d", command, dump, reply.error);
			if (exists && (!dump || has("dump-reasons")))
				require(strstr(reply.text, cause), "\"%s\" names no cause", reply.text);
		}
	}
	/* What exists and what does not must look the same. */
	require_equal(attempt(victim, SESSION_GET), error);
	require_equal(attempt(victim, READ), error);
	require_equal(attempt(victim, RESET), error);
	require_equal(attempt(session_named(OWN), SESSION_GET), error);
}

static void require_nothing_works(void)
{
	/* This socket was opened with privilege. */
	require_refused(EPERM, "CAP_PERFMON");
	netlink_reopen();
	require_refused(EPERM, "CAP_PERFMON");
	require(open(PMUSAMPLE_DEVICE, O_RDONLY) < 0 && (errno == EPERM || errno == EACCES),
		"the device opens");
	require(!group_join() && errno == EPERM, "the group can be joined");
}

static void run_beside_victim(work_fn *function)
{
	victim = session_of(TIMER, MS, STACKS);
	start(victim);
	reap(spawn(function, NULL));
	await_more_samples(victim, 1, 3);
	require_equal(finish(victim)->header->record.flags, 0);
}

static void as_root_without_them(void *unused)
{
	netlink_reopen();
	keep_only(~(1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN) & ((1ULL << CAP_PERFMON) - 1));
	require_nothing_works();
}

CASE(every_other_capability_is_not_enough)
{
	run_beside_victim(as_root_without_them);
}

static void as_nobody(void *unused)
{
	netlink_reopen();
	sys(setresuid(65534, 65534, 65534));
	require_nothing_works();
}

CASE(an_ordinary_user)
{
	run_beside_victim(as_nobody);
}

static void as_root_of_a_namespace(void *unused)
{
	netlink_reopen();
	sys(unshare(CLONE_NEWUSER));
	require(try_write("/proc/self/uid_map", "0 0 1"), "uid_map: %m");
	require_nothing_works();
}

CASE(the_root_of_a_user_namespace)
{
	run_beside_victim(as_root_of_a_namespace);
}

static void listen_in_own_network(void *unused)
{
	struct mnl_socket *group;

	sys(unshare(CLONE_NEWUSER | CLONE_NEWNET));
	netlink_reopen();
	require_refused(EPERM, "CAP_PERFMON");
	/* It owns this network, so the kernel lets it join. It must hear nothing. */
	group = group_join();
	raise(SIGSTOP);
	require(!group || !group_receive(group), "a notice reached a user namespace");
}

CASE(the_owner_of_a_network_namespace_hears_nothing)
{
	pid_t listener;
	int status;

	victim = session_of(TIMER, MS, 0);
	listener = spawn(listen_in_own_network, NULL);
	sys(waitpid(listener, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
	start(victim);
	stop(victim);
	resume(listener);
	reap(listener);
}

static void record_with(void *capability)
{
	struct event switches = tracepoint("sched", "sched_switch");
	struct session *session;
	struct stream *stream;

	keep_only(1ULL << (long)capability);
	netlink_reopen();
	session = session_of(ticks(), MS, samplers_for(TIMER));
	add_trigger(session, switches, 1, 1);
	start(session, U32(RING_SIZE, 4 * MIB), EVENT(ticks()));
	burn_for_samples(session, 1, 5);
	await_samples(session, 2, 1);
	stream = finish(session);
	require(count_samples(stream, s->kstack->section.count), "no kernel stack");
}

CASE(either_capability_is_enough)
{
	struct stat device;

	sys(stat(PMUSAMPLE_DEVICE, &device));
	EXPECT_EQ(S_IFCHR | 0660, device.st_mode);
	EXPECT_EQ(0, device.st_uid);
	reap(spawn(record_with, (void *)CAP_PERFMON));
	reap(spawn(record_with, (void *)CAP_SYS_ADMIN));
}

static void as_confined_root(void *unused)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE };

	netlink_reopen();
	sys(setgid(CONFINED));
	require_errno(perf_open(attr, 0, -1), EACCES);
	attr.exclude_kernel = 1;
	sys(perf_open(attr, 0, -1));

	/* The function was exported when it stopped being inline. Before, a module cannot ask. */
	if (!kernel_address("perf_allow_kernel")) {
		record_with((void *)CAP_PERFMON);
		return;
	}
	require_refused(EACCES, "security module");
	require_errno(open(PMUSAMPLE_DEVICE, O_RDONLY), EACCES);
}

CASE(a_security_module_that_forbids_kernel_profiling)
{
	int policy = forbid_kernel_profiling(CONFINED);

	run_beside_victim(as_confined_root);
	close(policy);
}

static void read_after_dropping_privilege(void *unused)
{
	struct session *session;

	netlink_reopen();
	session = session_of(TIMER, MS, STACKS);
	start(session);
	await_samples(session, 1, 3);
	stop(session);
	keep_only(0);
	require(collect(session)->sample_count >= 3, "samples are missing");
}

/* perf_allow_kernel() also applies perf_event_paranoid, which must not reach an open device. */
CASE(an_open_device_needs_no_privilege)
{
	set("/proc/sys/kernel/perf_event_paranoid", 2);
	reap(spawn(read_after_dropping_privilege, NULL));
}

TEST_HARNESS_MAIN
