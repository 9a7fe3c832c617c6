#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Stacks are whole on the output of other languages' compilers, and of other linkers."""

from collections import Counter

from clitest import PROGRAMS, equal, inside, main, pmusample, test, wait_for, workload, write
from naming import names, record_steps, samples


def record(program, *command, **options):
    pmusample("record", "-e", "cpu-clock", "-c", "4ms", "--", *command, status=None, **options)
    return [sample for sample in samples() if sample["ustack"] and sample["comm"] == program]


def check_whole(found):
    """A few may fall in the C runtime's own start, which no table describes."""
    cut = Counter((sample["ustack_end"], *names(sample)[:3]) for sample in found
                  if sample["ustack_end"] != "end")
    assert len(found) >= 30 and sum(cut.values()) <= 1 + len(found) / 50, (len(found), cut)


def write_words():
    write("words", "".join(f"{number:x} apple {number}\n" for number in range(100_000)))


@test
def stripped_go():
    write_words()
    # As the command it has its table at once. Before that, a walk cannot leave Go's signal stack.
    found = record("fzf", f"{PROGRAMS}/usr/bin/fzf", "-f", "a1e9", stdin=open("words"))
    # Where this Go changes stacks with no frame, the walk goes on by a guess, and says so.
    switches = {"runtime.systemstack", "runtime.asmcgocall", "gogo"}
    check_whole([sample for sample in found if not switches & set(names(sample))])
    assert any("main.main" in names(sample) for sample in found)


@test
def gos_signal_handler_is_crossed():
    pmusample("record", "-e", "syscalls:sys_enter_rt_sigreturn", workload("signalled"), "signal")
    found = [sample for sample in samples() if "main.interrupted" in names(sample)]
    assert found and all(sample["ustack_end"] == "end" and all(names(sample))
                         for sample in found), samples()


@test
def a_preempted_goroutine_has_its_own_frames():
    def preempted():
        pmusample("record", "-e", "syscalls:sys_enter_rt_sigreturn", workload("signalled"),
                  "preempt")
        for sample in samples():
            if names(sample)[1:2] == ["runtime.asyncPreempt"]:
                equal(sample["ustack_end"], "end")
                seen.add(tuple(name for name in names(sample) if name.startswith("main.")))
        return any(stack[:1] == ("main.inner",) for stack in seen)

    # All of inner is its first instruction, so the address before it is another function's.
    seen, chain = set(), ("main.inner", "main.outer", "main.spin")
    wait_for(preempted)
    equal(seen - {chain, chain[1:], chain[2:], ("main.main",), ()}, set())


@test
def gos_change_of_stacks_is_crossed_at_every_instruction():
    found = [(sample["ustack_end"], *names(sample)[names(sample).index("time.now"):])
             for sample in record_steps(workload("signalled"), "clock")
             if "time.now" in names(sample)]
    assert len(found) >= 50, found
    equal(set(found),
          {("end", "time.now", "main.readClock", "main.main", "runtime.main", "runtime.goexit")})


@test
def stripped_rust():
    write_words()
    check_whole(record("rg", f"{PROGRAMS}/usr/bin/rg", "-r", "$1", r"(\w+)7 \w+", "words"))


@test
def stripped_static_c():
    check_whole(record("stubs-static", workload("stubs-static")))


@test
def openssls_assembly():
    found = record("openssl", *inside(PROGRAMS, "openssl", "speed", "-elapsed", "-seconds", 1,
                                      "-bytes", 8192, "sha256", "ghash", "rsa2048"))
    check_whole(found)


@test
def the_stubs_of_every_linker():
    def in_stubs(linker):
        found = record(f"stubs-{linker}", workload(f"stubs-{linker}"))
        check_whole(found)
        return [names(sample) for sample in found if "caller" in names(sample) and
                sample["file"].endswith(linker) and sample["sym"] != "caller"]

    for linker in "bfd", "ibt", "gold", "lld", "mold":
        # A stub is one instruction, so a short run may have no sample there.
        own = wait_for(lambda: in_stubs(linker), f"a sample in a stub of {linker}")
        assert all(stack[1:3] == ["caller", "main"] for stack in own), (linker, own)


main()
