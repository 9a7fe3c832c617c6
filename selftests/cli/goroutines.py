#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Stacks where Go's runtime takes signals, forges calls and changes stacks."""

from clitest import equal, has, main, needs, pmusample, test, wait_for, workload
from naming import names, record_steps, samples

PROGRAM = workload("signalled")


def returns_from_signals(scene):
    # POWER's trampoline has moved the stack pointer by then, so the stack is called cut.
    needs("arm64" if has("arm64") else "x86")
    pmusample("record", "-e", "syscalls:sys_enter_rt_sigreturn", PROGRAM, scene)
    return samples()


@test
def the_signal_handler_is_crossed():
    found = [sample for sample in returns_from_signals("signal")
             if "main.interrupted" in names(sample)]
    assert found and all(sample["ustack_end"] == "end" and all(names(sample))
                         for sample in found), samples()


@test
def a_preempted_goroutine_has_its_own_frames():
    def preempted():
        for sample in returns_from_signals("preempt"):
            if names(sample)[1:2] == ["runtime.asyncPreempt"]:
                equal(sample["ustack_end"], "end")
                seen.add(tuple(name for name in names(sample) if name.startswith("main.")))
        return any(stack[:1] == ("main.inner",) for stack in seen)

    # All of inner is its first instruction, so the address before it is another function's.
    seen, chain = set(), ("main.inner", "main.outer", "main.spin")
    wait_for(preempted)
    equal(seen - {chain, chain[1:], chain[2:], ("main.main",), ()}, set())


@test
def so_has_one_that_faults_in_a_functions_first_instruction():
    pmusample("record", "-e", "syscalls:sys_enter_getppid", PROGRAM, "fault")
    sample, = samples()
    equal((sample["ustack_end"], *names(sample)[names(sample).index("runtime.sigpanic") + 1:]),
          ("end", "main.load", "main.fault", "main.main", "runtime.main", "runtime.goexit"))


@test
def the_entry_is_a_root():
    pmusample("record", "-e", "page-faults", "-c", 1, PROGRAM, "nothing")
    equal({(sample["ustack_end"], sample["ustack"][-1] == frame) for sample in samples()
           for frame in sample["ustack"] or [] if (frame["sym"] or "").startswith("_rt0_")},
          {("end", True)})


@test
def a_change_of_stacks_is_crossed_at_every_instruction():
    needs("x86")
    found = [(sample["ustack_end"], *names(sample)[names(sample).index("time.now"):])
             for sample in record_steps(PROGRAM, "clock") if "time.now" in names(sample)]
    assert len(found) >= 50, found
    equal(set(found),
          {("end", "time.now", "main.readClock", "main.main", "runtime.main", "runtime.goexit")})


main()
