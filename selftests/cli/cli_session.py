#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Sessions run by hand: action, trigger, start, stop, reset, status, drain, dump and mark."""

import os
import signal
import subprocess

from clitest import (SOURCE, contains, equal, main, of_type, pmusample, run, spawn, test,
                     wait_for, write)
from sessions import (BUSY, EVENT, MAX_RATE, background, balanced, configure, finish, refused,
                      size_of, status, steady_rate, unnamed, wait_until)


@test
def by_hand_with_cat():
    configure(EVENT, "-c", "1000000", action=("-s", "thread,task,kstack"))
    pmusample("start")
    cat = spawn("sh", "-c", "exec cat /dev/pmusample > x.pms")
    wait_for(lambda: size_of("x.pms"))
    run(BUSY, 100)
    pmusample("stop")
    equal(cat.wait(), 0)
    samples, summary = balanced("x.pms")
    assert any(sample["comm"] == "busy" for sample in samples)
    assert all("task" in sample and sample["period"] % 1000000 == 0 for sample in samples)
    contains(pmusample("script", "-i", "x.pms", "--kallsyms", "/dev/null").stdout,
             "busy", EVENT)
    books = status()
    equal([books[key] for key in ("state", "fired", "delivered", "pending")],
          ["stopped", summary["fired"], len(samples), 0])
    contains(pmusample("status").stdout, "session default: stopped", "action 1: thread,task,kstack",
             f"fired {summary['fired']:,} = delivered {len(samples):,} + ")


@test
def the_example_script_reads_the_device():
    configure("timer", "-F", "200")
    pmusample("start")
    busy = spawn(BUSY)
    wait_until("pending", 100)
    pmusample("stop")
    lines = run("python3", f"{SOURCE}/tools/examples/count_samples.py").stdout.splitlines()
    books = status()
    equal(lines[-1].strip(), f"{books['delivered']} samples, {books['lost']} lost")
    assert [str(busy.pid), "'busy'"] in [line.split()[1:] for line in lines], lines


@test
def a_named_session_is_configured_drained_and_deleted():
    me = os.getpid()
    configure("TIMER", "-c", "2 ms", "-C", "0, 0-0", "--jitter", "--min-gap", "1.5us", session="a",
              action=("-s", "Thread, SCHED,", "-p", f"{me}, 1", "--tag", "0xbeef",
                      "--ustack-depth", "9"))
    equal(pmusample("trigger", "-S", "a", "cpu-clock/freq=1k/u", "--action", "1").stdout, "2\n")
    shown = status("-S", "a")
    equal([shown["actions"][0][key] for key in ("samplers", "ids", "tag", "ustack_depth")],
          [["thread", "sched"], [me, 1], "0xbeef", 9])
    equal([[trigger[key] for key in ("trigger", "period", "frequency", "cpus", "jitter", "min_gap")]
           for trigger in shown["triggers"]],
          [["timer", 2000000, None, "0", True, 1500],
           ["cpu-clock/freq=1k/u", None, 1000, None, False, 0]])
    equal(status()["actions"], [])
    pmusample("trigger", "-S", "a", "--remove", "2")

    drain = background("drain", "-S", "a", "--netlink", "--raw", "-o", "a file.pms")
    pmusample("start", "-S", "a", "-m", "64k", "--counters", "cs, task-clock")
    wait_for(lambda: size_of("a file.pms"))
    refused(1, "drain -S a -o second.pms", "has a reader")
    wait_until("fired", 10, "-S", "a")
    shown = status("-S", "a")
    equal((shown["ring_size"], shown["reader"]), (65536, True))
    clock = shown["counters"][1]
    equal((clock["counter"], len(clock["per_cpu"])), ("task-clock", os.cpu_count()))
    equal(clock["value"], sum(cpu["value"] for cpu in clock["per_cpu"]))
    pmusample("reset", "-S", "a")
    finish(drain)
    assert balanced("a file.pms")[1]["fired"] >= 10
    equal(os.listdir(), ["a file.pms"])
    refused(1, "status -S a", "session")


