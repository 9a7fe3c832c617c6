// SPDX-License-Identifier: GPL-2.0-only
/* 32-bit programs on x86-64, as the target and as the reader. */
#include "lib/harness.h"

static int output[2];

static void run_helper(void *session)
{
	sys(dup2(output[1], STDOUT_FILENO));
	execl(workload("helper32"), "helper32", session ? "read" : "spin", session, NULL);
	die("exec: %m");
}

static pid_t spawn_helper(char *session)
{
	pid_t pid;

	if (access(workload("helper32"), X_OK))
		skip_for("compat32");
	sys(pipe(output));
	pid = spawn(run_helper, session);
	close(output[1]);
	return pid;
}

CASE(as_the_target)
{
	pid_t pid = spawn_helper(NULL);
	struct session *session;
	struct stream *stream;
	__u64 returns[3];

	ASSERT_EQ(sizeof(returns), read(output[0], returns, sizeof(returns)));
	await(stat_field(pid, 14) > 1);
	session = session_of(ticks(), MS, STACKS | SAMPLER(REGS) | SAMPLER(STACKCOPY), U32(PID, pid));
	set_action(session, 2, STACKS | SAMPLER(STACKCOPY), U32(PID, pid));
	add_trigger(session, WALL, 2 * MS, 2);
	start(session, U32(RING_SIZE, 4 * MIB));
	await_matching(session, 10, s->regs && s->mode == PMUSAMPLE_MODE_USER);
	/* A stopped thread is walked from outside. */
	sys(kill(pid, SIGSTOP));
	sys(waitpid(pid, NULL, WUNTRACED));
	await_matching(session, 3, s->state == PMUSAMPLE_THREAD_STOPPED);
	stream = finish(session);

	for_each_sample(s, stream) {
		/* An NMI in the kernel's entry code, or in a context switch, has no user stack to walk. */
		if (s->flags & PMUSAMPLE_SAMPLE_NMI && s->mode == PMUSAMPLE_MODE_KERNEL &&
		    s->ustack->section.count <= 1)
			continue;
		ASSERT_GT(s->ustack->section.count, 3);
		ASSERT_EQ(0, memcmp(returns, s->ustack->frames + 1, sizeof(returns)));
		ASSERT_EQ(PMUSAMPLE_REGS_32BIT, s->stackcopy->section.info);
		ASSERT_EQ(0x11223344, s->stackcopy->values[PMUSAMPLE_X86_SI]);
		if (!s->regs || s->mode != PMUSAMPLE_MODE_USER)
			continue;
		ASSERT_EQ(PMUSAMPLE_REGS_32BIT, s->regs->section.info);
		ASSERT_EQ(0x11223344, s->regs->values[PMUSAMPLE_X86_SI]);
		ASSERT_STREQ(workload("helper32"), map_path(s->map));
	}
}

CASE(as_the_reader)
{
	struct session *session = session_named(OWN);
	struct stream *stream;
	pid_t pid;

	set_action(session, 1, SAMPLER(THREAD));
	add_trigger(session, MARKS, 0, 1);
	start(session);
	pid = spawn_helper(OWN);
	session->fd = output[0];
	stream = collect(session);
	reap(pid);
	EXPECT_EQ(0x0102030405060708, find_record(stream, mark, MARK, r->pid == pid)->value);
	EXPECT_STREQ("helper32", last_sample(stream)->thread->comm);
}

TEST_HARNESS_MAIN
