#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Counts and shares that only a clock of instructions makes exact."""

import json
import os
import re
import shutil

from clitest import defer, has, main, needs, pmusample, run, spawn, test, workload


@test
def stat_agrees_with_perf_stat_within_one_percent():
    needs("icount")
    events = "task-clock,page-faults" + (",cycles,instructions" if has("pmu") else "")
    # Long enough to dwarf the freeing of its memory at exit, which perf leaves out.
    command = shutil.copy(workload("busy"), "."), "-n", 80000000
    # The first run waits for the libraries, and the clock leaps while it does.
    run(command[0], "-n", 1)
    lines = pmusample("stat", "--json", "-e", events, *command).stdout.splitlines()
    ours = {line["counter"]: line["value"] for line in map(json.loads, lines)}
    for line in run("perf", "stat", "-x,", "-e", events, *command).stderr.splitlines():
        value, unit, event = line.split(",")[:3]
        theirs, mine = float(value) * (1e6 if unit == "msec" else 1), ours.pop(event)
        print(f"# {event}: {mine} against perf's {theirs:.0f}")
        assert abs(mine - theirs) <= theirs / 100, event
    assert not ours, ours


@test
def the_two_modes_of_cycles_add_up():
    needs("icount", "pmu", "pmu-modes")
    shutil.copy(workload("busy"), ".")
    for command, mode in (("./busy", "-n", 20000000), 0), \
            (("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=100"), 1):
        run(*command)
        lines = pmusample("stat", "--json", "-e", "cycles:u,cycles:k,cycles", *command).stdout
        *modes, whole = (json.loads(line)["value"] for line in lines.splitlines())
        assert abs(sum(modes) / whole - 1) < 0.03 and modes[mode] > 0.7 * whole, (modes, whole)


@test
def multiplexed_counts_are_scaled_to_the_exact_ones():
    needs("icount", "pmu")
    command = shutil.copy(workload("busy"), "."), "-n", 20000000
    run(command[0], "-n", 1)

    def stat(events, *target):
        lines = pmusample("stat", "--json", "-e", events, *target).stdout.splitlines()
        return list(map(json.loads, lines))

    # Each line is held to the clock of its own run: a cycle takes a constant time here.
    clock, cycles = stat("task-clock,cycles", *command)
    rate = cycles["value"] / clock["value"]
    events = "task-clock," + ",".join(f"cycles/name=c{number}/" for number in range(9))
    # A rival for the CPU makes the times of the CPU differ from those of the tasks.
    rival = spawn(command[0])
    group = f"/sys/fs/cgroup/selftest.{os.getpid()}"
    os.mkdir(group)
    defer(os.rmdir, group)
    inside = "sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh", *command
    for target in (command, ("-p", rival.pid, *command), ("-G", os.path.basename(group), *inside),
                   ("-a", *command)):
        clock, *counts = stat(events, *target)
        errors = [count["value"] / (rate * clock["value"]) - 1 for count in counts]
        print(f"# {target[0]}: off by {min(errors):+.2%} to {max(errors):+.2%}")
        assert all(0 < count["share"] < 1 for count in counts) and clock["share"] == 1, counts
        assert max(map(abs, errors)) < 0.02, counts


@test
def the_self_monitoring_example_sees_its_own_shares():
    needs("icount")
    short, long = map(int, re.findall(r"\d+", run(workload("self_monitor")).stdout))
    assert short + long >= 400 and abs(long / (short + long) - 0.75) < 0.06, (short, long)


main()
