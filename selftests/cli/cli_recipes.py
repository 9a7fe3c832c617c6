#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Each recipe of the manual runs as it is written, and shows what it promises."""

import glob
import os
import re

from blaming import stage
from clitest import (SOURCE, contains, defer, equal, main, needs, pmusample, read, run, spawn,
                     test, write)
from recipes import RECIPES, recipe
from sessions import BUSY


@recipe("A slow command")
def a_slow_command(follow):
    for report in follow():
        contains(report, "busy_loop", "main")
    contains(read("flame.svg"), "<svg", "busy_loop")


@recipe("A stuck service")
def a_stuck_service(follow):
    answer, reports = follow(PID=str(stage("mutex").pid))
    contains(answer, 'behind "culprit"')
    contains(reports, "handle_request", "blocked", "Peak")
    contains(read("stuck.json"), '"waker":"culprit')


@recipe("Python")
def python(follow):
    write("app.py", "def count():\n for _ in range(10**6): pass\ncount()")
    assert re.search(r"app.py +2 +count\n", follow(COMMAND="python3 -S app.py")[0])


@recipe("A regression")
def a_regression(follow):
    contains(follow()[0], "busy_loop", "New share")
    contains(read("changes.svg"), "busy_loop (from ")


@recipe("A container")
def a_container(follow):
    folder = "/sys/fs/cgroup/pmusample-recipe"
    os.mkdir(folder)
    defer(os.rmdir, folder)
    write(f"{folder}/cgroup.procs", spawn(BUSY).pid)
    report, = follow(CGROUP="0::/pmusample-recipe")
    contains(report, "busy")


@recipe("Instructions per cycle, by function")
def instructions_per_cycle(follow):
    # Of the emulated PMUs, only POWER's always counts instructions.
    if "instructions" not in pmusample("list", "hardware", status=None).stdout:
        needs("powerpc")
    contains(follow()[0], "for each cycle", "IPC", "busy_loop")


@recipe("What happened just before")
def a_flight_recorder(follow):
    defer(lambda: pmusample("reset", "-S", "box", status=None))
    contains(follow()[0], "busy_loop")


@recipe("A script on the device")
def a_script_on_the_device(follow):
    defer(pmusample, "reset")
    contains(follow()[0], "'busy'", "0 lost")


@recipe("A fleet, through pprof")
def a_fleet(follow):
    follow()
    profiles = glob.glob("host.*")
    assert len(profiles) >= 2 and all(name.endswith("Z.pb.gz") for name in profiles), profiles
    run("gzip", "-t", *profiles)


@test
def no_recipe_is_left_out():
    tests = "".join(map(read, glob.glob(f"{SOURCE}/selftests/cli/*.py")))
    equal(sorted(re.findall(r'^@recipe\("(.*)"\)', tests, re.M)), sorted(RECIPES))


main()
