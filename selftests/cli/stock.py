#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Stacks are whole on the output of other languages' compilers, and of other linkers."""

import os
import subprocess
from collections import Counter

from clitest import PROGRAMS, inside, main, pmusample, spawn, test, wait_for, workload, write
from naming import names, samples


def record(program, *command):
    pmusample("record", "-e", "cpu-clock", "-c", "4ms", "--", *command, status=None)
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
    found = record("fzf", "sh", "-c", f"{PROGRAMS}/usr/bin/fzf -f a1e9 <words >/dev/null")
    # Where the runtime changes stacks, the walk goes on by the frame pointer, and says so.
    switches = {"runtime.systemstack", "runtime.asmcgocall", "runtime.nanotime1"}
    check_whole([sample for sample in found if not switches & set(names(sample))])
    assert any("main.main" in names(sample) for sample in found)


@test
def gos_signal_handler_is_crossed():
    fzf = spawn(f"{PROGRAMS}/usr/bin/fzf", "-f", "a", stdin=subprocess.PIPE)
    wait_for(lambda: len(os.listdir(f"/proc/{fzf.pid}/task")) > 2)
    pmusample("record", "-e", "syscalls:sys_enter_rt_sigreturn", "-p", fzf.pid, "--", "sh", "-c",
              f"for i in 1 2 3; do sleep 1; kill -URG {fzf.pid}; done; sleep 1")
    assert samples()
    for sample in samples():
        assert sample["ustack_end"] in ("end", "unverified") and all(names(sample)), sample
        assert len(names(sample)) > 2, sample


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
    for linker in "bfd", "ibt", "gold", "lld", "mold":
        found = record(f"stubs-{linker}", workload(f"stubs-{linker}"))
        check_whole(found)
        own = [names(sample) for sample in found if "caller" in names(sample) and
               sample["file"].endswith(linker) and sample["sym"] != "caller"]
        assert own and all(stack[1:3] == ["caller", "main"] for stack in own), (linker, own)


main()
