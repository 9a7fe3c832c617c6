#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""With no option, user stacks are whole, and are called so only if they are."""

import json
import os
import re
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

from clitest import (defer, equal, has, main, needs, pmusample, run, spawn, test, wait_for,
                     workload)
from naming import TRACE, end, names, record, record_steps, samples, server, work

TRICKY = workload("tricky")
USER = ("-e", "cpu-clock:u", "-c", "2ms")
SAMPLE, USTACK, STACKCOPY = 5, 4, 12
HAS_LINK = 2


def folded(path=TRACE):
    lines = pmusample("export", "-i", path, "-f", "folded", "--weight", "samples").stdout
    return {stack: int(count) for stack, count in re.findall(r"^[^;]*;(.*) (\d+)$", lines, re.M)}


def sections(path=TRACE):
    """For each sample, its sections' bytes by type."""
    data, at = Path(path).read_bytes(), 0
    while at < len(data):
        length, kind = struct.unpack_from("=IH", data, at)
        found, inner = {}, at + 48
        while kind == SAMPLE and inner < at + length:
            section, size = struct.unpack_from("=BxH", data, inner)
            found[section] = data[inner:inner + size]
            inner += size
        if kind == SAMPLE:
            yield found
        at += length


@test
def hard_stacks_reach_their_root():
    pmusample("record", *USER, TRICKY)
    stacks = [stack for stack in folded() if stack.endswith(";leaf")]
    start = "(_start;)?__libc_start_main;[^;]*;main;"
    signal = "take_signal;interrupted;[^;]*;handler"
    expected = [start + signal, start + "on_other_stack;" + signal, start + "untouched",
                start + "realigned", start + "(deep;){400}deep",
                start + r"generated;\[anon\]", r"(?!\[cut)[^;]*;[^;]*;thread"]
    patterns = [next((pattern for pattern in expected if re.fullmatch(pattern + ";leaf", stack)),
                     stack) for stack in stacks]
    equal(set(patterns) ^ set(expected), set())
    assert not any(STACKCOPY in found for found in sections())


@test
def stock_programs_agree_with_libdw_from_their_first_sample():
    pmusample("record", *USER, "-s", "ustack,stackcopy", "--stackcopy-size", "32K", "-m", "16M",
              "sh", "-c", "xz -c /usr/bin/dash | wc; python3 -Sc 'sum(range(200000))'")
    tally = Counter()
    for sample, found in zip(samples(TRACE, "--interpreter"), sections(), strict=True):
        verdict, valid, count = struct.unpack_from("=xB2xHH", found[USTACK])
        ours = struct.unpack_from(f"={count}Q", found[USTACK], 8)
        theirs = tuple(int(frame["addr"], 16) for frame in sample["ustack"] if "lang" not in frame)
        tally["whole" if verdict == 0 else "cut"] += 1
        if verdict == 0 and sample["ustack_end"] == "end" and not valid & HAS_LINK:
            tally["compared"] += 1
            # The module adds 1 to a signal's trampoline, unless that is the leaf, and to the next.
            more = " ".join(str(our - their) for our, their in zip(ours, theirs, strict=True))
            assert re.fullmatch("(0 1|0)( 0| 1 1)*", more), (ours, sample["ustack"])
    print(f"# {tally}")
    assert tally["compared"] >= 30 and tally["cut"] <= 2 + tally["whole"] / 50, tally


@test
def both_unwinders_cross_lazy_binding():
    # LD_DEBUG makes the loader write while it binds a function.
    stacks, chain = [], ["bind_late", "main", "__libc_start_main"]
    for method in "auto", "dwarf":
        pmusample("record", "-e", "syscalls:sys_enter_writev", "--call-graph", method, "-m", "16M",
                  "--", "env", "LD_DEBUG=bindings", TRICKY, 0)
        stacks.append([name for name in names(samples()[-1]) if name in chain])
    equal(stacks, [chain] * 2)


@test
def start_up_code_has_its_callers_at_every_instruction():
    own = {"_init", "frame_dummy", "register_tm_clones", "__do_global_dtors_aux",
           "deregister_tm_clones", "_fini", *(["call_weak_fn"] if has("arm64") else [])}
    for program in "startup", "startup-fixed", "startup-lld":
        found = record_steps(workload(program))
        equal({(sample["ustack_end"], *names(sample)) for sample in found
               if sample["ustack_end"] != "end"}, set())
        inside = [names(sample) for sample in found if names(sample)[0] in own]
        equal({stack[0] for stack in inside}, own)
        callers = {"call_weak_fn": ["_init"], "deregister_tm_clones": ["__do_global_dtors_aux"]}
        for leaf, *rest in inside:
            equal(rest[:rest.index("main")], [*callers.get(leaf, []), "start_and_end"])


@test
def the_entrys_first_instruction_has_no_caller():
    # POWER makes no tail call into a library.
    needs("arm64" if has("arm64") else "x86")
    for method in "auto", "dwarf", "fp":
        pmusample("record", "-e", "page-faults", "-c", 1, "--call-graph", method, "-m", "8M",
                  workload("startup-split"), "exit")
        equal([(method, sample["ustack_end"], *names(sample)) for sample in samples()
               if names(sample)[:1] == ["_start"] and not sample["ustack"][0]["offset"]],
              [(method, "end", "_start")])


