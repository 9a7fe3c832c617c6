#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A name is the one that held when the sample was taken, or it is unknown."""

import glob
import itertools
import os
import shutil

from clitest import (contains, defer, equal, main, of_type, pmusample, read, run, script,
                     set_for_test, test, workload, write)
from naming import CLOCK, TRACE, end, names, record, samples, server, start_recording, work

ALPHA, OMEGA, PIE = workload("named-alpha"), workload("named-omega"), workload("named")
WORK = ("alpha", "omega", "renamed")


def working(found):
    return [sample for sample in found if sample["sym"] in WORK]


def parts(found, *keys):
    """The values of some keys, each time they change."""
    return [values for values, _ in itertools.groupby(
        tuple(sample[key] for key in keys) for sample in working(found))]


def install(source, path="app"):
    shutil.copy(source, "new")
    os.replace("new", path)
    return os.path.abspath(path)


@test
def two_programs_under_one_pid_stay_apart():
    def one_after_the_other(choose):
        first = server(install(ALPHA))
        finish = start_recording("-s", "none", *choose(first.pid))
        work(first)
        end(first)
        os.makedirs("other", exist_ok=True)
        path = install(OMEGA, "other/app")
        for _ in range(100):
            write("/proc/sys/kernel/ns_last_pid", first.pid - 1)
            second = server(path)
            end(second)
            if second.pid == first.pid:
                return [sample for sample in finish() if sample["pid"] == first.pid]
        raise AssertionError("the PID could not be had again")

    found = one_after_the_other(lambda pid: ["-a"])
    equal(parts(found, "comm", "sym"), [("app", "alpha"), ("app", "omega")])
    equal((len(parts(found, "thread_serial")), len(parts(found, "process_serial"))), (2, 2))
    addresses = [{sample["ip"] for sample in found if sample["sym"] == name} for name in WORK]
    assert addresses[0] & addresses[1], "the two did not share addresses"
    equal(parts(one_after_the_other(lambda pid: ["-p", pid]), "sym"), [("alpha",)])


@test
def exec_from_a_thread_and_rename_make_three_parts():
    found = record("-s", "none", ALPHA, "exec", OMEGA)
    pid = found[0]["pid"]
    equal(parts(found, "comm", "sym", "file"),
          [("first", "alpha", ALPHA), ("named-omega", "omega", OMEGA), ("third", "renamed", OMEGA)])
    equal([tid == pid for tid, in parts(found, "tid")], [False, True])


@test
def short_processes_have_names():
    path = install(PIE)
    pmusample("record", "-e", "cpu-clock:u", "-c", "2ms", "-s", "none", "sh", "-c",
              f"i=0; while [ $((i += 1)) -le 500 ]; do {path} spin 5; done")
    records = script(TRACE)
    maps = {entry["pid"]: range(int(entry["start"], 16), int(entry["start"], 16) + entry["size"])
            for entry in of_type(records, "map") if entry["file"] == path}
    equal(len(maps), 500)
    assert len({span.start for span in maps.values()}) > 400
    inside = [sample for sample in of_type(records, "sample")
              if int(sample["ip"], 16) in maps.get(sample["pid"], ())]
    named = sum(sample["sym"] is not None for sample in inside)
    print(f"# {named} of {len(inside)} samples in the binary have names")
    assert len(inside) >= 300 and named >= 0.99 * len(inside)


def names_in(found, path):
    return {sample["sym"] for sample in found if (sample["file"] or "").startswith(path)}


@test
def a_replaced_binary_gives_its_own_names_or_none():
    path = install(ALPHA)
    running = server(path)
    finish = start_recording("-s", "none", "-p", running.pid)
    install(OMEGA)
    work(running)
    equal(parts(finish(), "sym"), [("alpha",)])
    end(running)
    equal(parts(samples(), "sym"), [("alpha",)])

    install(ALPHA)
    equal(parts(record("--raw", "-s", "none", path, "spin", 40), "sym"), [("alpha",)])
    os.unlink(path)
    equal(names_in(samples(), path), {None})