@test
def an_interrupted_drain_finishes_its_file_and_the_next_goes_on():
    configure("timer", "-F", "200")
    pmusample("start")
    drain = background("drain", "--raw", "-o", "1.pms")
    wait_until("delivered", 5)
    drain.send_signal(signal.SIGINT)
    finish(drain)
    wait_until("pending", 5)
    pmusample("stop")
    refused(1, "start", "--discard")
    with open("2.pms", "wb") as file:
        pmusample("drain", "--raw", stdout=file)
    equal(len(balanced("1.pms")[0]) + len(balanced("2.pms")[0]), status()["delivered"])


@test
def loss_is_told_when_the_reader_stalls_and_just_before_the_end():
    configure("timer", "-F", "1000")
    pmusample("start", "-m", "8K")
    drain = background("drain", "--strict", "--raw", "-o", "x.pms")
    wait_for(lambda: size_of("x.pms"))
    for last in False, True:
        drain.send_signal(signal.SIGSTOP)
        before = status()
        wait_for(lambda: status()["lost_by"]["full"] > before["lost_by"]["full"] + 100)
        if last:
            contains(pmusample("stop").stderr, "timer: lost ")
        drain.send_signal(signal.SIGCONT)
        wait_until("delivered", before["delivered"] + 1)
    messages = finish(drain, 1)
    summary = balanced("x.pms")[1]
    equal(summary["lost"], status()["lost"])
    contains(messages, f"timer: lost {summary['lost']:,} of {summary['fired']:,} samples (full ",
             "larger -m", "--strict")


@test
def status_tells_of_the_other_sessions_that_run():
    assert "other sessions" not in pmusample("status").stdout
    contains(pmusample("record", "-e", "timer", "--", "pmusample", "status").stdout,
             "other sessions: 1 running (see --all)")


@test
def throttling_is_shown_with_both_rates():
    spawn(BUSY)
    steady_rate()
    configure(EVENT, "-F", "2000", action=("-s", "none"))
    pmusample("start")
    write(MAX_RATE, 500)
    wait_until("throttled", 10)
    messages = pmusample("stop").stderr
    shown = status()
    trigger = shown["triggers"][0]
    throttled = [cpu["fired"] for cpu in trigger["per_cpu"] if cpu["throttled"]]
    reached = sum(throttled) / len(throttled) / shown["duration"] * 1e9
    equal(trigger["rate_asked"], 2000)
    assert abs(trigger["rate_reached"] - reached) <= 1 and reached < 2000, (trigger, reached)
    for text in messages, pmusample("status").stdout:
        contains(text, "throttled", f"asked for 2000 Hz, reached {trigger['rate_reached']} Hz")


@test
def a_flight_recorder_is_dumped_frozen_and_thawed():
    configure("timer", "-F", "500")
    pmusample("action", "2", "-s", "thread", "--freeze")
    pmusample("trigger", "mark", "--action", "2")
    refused(1, "dump -o x.pms", "not a flight recorder", "--flight")
    pmusample("start", "--flight", "-m", "8K")
    refused(1, "drain -o x.pms", "pmusample dump")
    wait_for(lambda: status()["lost_by"]["overwritten"])
    pmusample("mark", "7")
    wait_for(lambda: status()["frozen"])
    pmusample("dump", "--raw", "-o", "1.pms")
    pmusample("dump", "--netlink", "--thaw", "--raw", "-o", "2.pms")
    samples = balanced("1.pms")[0]
    equal(balanced("2.pms")[0], samples)
    equal([sample["comm"] for sample in samples if sample["trigger"] == "mark"], ["pmusample"])
    equal([mark["value"] for mark in of_type(unnamed("1.pms"), "mark")], ["0x7"])
    equal([status()[key] for key in ("state", "frozen")], ["running", False])


@test
def a_closed_pipe_ends_a_drain_quietly():
    configure("timer")
    pmusample("start")
    drain = background("drain", "-o", "-", stdout=subprocess.PIPE)
    drain.stdout.close()
    equal(finish(drain), "")


main()
