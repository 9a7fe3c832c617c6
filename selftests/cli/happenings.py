#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The samplers waker, syscall and fields, against /proc, ftrace and what a program knows itself."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

from blaming import stage
from clitest import (contains, defer, equal, main, of_type, pmusample, read, run, script,
                     set_for_test, spawn, test, wait_for, write)
from naming import TRACE, names, samples

WALL = ("-e", "wall", "-F", 10, "-d", 0.5)


def threads_of(pid):
    return {int(task.name): read(task / "comm").strip()
            for task in Path(f"/proc/{pid}/task").iterdir()}


def waits(scene, comm="victim"):
    program = stage(scene)
    pmusample("record", "-e", "wait", "-d", 2, "-p", program.pid)
    found = [sample for sample in samples() if sample["comm"] == comm and
             sample["period"] - sample["runnable"] > 20e6]
    assert found
    return program, found


@test
def a_waker_outside_the_filter_has_its_name_and_whole_stack():
    program, found = waits("pipe")
    culprit, = read(f"/proc/{program.pid}/task/{program.pid}/children").split()
    for sample in found:
        waker = sample["waker"]
        equal((waker["pid"], waker["tid"], waker["comm"], waker["context"], waker["ustack_end"]),
              (int(culprit), int(culprit), "culprit", "task", "end"))
        assert {"write_answer", "main"} <= set(names(waker)), waker
        assert any("pipe_write" in name for name in names(waker, "kstack")), waker
        equal(waker["time"] + sample["runnable"], sample["observed"] + sample["period"])
    summary, = of_type(script(TRACE), "summary")
    equal((summary["complete"], summary["delivered"]), (True, len(samples())))
    contains(pmusample("report", "--sort", "waker").stdout, "culprit", "[interrupt]")


@test
def a_timers_wake_up_is_not_that_of_the_task_it_lands_on():
    for _ in range(os.cpu_count()):
        spawn("sh", "-c", "while :; do :; done")
    for sample in waits("idle", "sleeper")[1]:
        waker = sample["waker"]
        equal([waker[key] for key in ("pid", "tid", "comm", "ustack")], [None] * 4)
        assert waker["context"] != "task" and "hrtimer_wakeup" in names(waker, "kstack"), waker


@test
def a_packet_to_this_machine_is_its_senders():
    equal({(sample["waker"]["context"], sample["waker"]["comm"]) for sample in waits("tcp")[1]} -
          {("task", "culprit")}, {("softirq", "culprit")})


@test
def the_waker_of_a_mutex_was_its_owner():
    for sample in waits("mutex")[1]:
        equal((sample["syscall"]["name"], sample["syscall"]["owner"]),
              ("futex", sample["waker"]["tid"]))


@test
def a_call_and_its_mutexs_owner_are_as_proc_says():
    program = stage("deadlock")
    tids = {comm: tid for tid, comm in threads_of(program.pid).items()}
    pmusample("record", *WALL, "-p", program.pid)
    last = {sample["comm"]: sample["syscall"] for sample in samples()}
    for comm, other in ("left", "right"), ("right", "left"), ("unused", None):
        number, *arguments = read(f"/proc/{tids[comm]}/syscall").split()[:7]
        equal((last[comm]["name"], last[comm]["number"], last[comm]["owner"]),
              ("futex", int(number), tids.get(other)))
        equal((last[comm]["args"][:4], last[comm]["object"]),
              (arguments[:4], f"futex:[{arguments[0]}]"))


def blocked_on(stdin, *command):
    process = spawn(*command or ["head", "-c1"], stdin=stdin)
    wait_for(lambda: read(f"/proc/{process.pid}/wchan") != "0" and
             read(f"/proc/{process.pid}/comm") in ("head\n", "flock\n"))
    return process


def link_of(file):
    return os.readlink(f"/proc/self/fd/{file.fileno()}")


@test
def a_descriptor_is_given_as_its_path_pipe_or_addresses():
    os.mkdir("a mount")
    run("mount", "-t", "tmpfs", "none", "a mount")
    defer(run, "umount", "-l", "a mount")
    os.makedirs("a mount/deep/er")
    path = os.path.abspath("a mount/deep/er/fifo é")
    os.mkfifo(path)
    fifo, pipe = open(path, "r+b", 0), blocked_on(subprocess.PIPE)
    expected = {blocked_on(fifo).pid: path, pipe.pid: link_of(pipe.stdin)}
    kept = []
    for family, address, form in (
            (socket.AF_INET, ("127.0.0.1", 0), "tcp {0[0]}:{0[1]}->{1[0]}:{1[1]}"),
            (socket.AF_UNIX, os.path.abspath("socket"), "unix ->{1}")):
        server, client = socket.create_server(address, family=family), socket.socket(family)
        client.connect(server.getsockname())
        kept += [server, client]
        expected[blocked_on(client).pid] = (f"{link_of(client)} " +
                                            form.format(client.getsockname(), client.getpeername()))
    pmusample("record", *WALL, "-p", ",".join(map(str, expected)))
    equal({sample["pid"]: (sample["syscall"] or {}).get("object") for sample in samples()},
          expected)


@test
def a_running_thread_is_in_no_call():
    pmusample("record", "-e", "cpu-clock:u", "-s", "syscall",
              sys.executable, "-Sc", "sum(range(9999))")
    equal({sample["syscall"] for sample in samples()}, {None})


@test
def fields_are_as_ftrace_prints_them():
    events = "sched:sched_process_exec", "syscalls:sys_enter_openat", "sched:sched_process_exit"
    defer(write, "/sys/kernel/tracing/set_event", "")
    write("/sys/kernel/tracing/trace", "")
    write("/sys/kernel/tracing/set_event", "\n".join(events))
    pmusample("record", "-e", ",".join(events), "-c", 1, "cat", "/dev/null")
    set_for_test("/sys/kernel/tracing/tracing_on", 0)
    found = samples()
    log = read("/sys/kernel/tracing/trace")
    lines = "".join(re.findall(rf"^.*-{found[0]['pid']} .*\n", log, re.M))
    for sample in found:
        fields = sample["fields"]
        if "dfd" in fields:
            equal(fields["dfd"], -100)
            address = f"((0x)?{fields['filename'][2:]}|{int(fields['filename'], 16)})"
            assert re.search(rf"sys_openat\(.*filename: {address}\b", lines), (fields, lines)
        else:
            contains(lines, " ".join(f"{name}={value}" for name, value in list(fields.items())[:3]))
    equal({sample["trigger"] for sample in found}, set(events))
    answer = pmusample("report", "--json", "-e", events[0], "--sort", "field:filename").stdout
    table, = json.loads(answer)["tables"]
    equal([row["field"] for row in table["rows"]], ["/usr/bin/cat"])
    contains(pmusample("report", "--sort", "field:nope", status=1).stderr,
             "no chosen sample has a field 'nope'")


@test
def each_is_refused_where_it_cannot_work():
    for sampler, cause in (("waker", "cannot take the sampler waker"),
                           ("fields", "takes a tracepoint")):
        contains(pmusample("record", "-e", "cpu-clock", "-s", sampler, "-d", 0.1, status=1).stderr,
                 cause)


main()
