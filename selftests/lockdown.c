// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lockdown hides from the module's users what it hides from perf's. It lasts
 * until a reboot, so only a guest is put into it, and this program runs last.
 */
#include "lib/harness.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

static bool is_locked_down(void)
{
	return !access(LOCKDOWN, R_OK) && strstr(read_file(LOCKDOWN), "[confidentiality]");
}

CASE(registers_are_refused_as_perf_refuses_them)
{
	struct session *earlier = NULL, *session;

	if (!is_locked_down()) {
		need("lockdown");
		earlier = session_of(CPU_CLOCK, MS, SAMPLER(REGS));
		ASSERT_TRUE(try_write(LOCKDOWN, "confidentiality"));
	}
	require_errno(perf_open((struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .sample_period = MS,
		.sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = 1 }, 0, -1), EPERM);

	if (earlier)
		refuse(earlier, "lockdown", START);
	session = session_of(CPU_CLOCK, MS, STACKS | SAMPLER(STACKCOPY), U32(TID, gettid()));
	refuse(session, "lockdown", ACTION_SET, U32(ACTION, 1), U64(SAMPLERS, SAMPLER(REGS)));
	start(session);
	burn_for_samples(session, 1, 5);
	EXPECT_GE(finish(session)->sample_count, 5);
}

CASE(fields_are_refused_and_a_call_has_no_arguments)
{
	struct session *session = session_of(MARKS, 0, SAMPLER(SYSCALL), U32(TID, gettid()));
	const struct pmusample_syscall_section *call;

	if (!is_locked_down()) {
		need("lockdown");
		ASSERT_TRUE(try_write(LOCKDOWN, "confidentiality"));
	}
	refuse(session, "lockdown", ACTION_SET, U32(ACTION, 1), U64(SAMPLERS, SAMPLER(FIELDS)));
	start(session);
	mark(session, 0);
	call = finish(session)->samples[0].syscall;
	EXPECT_EQ(PMUSAMPLE_SYSCALL_HAS_NUMBER, call->section.valid);
	EXPECT_EQ(SYS_ioctl, call->number);
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		EXPECT_EQ(0, call->args[i]);
}

TEST_HARNESS_MAIN
