#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Code that comes and goes has the name that it had at the time, and never another."""

import glob
import itertools
import os
import shutil
import subprocess
import time

from clitest import (contains, defer, equal, main, needs, pmusample, run, set_for_test, spawn,
                     test, wait_for, workload)
from naming import TRACE, record, samples, start_recording, work

SHIFTY = workload("shifty")


def steps(text):
    defer(run, "sh", "-c", "rm -f /tmp/perf-*.map")
    return [SHIFTY, *text.split()]


def sequence(found, file="[anon]"):
    """The names in turn. A doubt about when the code changed may leave a gap between two."""
    inside = [sample["sym"] for sample in found if sample["file"] == file]
    named = [name for name, _ in itertools.groupby(filter(None, inside))]
    assert len(inside) >= 20, len(inside)
    assert not named or inside.count(None) < len(inside) / 2, inside
    return named


def waiting(command):
    process = spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    process.stdout.read(1)
    return process


def attach(process, *choice):
    finish = start_recording("-s", "none", *(choice or ("-p", process.pid)))
    work(process)
    return finish()


@test
def an_address_that_is_used_again_has_each_name_in_turn():
    equal(sequence(record("-s", "none", *steps("emit=old run=400 emit=new run=400"))),
          ["old", "new"])
    equal(sequence(attach(waiting(steps("emit=old emit=new wait run=200 wait")))), ["new"])


@test
def a_map_that_is_written_anew_does_not_name_the_past():
    found = record("-s", "none", *steps("anew=ran run=400 anew=never_ran"))
    assert "never_ran" not in {sample["sym"] for sample in found}


@test
def an_exec_ends_the_names_and_a_fork_keeps_them():
    equal(sequence(record("-s", "none", *steps("emit=never_ran exec quiet run=60"))), [])
    equal(sequence(record("-s", "none", *steps("emit=parents fork run=400 emit=own run=400"))),
          ["parents", "own"])
    parent = waiting(steps("emit=parents fork wait run=60 wait"))
    child = int(run("pgrep", "-P", parent.pid).stdout)
    equal(sequence(attach(parent, "-p", child)), ["parents"])


@test
def a_map_that_is_no_longer_followed_names_nothing_later():
    process = waiting(steps("emit=old wait run=100 wait emit=new run=100 wait"))
    finish = start_recording("-s", "none", "-p", process.pid)
    work(process)
    run("pkill", "-KILL", "-x", "pmusample-jit")
    work(process)
    time.sleep(2)
    found = [sample["sym"] for sample in finish() if sample["file"] == "[anon]"]
    equal(set(found[-50:]), {None})
    contains(pmusample("report").stdout, "was not followed to the end")


@test
def namespaces_and_the_clock_do_not_matter():
    command = " ".join([shutil.copy(SHIFTY, "."), *steps("emit=inside run=300")[1:]])
    for wrapper in "unshare -pmf sh -c 'mount -t tmpfs x /tmp; exec %s'", "date -s +1hour; %s":
        equal(sequence(record("-s", "none", "sh", "-c", wrapper % command)), ["inside"])
    run("date", "-s", "-1hour")
    run("unshare", "-pf", "--mount-proc", "sh", "-c",
        f"pmusample record -e cpu-clock -c 1ms -s none {command}")
    equal(sequence(samples()), ["inside"])


@test
def jitdump_gives_names_and_lines():
    record("--lines", *steps("dump=old run=150 dump=new run=150"))
    run("sh", "-c", "rm jit-*.dump")
    frames = [sample["ustack"][0] for sample in samples(TRACE, "--lines")
              if sample["file"] == "[anon]"]
    equal([key for key, _ in itertools.groupby(
        (frame["sym"], frame["source"], frame["line"]) for frame in frames)],
        [("old", "old.js", 7), ("new", "new.js", 7)])


@test
def code_that_moves_has_its_own_name():
    library = workload("plugin-sha1.so")
    found = record("-s", "none", *steps(f"over={library} emit=moved run=300 huge"))
    equal(sequence(found), ["moved"])
    names = {sample["sym"] for sample in found}
    assert "in_copied_text" in names and "in_library" not in names, names


@test
def copied_text_has_names_on_overlayfs_too():
    run("modprobe", "overlay")
    run("sh", "-c", f"mkdir a b both; cp {SHIFTY} a; mount -t overlay x -o lowerdir=a:b both")
    defer(run, "umount", "-l", os.path.abspath("both"))
    found = record("-s", "none", "both/shifty", "huge")
    assert "in_copied_text" in {sample["sym"] for sample in found}


@test
def a_report_says_that_a_jit_has_no_map():
    record(*steps("quiet run=60"))
    contains(pmusample("report").stdout, "% in [anon]: the JIT wrote no /tmp/perf-PID.map")


def programs(found):
    """Each BPF program in turn. Its name ends with its own, and its code is over 8 KiB long."""
    inside = [sample for sample in found if sample["file"] == "[bpf]"]
    addresses = [int(sample["ip"], 16) for sample in inside]
    assert max(addresses) - min(addresses) > 4096
    span = range(min(addresses), max(addresses) + 1)
    assert not any(sample["sym"] is None and int(sample["ip"], 16) in span for sample in found)
    return [name for name, _ in itertools.groupby(
        sample["sym"].split("_", 3)[3] for sample in inside)]


@test
def bpf_programs_are_named_by_time_and_in_full():
    needs("bpf")
    set_for_test("/proc/sys/net/core/optmem_max", 1 << 20)
    equal(programs(record("-s", "none", *steps("bpf=first test=150 bpf=second test=150 bpf=idle"))),
          ["first", "second"])
    equal(programs(attach(waiting(steps("bpf=earlier filter wait test=150 bpf=idle wait")))),
          ["earlier"])
    equal(programs(attach(waiting(steps("bpf=stays wait test=150 wait")))), ["stays"])


@test
def one_that_is_loaded_during_a_rotation_is_named_in_later_files_too():
    def await_files(more):
        count = len(glob.glob("x.*Z")) + more
        wait_for(lambda: len(glob.glob("x.*Z")) >= count)

    needs("bpf")
    process = waiting(steps("bpf=old wait test=150 wait bpf=late wait test=150 wait"))
    recorder = spawn("pmusample", "record", "-q", "-e", "cpu-clock", "-s", "none", "--rotate", 0.3,
                     "-o", "x", "-p", process.pid)
    for _ in range(3):
        await_files(2)
        work(process)
    recorder.terminate()
    recorder.wait()
    equal(programs([sample for path in sorted(glob.glob("x.*Z")) for sample in samples(path)]),
          ["old", "late"])


@test
def a_module_that_has_been_unloaded_has_its_names():
    needs("loop-module")
    run("modprobe", "-r", "loop")
    pmusample("record", "-e", "kmem:kmalloc", "-c", 1, "-s", "kstack", "-m", "8M", "sh", "-c",
              "modprobe loop; modprobe -r loop; modprobe fuse")
    frames = {(frame["sym"], frame["file"]) for sample in samples() for frame in sample["kstack"]}
    assert ("loop_add", "[loop]") in frames


main()