@test
def containers_are_kept_apart_and_named():
    os.mkdir("inside")
    inside = os.path.abspath("inside/app")
    install(PIE, inside)
    containers = [server("unshare", "--pid", "--mount", "--fork", "--kill-child", "sh", "-c",
                         f'mount -t tmpfs none inside; cp {binary} {inside}; exec {inside} "$0"')
                  for binary in (ALPHA, OMEGA)]
    pids = [int(read(f"/proc/{outer.pid}/task/{outer.pid}/children")) for outer in containers]
    finish = start_recording("-s", "none", "-a")
    for container in containers:
        work(container)
    equal(parts(finish(), "pid", "ns_pid", "sym", "file"),
          [(pids[0], 1, "alpha", inside), (pids[1], 1, "omega", inside)])
    contains(pmusample("script").stdout, f"app {pids[0]}/{pids[0]} ", "ns_pid=1 ns_tid=1")


@test
def odd_thread_names_stay_text():
    odd = [b"x", b"#hash", b"a;b", b"pool 12 w", b"<b>&", b"", b"a\nb", b"\x1b[31m", b"\xff\xfe"]
    found = record("-s", "none", ALPHA, "threads", *map(os.fsdecode, odd))
    equal(parts(found, "comm"), [(name.decode(errors="replace"),) for name in odd])
    text = pmusample("script").stdout
    equal(text.count(" cpu-clock: "), len(found))
    equal({letter for letter in text if letter < " "}, {"\n", "\t"})


@test
def jit_code_is_named_by_its_map():
    found = record("-s", "none", PIE, "jit")
    os.unlink(f"/tmp/perf-{found[0]['pid']}.map")
    equal(samples(), found)
    equal([name for name, _ in itertools.groupby(sample["sym"] for sample in found
                                                 if sample["file"] == "[anon]")],
          ["JS:*with spaces a.js:1", "crlf", None])


@test
def hidden_kernel_addresses_keep_their_share():
    set_for_test("/proc/sys/kernel/kptr_restrict", 2)
    recorded = pmusample("record", *CLOCK, "-s", "kstack", "dd", "if=/dev/zero", "of=/dev/null",
                         "bs=1M", "count=100")
    records = script(TRACE)
    found = of_type(records, "sample")
    equal(len(found), records[-1]["delivered"])
    equal({(frame["sym"], frame["file"]) for sample in found for frame in sample["kstack"]},
          {(None, "[kernel.kallsyms]")})
    for result in recorded, pmusample("script"):
        equal(result.stderr.count("kptr_restrict"), 1)


@test
def a_cgroup_keeps_its_path():
    os.mkdir("cgroups")
    run("mount", "-t", "cgroup2", "none", "cgroups")
    defer(run, "umount", os.path.abspath("cgroups"))
    name = f"pmusample {os.getpid()}"
    os.mkdir(f"cgroups/{name}")
    try:
        record("-s", "task", "sh", "-c", f'echo 0 >"cgroups/{name}/cgroup.procs"; {ALPHA} spin 40')
    finally:
        os.rmdir(f"cgroups/{name}")
    equal({sample["task"]["cgroup"] for sample in working(samples())}, {f"/{name}"})


@test
def kernel_names_agree_with_kallsyms():
    found = record("-s", "kstack", "sh", "-c", f"cat {' '.join(glob.glob('/usr/bin/x*'))} | wc")
    listed = read("/proc/kallsyms")
    frames = {(int(frame["addr"], 16) - frame["offset"], frame["sym"], frame["file"])
              for sample in found for frame in sample["kstack"] if frame["sym"]}
    assert len(frames) > 10 and sum(None in names(sample, "kstack") for sample in found) <= 1
    for start, name, file in frames:
        line = listed[listed.index(f"{start:016x} "):][:600].split("\n")[0]
        equal(line.split()[2:], [name] + [file] * (file != "[kernel.kallsyms]"))


main()