@test
def the_return_from_a_signal_has_its_callers():
    # POWER's trampoline has moved the stack pointer by then, so the stack is called cut.
    needs("arm64" if has("arm64") else "x86")
    pmusample("record", "-e", "syscalls:sys_enter_rt_sigreturn", TRICKY)
    equal([(sample["ustack_end"], *names(sample)[1:3]) for sample in samples()],
          [("end", "interrupted", "take_signal")] * 2)
    if has("arm64"):
        equal({names(sample)[0] for sample in samples()}, {"__kernel_rt_sigreturn"})


@test
def a_stuck_thread_has_its_callers():
    stuck = spawn(TRICKY, 1, stdout=subprocess.PIPE)
    stuck.stdout.read(1)
    wait_for(lambda: Path(f"/proc/{stuck.pid}/stat").read_text().split()[2] == "S")
    pmusample("record", "-e", "wall", "-p", stuck.pid, "-d", 0.2)
    equal({(sample["ustack_end"], "main" in names(sample) and "stuck" in names(sample))
           for sample in samples()}, {("end", True)})


@test
def so_have_more_threads_than_the_ring_holds():
    stuck = spawn(TRICKY, 300, stdout=subprocess.PIPE)
    stuck.stdout.read(300)
    wait_for(lambda: all(stat.read_text().split()[2] == "S"
                         for stat in Path(f"/proc/{stuck.pid}/task").glob("*/stat")))
    pmusample("record", "-e", "wall", "-c", "200ms", "-m", "64K", "-p", stuck.pid, "-d", 5)
    found = samples()
    equal(Counter(sample["ustack_end"] for sample in found), {"end": len(found)})
    equal(len({sample["tid"] for sample in found if "stuck" in names(sample)}), 300)


@test
def attaching_to_a_busy_program_cuts_no_first_stack():
    # Copies of so deep a stack would run out of room long before the tables came.
    # The loop also spends a fiftieth of its time in PLT stubs, which on POWER are in .text.
    busy = spawn("dash", "-c", "f() { case $1 in 0) echo; while :; do :; done;; esac; "
                 "f $(($1 - 1)); }; f 80", stdout=subprocess.PIPE)
    busy.stdout.read(1)
    options = ("-e", "cpu-clock:u", "-c", "2ms", "-m", "8M", "-p", busy.pid, "-d", 1)
    pmusample("record", *options)
    equal({sample["ustack_end"] for sample in samples()}, {"end"})
    page = pmusample("top", "-I", "60s", *options).stdout
    assert " 0.00% were cut" in page, page


@test
def starting_threads_and_processes_has_its_callers():
    pmusample("record", "-e", "syscalls:sys_enter_clone3,syscalls:sys_enter_clone", "python3",
              "-Sc", "import _thread, os; _thread.start_new_thread(id, (0,)); "
              "os.posix_spawn('/bin/true', ['true'], {})")
    # On POWER glibc describes none of clone from its system call on, so that step is a guess.
    equal([sample["ustack_end"] for sample in samples()],
          ["unverified" if has("powerpc") else "end"] * 2)
    assert all("<module>" in names(sample) for sample in samples())


@test
def a_flight_recorder_has_the_programs_of_its_start():
    running = server(workload("named-nofp"))
    defer(pmusample, "reset", "-S", "box")
    pmusample("action", 1, "-S", "box", "-s", "ustack", "-p", running.pid)
    pmusample("trigger", "cpu-clock:u", "-c", "1ms", "-S", "box", "--action", 1)
    pmusample("start", "-S", "box", "--flight")
    work(running)
    pmusample("dump", "-S", "box", "-o", TRACE)
    end(running)
    equal({(sample["ustack_end"], *names(sample)[:2]) for sample in samples()
           if sample["sym"] == "alpha"}, {("end", "alpha", "main")})


@test
def a_file_with_no_table_is_never_called_whole():
    data = Path(workload("named-alpha")).read_bytes().replace(b".eh_frame\0", b".no_frame\0")
    Path(shutil.copy(workload("named-alpha"), "app")).write_bytes(data)
    found = [sample for sample in record("./app", "spin", 60) if sample["sym"] == "alpha"]
    ends = {sample["ustack_end"] for sample in found}
    assert found and ends <= {"unverified", "no_table"}, ends


@test
def a_walk_by_frame_pointers_is_whole_only_at_a_root():
    def verdicts(program):
        found = record("--call-graph", "fp", workload(program), "spin", 60)
        return Counter((sample["ustack_end"] == "end", "main" in names(sample))
                       for sample in found if sample["sym"] == "alpha")

    equal(verdicts("named-alpha").most_common(1)[0][0], (True, True))
    if os.uname().machine == "x86_64":
        equal(set(verdicts("named-nofp")), {(False, False)})
        assert all(stack.startswith("[cut];") for stack in folded() if stack.endswith("alpha"))


@test
def tables_need_no_privilege_but_the_profilers():
    shutil.copy(workload("named-nofp"), "app")
    run("setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace", "pmusample", "record",
        *USER, "./app", "spin", 60)
    table, = json.loads(pmusample("report", "--json").stdout)["tables"]
    assert table["stacks"] >= 10 and table["cut_stacks"] <= 1, table


main()
