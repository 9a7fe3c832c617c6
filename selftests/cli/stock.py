#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Stacks are whole on the output of other languages' compilers, and of other linkers."""

from collections import Counter

from clitest import PROGRAMS, inside, main, pmusample, test, wait_for, workload, write
from naming import names, samples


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
